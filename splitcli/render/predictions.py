"""Predictions as CSV, built a partition at a time with no loop over rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.render.escapes import FORMULA, NOT_FORMULA, csv_line
from splitcli.table.columns import contiguous
from splitcli.util.arrays import Array

_TEXT = pa.large_string()


def prediction_csv(
    names: list[str], outcomes: pd.DataFrame, parts: Iterable[tuple[Array, pd.DataFrame]]
) -> Iterator[str]:
    """`outcomes` has a row per node; each part is some rows' nodes and their kept cells."""
    rows = outcomes.astype(dict.fromkeys(outcomes, object)).to_numpy().tolist()
    # Python's True, as pandas writes it and the table had it.
    endings = pa.array(
        [csv_line(str(c) if isinstance(c, bool) else c for c in row) for row in rows], _TEXT
    )
    header = csv_line(names)
    for leaves, kept in parts:
        lines = endings.take(leaves)
        if kept.shape[1]:
            cells = [_escaped(pa.array(column.array).cast(_TEXT)) for _, column in kept.items()]
            lines = pc.binary_join_element_wise(*cells, lines, _text(","))
        whole = pa.LargeListArray.from_arrays([0, len(lines)], contiguous(lines))
        # The header waits for the first rows, so that a refusal leaves no output behind.
        yield header + pc.binary_join(whole, _text(""))[0].as_py()
        header = ""


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, _TEXT)


def _escaped(cells: pa.Array) -> pa.Array:
    """`escapes.csv_cell` for a whole column."""
    cells = cells.fill_null("")
    formula = pc.match_substring_regex(cells, "(?s)" + FORMULA)
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(cells, NOT_FORMULA))
        cells = pc.if_else(formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    if not pc.any(special := pc.match_substring_regex(cells, '[,"\r\n]')).as_py():
        return cells
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.if_else(
        special, pc.binary_join_element_wise(_text('"'), doubled, _text('"'), _text("")), cells
    )
