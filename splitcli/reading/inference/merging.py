"""Find two cells that differ, in their digits or as bounds, and would become the same number."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.base import Partitions, joined
from splitcli.reading.inference.numbers import BOUND, narrowed, parse_numbers
from splitcli.reading.inference.untyped import Untyped, Words
from splitcli.util.arrays import mix
from splitcli.util.sorting import hash_buckets


def merged_cells(parts: Partitions[Untyped], column: int, mark: str) -> tuple[str, str] | None:
    """Equal numbers are brought together first, so that no partition holds the whole column."""
    count = len(parts)
    pairs = parts.shuffle(count, partial(_scatter, column, mark, count), _lowest_pair)
    return min(pairs.fold(list, joined), default=(0, None))[1]


def _scatter(column: int, mark: str, count: int, part: Untyped) -> list[pa.Table]:
    words, texts = part.columns[column], pa.array([], pa.string())
    if isinstance(words, Words) and words.fits:
        texts = narrowed(words.texts.filter(words.fits[mark]))
    numbers = parse_numbers(texts, mark).astype(np.float64) + 0.0  # no negative zero
    cells = pa.table({"number": numbers, "text": texts})
    return [cells.take(rows) for rows in hash_buckets(mix(numbers.view(np.uint64)), count)]


def _lowest_pair(pieces: list[pa.Table]) -> list[tuple[float, tuple[str, str]]]:
    cells = pa.concat_tables(pieces).group_by(["number", "text"], use_threads=False).aggregate([])
    cells = cells.sort_by([("number", "ascending"), ("text", "ascending")])
    numbers, texts = cells["number"].to_numpy(), cells["text"]
    equal = np.flatnonzero(numbers[1:] == numbers[:-1])
    differ = pc.not_equal(_meaning(texts.take(equal)), _meaning(texts.take(equal + 1)))
    firsts = equal[differ.to_numpy()][:1].tolist()
    return [(numbers[at], (texts[at].as_py(), texts[at + 1].as_py())) for at in firsts]


def _meaning(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    digits = pc.utf8_trim(pc.replace_substring_regex(texts, r"[eE][-+]?\d+|\D", ""), "0")
    bounds = pc.struct_field(pc.extract_regex(texts, f"(?P<bound>{BOUND})"), 0)
    return pc.binary_join_element_wise(bounds.fill_null(""), digits, "")
