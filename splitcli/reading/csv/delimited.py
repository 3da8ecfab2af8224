"""A delimited text file: its layout, and pieces of it that can each be parsed alone."""

import codecs
import re
import unicodedata
from itertools import pairwise

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.partitions.base import InMemory
from splitcli.partitions.runtime import Runtime
from splitcli.reading.csv.body import SAMPLED_COLUMNS, Body
from splitcli.reading.csv.cells import CsvLayout, TextPiece, decoded
from splitcli.reading.csv.dialect import (
    Record,
    choose_dialect,
    declared_separator,
    head_lines,
    split_records,
)
from splitcli.reading.csv.footer import find_footer
from splitcli.reading.csv.heading import Heading, find_heading
from splitcli.reading.csv.quoting import Dialect
from splitcli.reading.csv.scanning import find_cuts
from splitcli.reading.inference.numbers import bare_decimals, decimal_votes
from splitcli.reading.limits import MAX_COLUMNS
from splitcli.reading.pieces import OpenedFile, Piece
from splitcli.reading.source import Source, as_utf8, detect_encoding, not_text
from splitcli.util.text import counted, quoted, shortened

# A piece stays in the processor's cache, yet has enough rows per column to be worth a call.
PIECE_BYTES = 1 << 22
PIECE_BYTES_PER_COLUMN = 12_000
LARGEST_PIECE = 1 << 25
TAIL_BYTES = 1 << 14
_OTHER_FORMAT = re.compile(rb'\s*(?:\[?\s*\{\s*"|\[\s*\[|<(?:\?xml|!doctype|html|table)\b)', re.I)


def open_delimited(source: Source, options: ReadOptions, runtime: Runtime) -> OpenedFile:
    encoding = written_in = _encoding(source, options)
    if encoding.startswith(("utf-7", "iso2022")) or "a\n".encode(encoding) != b"a\n":
        source, encoding = as_utf8(source, encoding, runtime), "utf-8"
    elif b"\0" in source.read(0, 64):
        raise not_text(source.name)
    start, lines, dialect = _beginning(source, options)
    cuts = _cuts(source, start, lines, dialect, runtime)
    records = split_records(lines, start, dialect, encoding)
    heading = _heading(source, records, encoding, options)
    above = [record for record in (heading.header, *heading.between) if record]
    body_start = above[-1].stop if above else heading.body[0].start
    layout = _layout(heading, dialect, encoding, options)
    footer = _footer(source, max(cuts[-2], body_start), heading, layout, options)
    body_stop = footer[0].start if footer else source.size
    cuts = [body_start, *(at for at in cuts[:-2] if body_start < at < body_stop), body_stop]
    line_bytes = sum(map(len, lines)) / len(records)
    pieces: list[Piece] = [
        TextPiece(source, start, stop, layout, line_bytes) for start, stop in pairwise(cuts)
    ]
    about = {
        "format": "csv",
        "encoding": written_in,
        "separator": " " if dialect.gap else dialect.sep,
        "header": heading.header is not None,
        "lines_above": source.line_at((above or heading.body)[0].start) - 1,
        "lines_below": len(source.read(body_stop, source.size).splitlines()),
    }
    names = [unicodedata.normalize("NFC", name.strip("\ufeff\u200b")) for name in heading.names]
    names = [name.replace("\xa0", " ") for name in names]
    notes = [f"{source.name}: {note}" for note in _notes(about, heading, footer, options)]
    return OpenedFile(
        source.name, names, pieces, notes, about, layout.decimal, layout.decimal_is_evident
    )


def _encoding(source: Source, options: ReadOptions) -> str:
    given = options.encoding or ("utf-8" if source.read(0, 3) == codecs.BOM_UTF8 else None)
    return codecs.lookup(given or detect_encoding(source)).name.removesuffix("-sig")


def _beginning(source: Source, options: ReadOptions) -> tuple[int, list[bytes], Dialect]:
    """Where to look for the table, the first lines from there, and how they are separated."""
    start, sep = 3 if source.read(0, 3) == codecs.BOM_UTF8 else 0, options.sep
    declared = declared_separator(source.read(start, source.next_line(start)))
    for _ in range(max(options.skip or 0, bool(declared))):
        if (start := source.next_line(start)) == source.size:
            break
    lines = head_lines(source, start)
    if not (sample := b"".join(lines)).strip():
        hint = "Lower --skip." if options.skip else "Give a table with a header and some rows."
        raise SplitError(f"{source.name} is empty. {hint}")
    if not sep and _OTHER_FORMAT.match(sample):
        raise SplitError(f"{source.name} looks like JSON or HTML. Save it as CSV, or give --sep.")
    return start, lines, choose_dialect(lines, sep or declared)


def _cuts(
    source: Source, start: int, lines: list[bytes], dialect: Dialect, runtime: Runtime
) -> list[int]:
    """The last cut but one leaves a short tail, in which to look for a footer."""
    columns = max(line.count(dialect.written[:1]) for line in lines) + 1
    size = min(max(PIECE_BYTES, columns * PIECE_BYTES_PER_COLUMN), LARGEST_PIECE)
    tail = max(start, source.size - TAIL_BYTES - 3 * max(map(len, lines)))
    count = -(-(tail - start) // size)
    count += count % 2 if count > 1 else 0
    offsets = [start + (tail - start) * at // count for at in range(count)]
    cluster = runtime.cluster() if count > 1 else None
    return find_cuts(
        source, [*offsets, tail], dialect.written, InMemory([]) if cluster is None else cluster
    )


def _heading(source: Source, records: list[Record], encoding: str, options: ReadOptions) -> Heading:
    if not any(record.filled for record in records):
        raise SplitError(f"{source.name} starts with nothing but empty cells. Try --skip.")
    heading = find_heading(records, options.header, options.skip is not None)
    if (columns := len(heading.names)) > MAX_COLUMNS:
        raise SplitError(
            f"{source.name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Split it, or check --sep."
        )
    if heading.header:  # Its bytes must be valid too.
        decoded(source, heading.header.start, heading.header.stop, encoding)
    return heading


def _footer(
    source: Source, start: int, heading: Heading, layout: CsvLayout, options: ReadOptions
) -> list[Record]:
    lines = source.read(start, source.size).splitlines(keepends=True)
    tail = split_records(lines, start, layout.dialect, layout.encoding)
    if options.skip_footer is None:
        return find_footer(tail, heading.body, layout.width)
    filled = [record for record in tail if record.filled]
    if options.skip_footer > len(filled):
        raise SplitError(f"--skip-footer reaches too far into {source.name}. Lower it.")
    return filled[len(filled) - options.skip_footer :]


def _layout(heading: Heading, dialect: Dialect, encoding: str, options: ReadOptions) -> CsvLayout:
    votes = decimal_votes([cell for r in heading.body[:40] for cell in r.cells[:SAMPLED_COLUMNS]])
    evident = options.decimal or (max(".,", key=votes.__getitem__) if any(votes.values()) else None)
    # Semicolons go with either mark, so there only evidence will do.
    decimal = evident or (None if dialect.sep == ";" else ".")
    header = heading.header
    distinctive = (
        header.cells if header and Body(heading.body[:20]).words_over_figures(header)[0] else ()
    )
    return CsvLayout(
        dialect,
        encoding,
        len(heading.names),
        decimal,
        bool(evident),
        tuple(distinctive),
        _fractional(heading, decimal),
    )


def _fractional(heading: Heading, decimal: str | None) -> tuple[int, ...]:
    rows = [record.cells for record in heading.body[:16] if len(record.cells) == len(heading.names)]
    columns = enumerate(zip(*rows, strict=True))
    return tuple(at for at, cells in columns if decimal and bare_decimals(cells, decimal))


def _notes(
    about: dict[str, object], heading: Heading, footer: list[Record], options: ReadOptions
) -> list[str]:
    notes = []
    if options.encoding is None and about["encoding"] != "utf-8":
        notes.append(f"read as {about['encoding']}. If letters look wrong, give --encoding.")
    for records, place, option in (
        (heading.above, "above the table", "--skip 0"),
        (heading.between, "under the header", f"--skip {about['lines_above']}"),
        (footer * (options.skip_footer is None), "below the table", "--skip-footer 0"),
    ):
        if records:
            first = quoted(shortened(" ".join(filter(None, records[0].cells)), 40))
            lines = counted(len(records), "line")
            notes.append(f"left out {lines} {place}: {first}. To read that too, give {option}.")
    if heading.has_row_names:
        notes.append("the header is one name short, so the first column is taken as row names.")
    if heading.header is None and options.header is None:
        notes.append(
            "the first row looks like data, so the columns are column_1 to "
            f"column_{len(heading.names)}. If it is the header, give --header."
        )
    return notes
