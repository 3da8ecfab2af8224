"""Parse a stretch of delimited text into columns of cells, losing no row in silence."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from splitcli.errors import SplitError
from splitcli.partitions.runtime import Runtime
from splitcli.reading.csv.quoting import Dialect, runaway_quote
from splitcli.reading.csv.scanning import UNCLOSED
from splitcli.reading.limits import MAX_CELL_BYTES
from splitcli.reading.pieces import Cells, Piece
from splitcli.reading.precision import may_be_wide
from splitcli.reading.source import Source, count_lines
from splitcli.table.columns import contiguous
from splitcli.util.structs import struct

_RULER = re.compile(r"[-=+_]{4,}")
# Arrow crosses a block once for each column, which is slow unless the block is in the cache.
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 3 << 20, 3000


@struct
class CsvLayout:
    dialect: Dialect
    encoding: str
    width: int
    decimal: str | None
    decimal_is_evident: bool
    header: tuple[str, ...]  # if a row equal to it cannot be data
    fractional: tuple[int, ...]  # the columns that begin with nothing but bare decimals
    null: str  # what Arrow reads as null: an empty cell, or NA without quotes


@struct
class TextPiece:
    source: Source
    start: int
    stop: int
    layout: CsvLayout
    line_bytes: float

    @property
    def cells(self) -> float:
        size = self.stop - self.start
        return max(size / self.line_bytes * self.layout.width, size / 8)

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        return [self]  # It was cut small to begin with.

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        layout, sep = self.layout, self.layout.dialect.sep.encode()
        data = decoded(self.source, self.start, self.stop, layout.encoding)
        data = layout.dialect.tidied(data)
        left_out: Counter[str] = Counter()
        blank_lines = keep_empty_rows and layout.width == 1
        floats = [at for at in layout.fractional if at not in as_text]
        if floats and may_be_wide(data, layout.decimal or "."):
            floats = []
        table, ragged = self._parse_floats(data, blank_lines, floats) or self._parse(
            data, blank_lines
        )
        spans_lines = b'"' in data and count_lines(data) > table.num_rows + len(ragged) - (
            data[-1:] not in b"\r\n"
        )
        if spans_lines and (offset := runaway_quote(layout.dialect.masked(data), sep)) is not None:
            raise self._fault(data, offset, UNCLOSED)
        if ragged:
            table = self._with_ragged(data, table, ragged, left_out)
        if not keep_empty_rows:
            table = _without(table, [""] * layout.width, "empty row", left_out, layout.null)
            table = _without(table, list(layout.header), "repeated header", left_out, layout.null)
        if layout.null:
            table = pa.table(list(map(_empty_as_null, table.columns)), names=table.column_names)
        columns = list(map(contiguous, table.columns))
        if len(data) > MAX_CELL_BYTES:
            self._check_sizes(data, columns)
        return Cells(columns, left_out, layout.decimal)

    def _parse_floats(
        self, data: bytes, blank_lines: bool, floats: list[int]
    ) -> tuple[Any, list[Any]] | None:
        """Straight to numbers, which is quicker; None if anything in the piece needs its text."""
        if not floats:
            return None
        try:
            table, ragged = self._parse(data, blank_lines, floats=floats)
        except pa.ArrowInvalid:
            return None
        chunks = [chunk for at in floats for chunk in table.column(at).chunks]
        numbers = pa.chunked_array(chunks, pa.float64())
        return None if pc.any(pc.is_nan(numbers)).as_py() else (table, ragged)

    def _parse(
        self, data: bytes, blank_lines: bool = False, width: int = 0, floats: Sequence[int] = ()
    ) -> tuple[Any, list[Any]]:
        """The rows of the right width, and the others."""
        names, ragged = [str(at) for at in range(width or self.layout.width)], []
        types = dict.fromkeys(names, pa.string()) | dict.fromkeys(map(str, floats), pa.float64())
        if not data:
            return pa.schema(types).empty_table(), []

        def set_aside(row: Any) -> str:
            ragged.append(row)
            return "error" if floats else "skip"

        # As one block that ends a line, the text needs no search for quoted line breaks, and no
        # line is too long. Only the attempt at floats may fail, so only that tries smaller ones.
        block = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(names))
        if not floats or len(data) < 2 * block or b'"' in data:
            block = len(data) + 2
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data if data[-1:] in b"\r\n" else data + b"\n"),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.layout.dialect.sep,
                escape_char=self.layout.dialect.escape or False,
                ignore_empty_lines=not blank_lines,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=[self.layout.null],
                quoted_strings_can_be_null=not self.layout.null,
                strings_can_be_null=True,
                decimal_point=self.layout.decimal or ".",
            ),
        )
        return table, ragged

    def _with_ragged(
        self, data: bytes, table: Any, ragged: list[Any], left_out: Counter[str]
    ) -> Any:
        """Pad short rows, trim empty cells off long ones, and put them back in their places."""
        width, by_width = self.layout.width, dict[int, list[Any]]()
        for row in ragged:
            is_one_text = row.actual_columns == 1 or self.layout.dialect.is_spaced(row.text)
            if is_one_text and row.text.lstrip().startswith(("# ", "##")):
                left_out["comment line"] += 1
            elif row.actual_columns < width and _RULER.fullmatch(row.text):
                left_out["ruled line"] += 1
            elif row.actual_columns < width and self.layout.dialect.gap and row.text.strip():
                problem = "a cell is blank, and with aligned columns it is unclear which."
                raise self._row_fault(data, row, f"{problem} Write NA there, or use commas.")
            elif row.text.strip(" \t\x1a") or row.actual_columns > 1:
                by_width.setdefault(row.actual_columns, []).append(row)
        regular = np.ones(table.num_rows + len(ragged), bool)
        regular[[row.number - 1 for row in ragged]] = False
        tables, places, overfull = [table], [np.flatnonzero(regular)], []
        for count, rows in by_width.items():
            text = "\n".join(row.text for row in rows).encode() + b"\n"
            columns = self._parse(text, width=count)[0].columns
            for extra in columns[width:]:
                filled = pc.not_equal(pc.utf8_trim_whitespace(extra), "").fill_null(False)
                overfull += [rows[at] for at in pc.indices_nonzero(filled)[:1].to_pylist()]
            blank = pa.scalar("" if self.layout.null else None, pa.string())
            columns += [pa.repeat(blank, len(rows))] * (width - count)
            tables.append(pa.table(columns[:width], names=table.column_names))
            places.append(np.array([row.number - 1 for row in rows]))
        if overfull:
            row = min(overfull, key=lambda row: row.number)
            raise self._row_fault(
                data,
                row,
                f"{row.actual_columns:,} fields, where the table has {width:,}. Put quotes around "
                'a cell that holds the separator, write a quote inside it as "", or check --sep. '
                "If the table ends above this line, give --skip-footer.",
            )
        return pa.concat_tables(tables).take(np.concatenate(places).argsort())

    def _row_fault(self, data: bytes, row: Any, problem: str) -> SplitError:
        found = re.search(rb"(?<![^\r\n])%s(?![^\r\n])" % re.escape(row.text.encode()), data)
        return self._fault(data, found.start() if found else 0, problem)

    def _check_sizes(self, data: bytes, columns: list[pa.Array]) -> None:
        for column in columns:
            if column.type == pa.string() and column.nbytes > MAX_CELL_BYTES:
                oversized = column.filter(pc.greater(pc.binary_length(column), MAX_CELL_BYTES))
                for cell in oversized[:1].to_pylist():
                    offset = max(data.find(cell[:1000].encode().split(b'"')[0]), 0)
                    problem = f"a cell of over {MAX_CELL_BYTES // 10**6} MB, which is the limit."
                    raise self._fault(data, offset, f"{problem} Shorten it, or close its quote.")

    def _fault(self, data: bytes, offset: int, problem: str) -> SplitError:
        return self.source.fault(self.start, problem, count_lines(data[:offset]))


def decoded(source: Source, start: int, stop: int, encoding: str) -> bytes:
    """The bytes as UTF-8."""
    data = source.read(start, stop)
    if data.isascii():
        return data
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        problem = f"the byte {data[error.start]:#x} is not valid {encoding}. Give its --encoding."
        raise source.fault(start + error.start, problem) from error
    return data if encoding == "utf-8" else text.encode()


def _empty_as_null(cells: Any) -> Any:
    return pc.if_else(pc.equal(cells, ""), None, cells) if cells.type == pa.string() else cells


def _without(table: Any, cells: list[str], noun: str, left_out: Counter[str], null: str) -> Any:
    """Drop the rows that hold just these cells."""
    if len(cells) < 2 - (cells == [""]):
        return table
    # A quick look at the first column rules nearly every row out.
    if (first := table.column(0)).type != pa.string():
        likely = first.is_null()
    elif cells[0]:
        likely = pc.ends_with(first, cells[0])
    else:
        is_blank = pc.or_(pc.utf8_is_space(first), pc.invert(pc.binary_length(first).cast("bool")))
        likely = pc.or_kleene(first.is_null(), is_blank)
    # Until here, nothing has made Arrow wait for pandas, which may still be loading.
    if not pc.any(likely).as_py():
        return table
    rows = pc.indices_nonzero(contiguous(likely)).to_numpy()
    for at, cell in enumerate(cells):
        if not len(rows):
            return table
        found = pc.utf8_trim(
            table.column(at).take(rows).cast(pa.string()).fill_null(null), " \t\xa0\ufeff"
        )
        rows = rows[pc.equal(found, cell).to_numpy()]
    kept = np.ones(table.num_rows, bool)
    kept[rows] = False
    left_out += Counter({noun: len(rows)})
    return table.filter(kept)
