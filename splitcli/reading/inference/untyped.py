"""One partition's columns before their kinds are settled: plain numbers, or distinct words."""

import unicodedata
from collections import Counter
from collections.abc import Container
from dataclasses import field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.threads import each
from splitcli.reading.inference.dates import LIKELY, Dates, parse_dates, with_format
from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.inference.numbers import PATTERNS, Plain, flags, narrowed, plain_numbers
from splitcli.reading.limits import MAX_COLUMNS
from splitcli.reading.pieces import Piece
from splitcli.reading.precision import rounds_integers
from splitcli.table.columns import contiguous
from splitcli.table.conventions import NOTHING_MENDED, MendedCells
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

_THREADED_ROWS = 5000  # Joining a column takes few calls, so even short ones gain by threads.
_BLANKS = " \t\r\n\v\f\x85\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


@struct
class ParseOptions:
    """How to read. Columns are known by position."""

    na: frozenset[str] = frozenset()
    date_format: str | None = None
    as_words: frozenset[int] = frozenset()
    verbatim: tuple[int, ...] = ()
    keep_empty_rows: bool = False


@struct
class ReadTask:
    piece: Piece
    order: list[int] | None  # where the table's columns are in this piece's file


@struct
class Numbers:
    values: Array
    missing: Array
    markers: frozenset[str]
    decimals: frozenset[str]  # the marks that were taken on trust
    trimmed: bool


@struct
class Words:
    """Each row's place in `texts`, or -1; and what each text could be."""

    codes: Array
    texts: pa.Array
    marker: Array
    trimmed: bool = False
    emptied: frozenset[str] = frozenset()  # the texts that are blank, or named by --na
    respelled: dict[str, str] = field(default_factory=dict)  # each trimmed cell that changed
    tidied: MendedCells = NOTHING_MENDED  # the cells that were not written as their texts are
    fits: dict[str, Array] = field(default_factory=dict)  # a number, by decimal mark
    dates: Dates | None = None

    def counts(self) -> Array:
        """The rows of each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @property
    def untidy(self) -> bool:
        """Some texts are blank, or repeat now that they are cleaned."""
        return bool(self.trimmed or self.emptied or self.respelled)


@struct
class Untyped:
    rows: int
    columns: list[Numbers | Words]
    verbatim: list[pa.ChunkedArray]
    left_out: Counter[str]


def read_partition(options: ParseOptions, tasks: list[ReadTask]) -> Untyped:
    # A table that is one partition still gets every thread, a piece to each.
    found, verbatim, left_outs, marks = zip(
        *each(partial(_read_piece, options), tasks), strict=True
    )
    by_column = list(zip(*found, strict=True))
    as_words = [at for at, pieces in enumerate(by_column) if not _are_numbers(pieces)]
    if any(_lost_text(piece) for at in as_words for piece in by_column[at]):
        return read_partition(replace(options, as_words=frozenset(as_words)), tasks)
    left_out, decimals = sum(left_outs, Counter[str]()), frozenset(marks)
    is_long = sum(task.piece.cells for task in tasks) > _THREADED_ROWS * len(by_column)
    joined: list[Any] = list(each(partial(_joined, decimals), by_column, threaded=is_long))
    for at, words in zip(as_words, _words([joined[at] for at in as_words], options), strict=True):
        joined[at] = words
    rows = len(joined[0].codes if isinstance(joined[0], Words) else joined[0].values)
    return Untyped(rows, joined, list(map(pa.chunked_array, zip(*verbatim, strict=True))), left_out)


def _read_piece(
    options: ParseOptions, task: ReadTask
) -> tuple[list[Any], list[pa.Array], Counter[str], str]:
    as_text: Container[int] = {*options.as_words, *options.verbatim}
    if options.na or options.date_format or task.order:
        as_text = range(MAX_COLUMNS)
    cells = task.piece.read(options.keep_empty_rows, as_text)
    columns = cells.columns if task.order is None else [cells.columns[at] for at in task.order]
    typed = [
        _as_text(column) if at in options.as_words else _try_numbers(column, cells.decimal, options)
        for at, column in enumerate(columns)
    ]
    verbatim = [_as_text(columns[at]) for at in options.verbatim]
    return typed, verbatim, cells.left_out, cells.decimal or "."


def _are_numbers(pieces: tuple[Any, ...]) -> bool:
    are_plain = all(isinstance(piece, Plain) for piece in pieces)
    return are_plain and not rounds_integers([piece.numbers for piece in pieces])


def _lost_text(cells: Plain | pa.Array) -> bool:
    """Whether this piece of a column of words has become numbers."""
    return isinstance(cells, Plain) and cells.numbers.null_count < len(cells.numbers)


def _as_text(cells: Plain | pa.Array) -> pa.Array:
    cells = cells.numbers if isinstance(cells, Plain) else cells
    return cells if cells.type == pa.string() else cells.cast(pa.string())


def _try_numbers(cells: pa.Array, decimal: str | None, options: ParseOptions) -> Plain | pa.Array:
    if cells.type != pa.string():
        return Plain(cells)
    if options.date_format is not None:
        first = cells.drop_null()[:1]
        if not np.isnat(with_format(first, options.date_format)).all():
            return cells
    return plain_numbers(cells, decimal, options.na) or cells


def _numbers(pieces: tuple[Plain, ...], decimals: frozenset[str]) -> Numbers:
    types = {
        piece.numbers.type for piece in pieces if piece.numbers.null_count < len(piece.numbers)
    }
    kind = types.pop() if len(types) == 1 else pa.float64() if types else pa.int64()
    arrays = [
        p.numbers if p.numbers.type == kind else p.numbers.cast(kind, safe=False) for p in pieces
    ]
    if kind == pa.float64():
        values = np.concatenate([array.to_numpy(zero_copy_only=False) for array in arrays])
        missing = np.isnan(values)
    else:
        filled = (array.fill_null(0) if array.null_count else array for array in arrays)
        values, decimals = np.concatenate([array.to_numpy() for array in filled]), frozenset()
        missing = np.zeros(len(values), bool)
        if any(array.null_count for array in arrays):
            missing = pa.chunked_array(arrays).is_null().to_numpy()
    markers = frozenset().union(*(piece.markers for piece in pieces))
    return Numbers(values, missing, markers, decimals, any(piece.trimmed for piece in pieces))


def _joined(decimals: frozenset[str], pieces: tuple[Any, ...]) -> Numbers | pa.DictionaryArray:
    if all(isinstance(piece, Plain) for piece in pieces):
        return _numbers(pieces, decimals)
    return contiguous(pa.chunked_array(map(_as_text, pieces)).dictionary_encode())


def _words(coded: list[pa.DictionaryArray], options: ParseOptions) -> list[Words]:
    """All columns' distinct texts are examined together, as a wide table has thousands."""
    if not coded:
        return []
    written = pa.concat_arrays([column.dictionary for column in coded])
    # SQL's TRIM takes only spaces, so other blanks are recorded as spellings.
    bare = pc.utf8_trim(written, " ")
    texts = _composed(pc.utf8_trim(bare, _BLANKS))
    trimmed = pc.not_equal(bare, written).to_numpy(zero_copy_only=False)
    changed = pc.not_equal(texts, bare).to_numpy(zero_copy_only=False)
    marker = pc.is_in(texts, pa.array(list(MARKERS))).to_numpy(zero_copy_only=False)
    empty = pc.is_in(texts, pa.array(["", *options.na])).to_numpy(zero_copy_only=False)
    likely = flags(texts, LIKELY if options.date_format is None else r"\d") & ~marker & ~empty
    found, stop = [], 0
    for column in coded:
        own = slice(stop, stop := stop + len(column.dictionary))
        indices = column.indices
        codes = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
        if empty[own].any():
            codes = np.where(empty[own][codes], -1, codes)
        codes = codes.astype(np.min_scalar_type(-len(column.dictionary) - 2))
        # A slice would carry every column's texts with it to disk or to another worker.
        some = pa.concat_arrays([texts[own]])
        words = Words(codes, some, marker[own] & ~empty[own], bool(trimmed[own].any()))
        if empty[own].any():
            words = replace(words, emptied=frozenset(some.filter(empty[own]).to_pylist()))
        if changed[own].any():
            cells, levels = (one.filter(changed[own]).to_pylist() for one in (bare[own], some))
            words = replace(words, respelled=dict(zip(cells, levels, strict=True)))
        if (tidied := (trimmed[own] | changed[own]) & ~empty[own] & ~marker[own]).any():
            examples = tuple(written[own].filter(tidied)[:3].to_pylist())
            words = replace(words, tidied=MendedCells(int(words.counts()[tidied].sum()), examples))
        found.append(_with_readings(words, likely[own], options) if likely[own].any() else words)
    return found


def _composed(texts: pa.Array) -> pa.Array:
    """Python does it, as Arrow's NFC decomposes before version 26."""
    not_ascii = pc.invert(pc.string_is_ascii(texts))
    if not not_ascii.true_count:
        return texts
    # A no-break space looks like any other, so it makes no new level.
    cells = pc.replace_substring(texts.filter(not_ascii), "\xa0", " ").to_numpy(False)
    composed = pa.array([unicodedata.normalize("NFC", cell) for cell in cells], texts.type)
    return pc.replace_with_mask(texts, not_ascii, composed)


def _with_readings(words: Words, likely: Array, options: ParseOptions) -> Words:
    places = np.flatnonzero(likely)
    texts = narrowed(words.texts.take(places))
    fits = {mark: np.zeros(len(likely), bool) for mark in PATTERNS}
    for mark, pattern in PATTERNS.items():
        fits[mark][places] = flags(texts, pattern)
    if options.date_format is None:
        others = np.flatnonzero(~(fits["."] | fits[","])[places])
        places, texts = places[others], texts.take(others)
    if not len(places):
        return replace(words, fits=fits)
    parsed = parse_dates(texts, options.date_format)
    if np.isnat(parsed.day_first).all() and np.isnat(parsed.month_first).all():
        return replace(words, fits=fits)
    return replace(words, fits=fits, dates=parsed.spread(places, len(likely)))
