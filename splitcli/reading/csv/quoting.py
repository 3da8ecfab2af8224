"""Where quotes open and close, so that a file can be cut between records without parsing it."""

import re
from dataclasses import replace
from enum import Enum, auto

import pyarrow as pa
import pyarrow.compute as pc

from splitcli.util.structs import struct

QUOTED = rb'"(?:[^"]|"")*"'
_INSIDE = rb'(?:[^"]++|"")*+'
# In tab-separated text, a field that starts with a quote. It is lone unless it encloses the field.
_OPENED = re.compile(rb'(?<![^\t\r\n]) *"[^\t\r\n]*')
_LONE = rb'(?:^|[\t\r\n]) *"(?:[^"\t\r\n]|"")*(?:$|[\t\r\n]|" *[^" \t\r\n])'


class Quoting(Enum):
    DOUBLED = auto()  # a quote inside quotes is ""
    BACKSLASH = auto()  # or \"
    WITHIN_TABS = auto()  # no quote reaches past a tab or a line's end, and a lone one is text


@struct
class Dialect:
    sep: str
    # If not 0, columns are aligned: a tab, or this many spaces or more, stands for one `sep`.
    gap: int = 0
    quoting: Quoting = Quoting.DOUBLED

    @property
    def escape(self) -> str | None:
        return "\\" if self.quoting is Quoting.BACKSLASH else None

    @property
    def written(self) -> bytes:
        """The bytes that may end a field in the file."""
        return b" \t" if self.gap else self.sep.encode()

    def is_spaced(self, line: str) -> bool:
        """Whether its separators could be a sentence's punctuation, or a comment's spaces."""
        if self.gap or self.sep == " ":
            return line.startswith("# ")
        return 0 < line.count(self.sep) == line.count(self.sep + " ")

    def readings(self, data: bytes) -> "list[Dialect]":
        """Itself, then the other ways in which the quotes in this text may be meant."""
        others = []
        if b'"' in data and not self.gap:
            others += [Quoting.BACKSLASH] * (b"\\" in data and b'\\"' in data)
            others += [Quoting.WITHIN_TABS] * (self.sep == "\t" and _matches(data, _LONE))
        return [self, *(replace(self, quoting=quoting) for quoting in others)]

    def masked(self, data: bytes) -> bytes:
        """As many bytes, without the quotes that have no effect on where a record ends."""
        if self.quoting is Quoting.BACKSLASH:
            return data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        return data.replace(b'"', b"_") if self.quoting is Quoting.WITHIN_TABS else data

    def tidied(self, data: bytes) -> bytes:
        """As a parser needs it: with no alignment, no spaces before opening quotes, and every
        quote or backslash that is text escaped. The lines stay the same."""
        quoted, word, steps = QUOTED, rb"[^ \t\r\n]+", []
        if self.quoting is Quoting.WITHIN_TABS:
            data = _OPENED.sub(_enclosed, data)
        if self.escape:
            quoted, steps = rb'"(?:[^"\\]|""|\\.)*"', [(rb'(\\[\\"])|(\\)', rb"\1\2\2")]
        if self.gap:
            bare = word + rb"(?: %s)*" % word * (self.gap - 1)
            steps += [
                (rb"(%s|%s)(?:[ \t]+|([\r\n]|$))" % (quoted, bare), b"\\1\t\\2"),
                (rb"(%s)|[ \t]*([\r\n])[ \t]*|^[ \t]+|[ \t]+$" % quoted, rb"\1\2"),
            ]
        elif self.sep != " " and b'"' in data and b' "' in data:
            steps += [(rb"(^|[\x%02x\r\n]) *(%s)" % (ord(self.sep), quoted), rb"\1\2")]
        if not steps:
            return data
        cell = _one_cell(data)
        for pattern, replacement in steps:
            cell = pc.replace_substring_regex(cell, pattern, replacement)
        return cell[0].as_py()


def _enclosed(field: re.Match[bytes]) -> bytes:
    text = field[0].strip(b" ")
    return text if re.fullmatch(b'"%s"' % _INSIDE, text) else b'"%s"' % text.replace(b'"', b'""')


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


def _records(sep: bytes, possessive: bytes = b"", strict: bool = False) -> bytes:
    """A pattern for whole fields. Unless `strict`, text may follow a quote closed on its line."""
    escaped = rb"\x%02x" % sep[0]
    bare = rb"[^%s\r\n]*" % escaped
    whole = rb'"(?:[^"]|"")*%s"[ \t]*' % possessive
    on_one_line = rb'|"(?:[^"\r\n]|"")*%s"[^"%s\r\n]%s' % (possessive, escaped, bare)
    plain = rb'[^ "%s\r\n]%s' % (escaped, bare)
    field = rb" *(?:%s%s|%s)?" % (whole, b"" if strict else on_one_line, plain)
    return rb"^(?:%s(?:[%s\r\n]|$))*%s" % (field, escaped, possessive)


def is_well_quoted(data: bytes, sep: bytes) -> bool:
    """Whether each quote that opens a field is closed at the end of one."""
    return _matches(data, _records(sep, strict=True) + b"$")


def runaway_quote(data: bytes, sep: bytes) -> int | None:
    """The offset of a quote that takes in later lines and is then closed in the middle of a field:
    the mark of one that was never meant to stay open."""
    # RE2 is quick to say whether, and only `re` can say where.
    if _matches(data, _records(sep) + b"$"):
        return None
    found = re.match(_records(sep, b"+"), data)
    return found.end() if found else 0


def _matches(data: bytes, pattern: bytes) -> bool:
    return bool(pc.match_substring_regex(_one_cell(data), pattern)[0].as_py())


def _one_cell(data: bytes) -> pa.Array:
    return pa.array([data], pa.large_binary())
