"""Where quotes open and close, so that a file can be cut between records without parsing it."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from splitcli.util.structs import struct

_INSIDE = rb'(?:[^"]++|"")*+'


@struct
class Dialect:
    sep: str
    # If not 0, columns are aligned: a tab, or this many spaces or more, stands for one `sep`.
    gap: int = 0

    @property
    def written(self) -> bytes:
        """The bytes that may end a field in the file."""
        return b" \t" if self.gap else self.sep.encode()

    def tidied(self, data: bytes) -> bytes:
        """Without the alignment, or any spaces before opening quotes. The lines stay the same."""
        quoted, word = rb'"(?:[^"]|"")*"', rb"[^ \t\r\n]+"
        if self.gap:
            bare = word + rb"(?: %s)*" % word * (self.gap - 1)
            steps = [
                (rb"(%s|%s)(?:[ \t]+|([\r\n]|$))" % (quoted, bare), b"\\1\t\\2"),
                (rb"(%s)|[ \t]*([\r\n])[ \t]*|^[ \t]+|[ \t]+$" % quoted, rb"\1\2"),
            ]
        elif self.sep != " " and b'"' in data and b' "' in data:
            steps = [(rb"(^|[\x%02x\r\n]) *(%s)" % (ord(self.sep), quoted), rb"\1\2")]
        else:
            return data
        cell = _one_cell(data)
        for pattern, replacement in steps:
            cell = pc.replace_substring_regex(cell, pattern, replacement)
        return cell[0].as_py()


@struct
class QuoteEffect:
    """What some whole lines do to the state "inside quotes"."""

    resets: bool
    flips: bool
    last_opening: int | None

    def after(self, inside: bool) -> bool:
        return (inside and not self.resets) != self.flips


def quote_effect(data: bytes, sep: bytes) -> QuoteEffect:
    """An even run of quotes changes nothing. An odd run flips the state at the start of a field;
    anywhere else it leaves the state outside, whether it closes a field or is a stray inch mark.
    So reading backwards can stop at the first of those.
    """
    flips, stop, last_opening = False, len(data), None
    while (end := data.rfind(b'"', 0, stop)) >= 0:
        start = end
        while start and data[start - 1] == ord('"'):
            start -= 1
        stop = before = start
        if (end - start) % 2:
            continue
        while before and data[before - 1] == ord(" ") and b" " not in sep:
            before -= 1
        if before and data[before - 1] not in sep + b"\r\n":
            return QuoteEffect(True, flips, last_opening)
        flips, last_opening = not flips, start if last_opening is None else last_opening
    return QuoteEffect(False, flips, last_opening)


def end_of_record(data: bytes, sep: bytes) -> int | None:
    """Where the record ends, if `data` starts inside one of its quoted fields."""
    if b'"' not in data:
        return None
    sep = re.escape(sep)
    bare = rb"[^%s\r\n]*+" % sep
    field = rb'[%s] *+(?:"%s"|(?!"))%s' % (sep, _INSIDE, bare)
    found = re.match(rb'%s"%s(?:%s)*+(?:\r\n?|\n|\Z)' % (_INSIDE, bare, field), data)
    return found.end() if found else None


def runaway_quote(data: bytes, sep: bytes) -> int | None:
    """The offset of a quote that takes in later lines and is then closed in the middle of a field:
    the mark of one that was never meant to stay open."""

    def records(possessive: bytes) -> bytes:
        escaped = rb"\x%02x" % sep[0]
        bare = rb"[^%s\r\n]*" % escaped
        whole = rb'"(?:[^"]|"")*%s"[ \t]*' % possessive
        on_one_line = rb'"(?:[^"\r\n]|"")*%s"[^"%s\r\n]%s' % (possessive, escaped, bare)
        plain = rb'[^ "%s\r\n]%s' % (escaped, bare)
        field = rb" *(?:%s|%s|%s)?" % (whole, on_one_line, plain)
        return rb"^(?:%s(?:[%s\r\n]|$))*%s" % (field, escaped, possessive)

    # RE2 is quick to say whether, and only `re` can say where.
    if pc.match_substring_regex(_one_cell(data), records(b"") + b"$")[0].as_py():
        return None
    found = re.match(records(b"+"), data)
    return found.end() if found else 0


def _one_cell(data: bytes) -> pa.Array:
    return pa.array([data], pa.large_binary())
