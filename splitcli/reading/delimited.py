"""A delimited text file: its layout, and pieces of it that can each be parsed alone."""

from __future__ import annotations

import codecs
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.partitions.base import InMemory
from splitcli.partitions.runtime import Runtime
from splitcli.reading.cells import Format, TextPiece
from splitcli.reading.layout import JUDGED_COLUMNS, Body, Heading, find_footer, find_heading
from splitcli.reading.limits import MAX_COLUMNS
from splitcli.reading.numbers import decimal_votes
from splitcli.reading.pieces import Opened
from splitcli.reading.records import (
    Dialect,
    Record,
    choose_dialect,
    declared_separator,
    head_lines,
    split_records,
)
from splitcli.reading.scanning import EVIDENCE_BYTES, Scan, guess_encoding, scan
from splitcli.reading.source import Source, as_utf8, not_text
from splitcli.words import counted, quoted, shortened

# A piece stays in the processor's cache, yet has enough rows per column to be worth a call.
PIECE_BYTES = 1 << 22
PIECE_BYTES_PER_COLUMN = 12_000
LARGEST_PIECE = 1 << 25
TAIL_BYTES = 1 << 14


@dataclass(frozen=True)
class _Text:
    source: Source
    start: int  # past the byte-order mark and any lines to skip
    encoding: str | None  # if it is known yet
    named_encoding: str | None


def open_delimited(source: Source, options: ReadOptions, runtime: Runtime) -> Opened:
    text = _as_text(source, options, runtime)
    source, start, sep = text.source, text.start, options.sep
    for _ in range(options.skip or 0):
        if (start := source.next_line(start)) == source.size:
            break
    lines = head_lines(source, start)
    if lines and (declared := declared_separator(lines[0])):
        sep, start, lines = sep or declared, start + len(lines[0]), lines[1:]
    if not b"".join(lines).strip():
        hint = "Lower --skip." if options.skip else "Give a table with a header and some rows."
        raise SplitError(f"{source.name} is empty. {hint}")
    dialect = choose_dialect(lines, sep)
    scanned = _scan(source, start, lines, dialect, runtime)
    encoding = text.encoding or "utf-8"
    if text.encoding is None and scanned.evidence:
        # The first line shows the language.
        sample = b" ".join([lines[0], *dict.fromkeys(scanned.evidence), b""])
        encoding = guess_encoding(source.name, sample)
    records = split_records(lines, start, dialect, encoding)
    if not any(record.filled for record in records):
        raise SplitError(f"{source.name} starts with nothing but empty cells. Try --skip.")
    heading = find_heading(records, options.header, options.skip is not None)
    _check_width(source, len(heading.names))
    for record in filter(None, [heading.header]):
        TextPiece.decoded(source, record.start, record.stop, encoding)
    first = [*heading.between[::-1], heading.header][0]
    body_start = first.stop if first else heading.body[0].start
    tail_start = max(scanned.cuts[-2], body_start)
    tail_lines = source.read(tail_start, source.size).splitlines(keepends=True)
    tail = split_records(tail_lines, tail_start, dialect, encoding)
    footer = find_footer(tail, heading.body, len(heading.names))
    body_stop = footer[0].start if footer else source.size
    cuts = [body_start, *(c for c in scanned.cuts[:-2] if body_start < c < body_stop), body_stop]
    form = _format(heading, dialect, encoding, options)
    line_bytes = sum(map(len, lines)) / len(records)
    pieces = [TextPiece(source, *span, form, line_bytes) for span in pairwise(cuts)]
    shown = text.named_encoding or encoding
    notes = _notes(text, heading, footer, shown, options)
    left_out = {"lines_above": source.line_at((heading.header or heading.body[0]).start) - 1}
    left_out["lines_below"] = len(source.read(body_stop, source.size).splitlines())
    about = {"format": "csv", "encoding": shown, "separator": dialect.sep, **left_out}
    about["header"] = heading.header is not None
    names = [
        unicodedata.normalize("NFC", name.strip("\ufeff\u200b")).replace("\xa0", " ")
        for name in heading.names
    ]
    return Opened(
        source.name,
        names,
        list(pieces),
        notes,
        about,
        form.decimal,
        form.decimal_is_evident,
    )


def _as_text(source: Source, options: ReadOptions, runtime: Runtime) -> _Text:
    start, encoding = source.read(0, EVIDENCE_BYTES), options.encoding
    if encoding is None and b"\0" in start:
        encoding = guess_encoding(source.name, start)
    named = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    if named and (named.startswith(("utf-7", "iso2022")) or "a\n".encode(named) != b"a\n"):
        source, encoding = as_utf8(source, named, runtime), "utf-8"
    elif b"\0" in start[:64]:
        raise not_text(source.name)
    else:
        encoding = named
    if source.read(0, 3) == codecs.BOM_UTF8:
        return _Text(source, 3, encoding or "utf-8", named)
    return _Text(source, 0, encoding, named)


def _check_width(source: Source, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SplitError(
            f"{source.name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Split it, or check --sep."
        )


def _scan(
    source: Source, start: int, lines: list[bytes], dialect: Dialect, runtime: Runtime
) -> Scan:
    """The last cut but one leaves a short tail, in which to look for a footer."""
    sep = dialect.sep.encode()
    columns = max(line.count(sep) for line in lines) + 1
    size = min(max(PIECE_BYTES, columns * PIECE_BYTES_PER_COLUMN), LARGEST_PIECE)
    tail = max(start, source.size - TAIL_BYTES - 3 * max(map(len, lines)))
    count = -(-(tail - start) // size)
    count += count % 2 if count > 1 else 0
    offsets = [start + (tail - start) * at // count for at in range(count)]
    home = runtime.cluster() or InMemory([])
    return scan(source, [*offsets, tail], sep, home if source.size > size else InMemory([]))


def _format(heading: Heading, dialect: Dialect, encoding: str, options: ReadOptions) -> Format:
    cells = [cell for record in heading.body[:40] for cell in record.cells[:JUDGED_COLUMNS]]
    votes = Counter(decimal_votes(cells))
    decimal = max(".,", key=votes.__getitem__) if votes.total() else None
    # Semicolons go with either mark, so there only evidence will do.
    decimal = options.decimal or decimal or (None if dialect.sep == ";" else ".")
    form = Format(
        dialect, encoding, len(heading.names), decimal, bool(votes.total() or options.decimal)
    )
    if heading.header and Body(heading.body[:20]).words_over_figures(heading.header)[0]:
        return replace(form, header=tuple(heading.header.cells))
    return form


def _notes(
    text: _Text, heading: Heading, footer: list[Record], encoding: str, options: ReadOptions
) -> list[str]:
    name, notes = text.source.name, []
    if options.encoding is None and encoding != "utf-8":
        notes.append(f"{name}: read as {encoding}. If letters look wrong, give --encoding.")
    for records, place, remedy in (
        (heading.above, "above the table", " If that is wrong, give --skip."),
        (heading.between, "under the header", " If that is data, give --skip."),
        (footer, "below the table", ""),
    ):
        if records:
            first = quoted(shortened(" ".join(filter(None, records[0].cells)), 40))
            notes.append(
                f"{name}: left out {counted(len(records), 'line')} {place}: {first}.{remedy}"
            )
    if heading.header is None and options.header is None:
        notes.append(
            f"{name}: the first row looks like data, so the columns are column_1 to "
            f"column_{len(heading.names)}. If it is the header, give --header."
        )
    return notes
