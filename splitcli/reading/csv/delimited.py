"""A delimited text file: its layout, and pieces of it that can each be parsed alone."""

import codecs
import re
from itertools import pairwise

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.partitions.base import InMemory
from splitcli.partitions.runtime import Runtime
from splitcli.reading.csv.body import SAMPLED_COLUMNS, Body
from splitcli.reading.csv.cells import CsvLayout, TextPiece, decoded
from splitcli.reading.csv.dialect import (
    choose_dialect,
    declared_separator,
    fewest_columns,
    quotes_all_text,
)
from splitcli.reading.csv.footer import add_up, find_notes, last_summaries
from splitcli.reading.csv.heading import Heading, find_heading, is_table
from splitcli.reading.csv.quoting import Dialect
from splitcli.reading.csv.records import Record, after_gaps, head_lines, split_records
from splitcli.reading.csv.scanning import Scan, scan_file
from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.inference.numbers import bare_decimals, decimal_votes
from splitcli.reading.limits import MAX_CELL_BYTES, MAX_COLUMNS
from splitcli.reading.pieces import OpenedFile, Piece, column_name
from splitcli.reading.source import (
    DETECTION_BYTES,
    Source,
    as_utf8,
    guess_encoding,
    lines_not_ascii,
    not_text,
)
from splitcli.util.text import counted, quoted, shortened

# A piece stays in the processor's cache, yet has enough rows per column to be worth a call.
PIECE_BYTES = 1 << 22
PIECE_BYTES_PER_COLUMN = 12_000
LARGEST_PIECE = 1 << 25
TAIL_BYTES = 1 << 14
_OTHER_FORMAT = re.compile(
    rb'\s*+(?:\[?\s*+\{\s*+"|\[\s*\[|<(?:\?xml|!doctype|html|table)\b)', re.I
)


def open_delimited(
    source: Source, options: ReadOptions, runtime: Runtime, every_row: bool = False
) -> OpenedFile:
    """With `every_row`, no line that could be a row is left out, not even a total."""
    encoding = written_in = _evident_encoding(source, options)
    if encoding and (encoding.startswith(("utf-7", "iso2022")) or "a\n".encode(encoding) != b"a\n"):
        source, encoding = as_utf8(source, encoding, runtime), "utf-8"
    elif b"\0" in source.read(0, 64):
        raise not_text(source.name)
    start, lines, dialect = _beginning(source, options)
    scan = _scan(source, start, lines, dialect, runtime)
    dialect, cuts = scan.dialect, scan.cuts
    if not encoding:
        sample = lines_not_ascii(source, scan.not_ascii)
        encoding = written_in = _codec(guess_encoding(sample, source.name) if sample else "utf-8")
    records = split_records(lines, start, dialect, encoding)
    heading = _heading(source, records, encoding, options)
    first = heading.header or heading.rows[0]
    body_start = _body_start(heading, records)
    layout = _layout(source, heading, dialect, encoding, options)
    line_bytes = sum(map(len, lines)) / len(records)

    def pieces_to(stop: int) -> list[Piece]:
        bounds = [body_start, *(at for at in cuts[:-2] if body_start < at < stop), stop]
        return [TextPiece(source, *span, layout, line_bytes) for span in pairwise(bounds)]

    tail_start = max(cuts[-2], body_start)
    tail_lines = source.read(tail_start, source.size).splitlines(keepends=True)
    tail = split_records(tail_lines, tail_start, dialect, encoding)
    body = Body(heading.rows)
    footer = _footer(source, tail, body, layout.width, options, every_row)
    tail = [record for record in tail if not footer or record.start < footer[0].start]
    rows = [record for record in tail if not record.is_gap]
    doubts = _doubts(source, heading, [records, tail], body)
    summaries = last_summaries(rows, body) if options.skip_footer is None else []
    for at, first_summary in enumerate([] if every_row else summaries):
        some, above_them = summaries[at:], pieces_to(first_summary.start)
        if add_up(some, above_them, layout.width, layout.decimal or "."):
            summaries, footer = summaries[:at], some + footer
            break
    if summaries:
        kept = "row," if len(summaries) == 1 else f"{len(summaries)} rows, from"
        doubts.append(
            f"kept the last {kept} {_shown(summaries[0])}. If the table ends above that, give "
            f"--skip-footer {len(footer) + len(summaries)}."
        )
    body_stop = footer[0].start if footer else source.size
    above = [record for record in tail if record.filled and record.start < body_stop]
    if above and above[-1].is_gap and layout.width > 1 and options.skip_footer is None:
        body_stop = above[-1].start  # A ruler closes the table.
    about: dict[str, object] = {
        "format": "csv",
        "encoding": written_in,
        "separator": " " if dialect.gap else dialect.sep,
        "header": heading.header is not None,
        "lines_above": source.line_at(first.start) - 1,
        "lines_below": len(source.read(body_stop, source.size).splitlines()),
    }
    names = list(map(column_name, heading.names))
    notes = [f"{source.name}: {note}" for note in _notes(about, heading, footer, options) + doubts]
    return OpenedFile(
        source.name,
        names,
        pieces_to(body_stop),
        notes,
        about,
        layout.decimal,
        layout.decimal_is_evident,
    )


def _evident_encoding(source: Source, options: ReadOptions) -> str | None:
    """UTF-16 and -32 show at the start, by their NULs, and must be known before any scan."""
    start = source.read(0, DETECTION_BYTES)
    if options.encoding or start.startswith(codecs.BOM_UTF8):
        return _codec(options.encoding or "utf-8")
    return _codec(guess_encoding(start, source.name)) if b"\0" in start else None


def _codec(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig")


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
    if max(map(len, lines)) > MAX_CELL_BYTES:  # Too long for one cell, and slow to split.
        _check_width(source, fewest_columns(lines, sep or declared))
    return start, lines, choose_dialect(lines, sep or declared)


def _scan(
    source: Source, start: int, lines: list[bytes], dialect: Dialect, runtime: Runtime
) -> Scan:
    """The last cut but one leaves a short tail, in which to look for a footer."""
    columns = max(line.count(dialect.written[:1]) for line in lines) + 1
    size = min(max(PIECE_BYTES, columns * PIECE_BYTES_PER_COLUMN), LARGEST_PIECE)
    tail = max(start, source.size - TAIL_BYTES - 3 * max(map(len, lines)))
    count = -(-(tail - start) // size)
    count += count % 2 if count > 1 else 0
    offsets = [start + (tail - start) * at // count for at in range(count)]
    cluster = runtime.cluster() if count > 1 else None
    return scan_file(
        source, [*offsets, tail], dialect, InMemory([]) if cluster is None else cluster
    )


def _heading(source: Source, records: list[Record], encoding: str, options: ReadOptions) -> Heading:
    if all(record.is_gap for record in records):
        raise SplitError(f"{source.name} starts with nothing but empty cells. Try --skip.")
    heading = find_heading(records, options.header, options.skip is not None)
    _check_width(source, columns := len(heading.names))
    if heading.header:  # Its bytes must be valid too.
        decoded(source, heading.header.start, heading.header.stop, encoding)
    if is_table(heading.above):
        start = (heading.header or heading.rows[0]).start
        problem = "a second table starts here. To read it, give --skip"
        raise source.fault(start, f"{problem} {source.line_at(start) - 1}; or save each by itself.")
    if heading.lacks_a_name:
        row = next(row for row in heading.rows if len(row.cells) > columns)
        raise source.fault(
            row.start,
            f"{columns + 1:,} fields, under a header of {counted(columns, 'name')}. Add the "
            "missing name, put quotes around a cell that holds the separator, or give "
            f"--no-header --skip {source.line_at(row.start) - 1}.",
        )
    return heading


def _check_width(source: Source, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SplitError(
            f"{source.name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Split it, or check --sep."
        )


def _body_start(heading: Heading, records: list[Record]) -> int:
    """Past the header, and the ruler under it. In a single column, `--` is a missing cell."""
    if (header := heading.header) is None:
        return heading.rows[0].start
    below = next((r for r in records if r.start >= header.stop and r.filled), header)
    is_ruler = below.is_gap and (len(heading.names) > 1 or below.first not in MARKERS)
    return below.stop if is_ruler else header.stop


def _footer(
    source: Source,
    tail: list[Record],
    body: Body,
    width: int,
    options: ReadOptions,
    every_row: bool,
) -> list[Record]:
    if options.skip_footer is None:
        return find_notes(tail, body, width, every_row) if tail else []
    filled = [record for record in tail if record.filled]
    if options.skip_footer > len(filled):
        raise SplitError(f"--skip-footer reaches too far into {source.name}. Lower it.")
    return filled[len(filled) - options.skip_footer :]


def _layout(
    source: Source, heading: Heading, dialect: Dialect, encoding: str, options: ReadOptions
) -> CsvLayout:
    votes = decimal_votes([cell for r in heading.rows[:40] for cell in r.cells[:SAMPLED_COLUMNS]])
    evident = options.decimal or (max(".,", key=votes.__getitem__) if any(votes.values()) else None)
    # Semicolons go with either mark, so there only evidence will do.
    decimal = evident or (None if dialect.sep == ";" else ".")
    header = heading.header
    distinctive = header.cells if header and not heading.body.recurring(header)[0] else ()
    sample = [row for row in heading.rows[:40] if row.filled > 1] or heading.rows[:40]
    shown = [record for record in (header, *sample) if record]
    text = source.read(start := shown[0].start, shown[-1].stop)
    written = b"".join(text[record.start - start : record.stop - start] for record in shown)
    return CsvLayout(
        dialect,
        encoding,
        len(heading.names),
        decimal,
        bool(evident),
        tuple(distinctive),
        _fractional(heading, decimal),
        "NA" if quotes_all_text(written, dialect) else "",
    )


def _fractional(heading: Heading, decimal: str | None) -> tuple[int, ...]:
    rows = [record.cells for record in heading.rows[:16] if len(record.cells) == len(heading.names)]
    columns = enumerate(zip(*rows, strict=True))
    return tuple(at for at, cells in columns if decimal and bare_decimals(cells, decimal))


def _doubts(source: Source, heading: Heading, samples: list[list[Record]], body: Body) -> list[str]:
    """A line under the header or after a gap that could hold names stays a row, and is named."""
    parted = set().union(*map(after_gaps, samples))
    suspects = [record for sample in samples for record in sample[:-1] if record.start in parted]
    suspects += heading.rows[:1] * (heading.header is not None)
    for line in suspects:
        if heading.rows and line.start >= heading.rows[0].start and body.could_be_names(line):
            above = source.line_at(line.start) - 1
            return [
                f"line {above + 1:,} is read as a row: {_shown(line)}. If it is a second header, "
                f"delete it; if a table starts there, give --skip {above}."
            ]
    return []


def _shown(record: Record) -> str:
    return quoted(shortened(" ".join(filter(None, record.cells)), 40))


def _notes(
    about: dict[str, object], heading: Heading, footer: list[Record], options: ReadOptions
) -> list[str]:
    notes = []
    if options.encoding is None and about["encoding"] != "utf-8":
        notes.append(f"read as {about['encoding']}. If letters look wrong, give --encoding.")
    for records, place, option in (
        (heading.above, "above the table", "--skip 0"),
        (footer * (options.skip_footer is None), "below the table", "--skip-footer 0"),
    ):
        if records:
            first, lines = _shown(records[0]), counted(len(records), "line")
            notes.append(f"left out {lines} {place}: {first}. To read that too, give {option}.")
    if heading.has_row_names:
        notes.append("the header is one name short, so the first column is taken as row names.")
    if heading.header is None and options.header is None:
        notes.append(
            "the first row looks like data, so the columns are column_1 to "
            f"column_{len(heading.names)}. If it is the header, give --header."
        )
    return notes
