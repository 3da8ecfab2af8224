"""Rankings, bins, leaves and predictions as CSV that no spreadsheet will run."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.render.display import Display
from splitcli.render.views.ranking import Comparison
from splitcli.results.base import finite
from splitcli.table.columns import contiguous
from splitcli.trees.model import TreeModel
from splitcli.util.arrays import Array
from splitcli.util.text import printable

if TYPE_CHECKING:
    from splitcli.analysis.bins import Binning

# What a spreadsheet could run. After +, - or @, a number, a phone number or plain words can neither
# call a function nor name a cell, and stay as they are.
FORMULA = r"^[\t\r\n ]*[=@+-]."
_NUMBER = r"[$€£]?[\d.,]+(?:[eE][-+]?\d+)?%?"
_PHONE = r"[\d (][\d ()./-]*(?:(?:x|ext\.?) ?\d+)?"
_WORDS = r"[^\x00-\x1f!-,/-@\[-^`{-\x7f]+"
NOT_FORMULA = rf"^ *(?:[-+](?:{_NUMBER}|{_PHONE})|[-+@]{_WORDS}|[-+/]+) *$"
_TEXT = pa.large_string()


def write(result: Comparison | TreeModel | Binning, display: Display) -> Iterator[str]:
    if isinstance(result, TreeModel):
        rows = list(map(_leaf_row, result.leaf_rows()))
    elif isinstance(result, Comparison):
        rows = [row for ranking in result.tops for row in ranking.rows()]
    else:
        rows = list(result.rows())
    yield _line(rows[0])
    for row in rows:
        yield _line(printable(cell) if isinstance(cell, str) else cell for cell in row.values())


def _leaf_row(row: dict[str, Any]) -> dict[str, Any]:
    row = row | {"prediction": _as_in_table(finite(row["prediction"]))}
    return {name: cell for name, cell in row.items() if name != "impurity"}


def _as_in_table(cell: object) -> object:
    """Python's True, as pandas writes it and the table had it."""
    return str(cell) if isinstance(cell, bool) else cell


def _line(values: Iterable[object]) -> str:
    return ",".join(map(_cell, values)) + "\n"


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    runs = re.match(FORMULA, value, re.DOTALL) and not re.fullmatch(NOT_FORMULA, value)
    text = "'" + value if runs else value
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,"\r\n]', text) else text


def prediction_csv(
    names: list[str], outcomes: pd.DataFrame, parts: Iterable[tuple[Array, pd.DataFrame]]
) -> Iterator[str]:
    """`outcomes` has a row per node; each part is some rows' nodes and their kept cells."""
    rows = outcomes.astype(dict.fromkeys(outcomes, object)).to_numpy().tolist()
    endings = pa.array([_line(map(_as_in_table, row)) for row in rows], _TEXT)
    header = _line(names)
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
    """`_cell` for a whole column, with no loop over rows."""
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
