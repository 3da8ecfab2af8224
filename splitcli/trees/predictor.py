"""Send new rows down a tree."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.errors import SplitError
from splitcli.reading.precision import EXACT_INTEGERS
from splitcli.table.columns import Column, Kind
from splitcli.table.rules import Rule
from splitcli.table.spelling import by_folded, folded
from splitcli.table.table import Table, columns_of
from splitcli.trees.model import TreeModel
from splitcli.util.arrays import Array
from splitcli.util.names import matches
from splitcli.util.text import counted, listed, number_text, quoted

_WHOLE = r"-?(?:0|[1-9][0-9]{0,14})"


def find_inputs(kinds: dict[str, Kind], table: Table) -> dict[int, str]:
    """The position in `table` of each column that a tree needs."""
    if lacking := [quoted(name) for name in kinds if not matches(name, table.positions)]:
        raise SplitError(
            f"{table.source} lacks {listed(lacking)}, which the tree needs. "
            "Add or rename the column."
        )
    return {table.positions[table.find(name)]: name for name in kinds}


def conformed(
    name: str, column: Column, kind: Kind, levels: Collection[str] = (), any_case: bool = False
) -> Column:
    """The column as the tree knew it, with those `levels`."""
    if kind is Kind.CATEGORICAL:
        return _respelled(column.as_levels(), levels, any_case)
    if column.kind in (kind, Kind.EMPTY):
        return column
    found = {Kind.NUMERIC: "numbers", Kind.DATETIME: "dates"}.get(column.kind, "text")
    if column.levels is not None:
        found += f" such as {quoted(column.level_names[column.present[0]])}"
    remedy = "Give it dates, or --date-format" if kind is Kind.DATETIME else "Give it numbers"
    raise SplitError(f"column {quoted(name)} is {kind} in the tree, but holds {found}. {remedy}.")


def _meaning(level: str) -> str:
    if re.fullmatch(rf"{_WHOLE}\.0+", level):
        return number_text(float(level))
    return level.lower() if level.lower() in ("true", "false") else level


def _respelled(column: Column, known: Collection[str], any_case: bool) -> Column:
    """One program writes TRUE and 1 where another writes True and 1.0."""
    if column.levels is None or not known:
        return column
    stored = pa.array(list(known), pa.large_string())
    near = pc.or_(
        pc.is_in(pc.utf8_upper(column.levels), pc.utf8_upper(stored)),
        pc.match_substring_regex(column.levels, rf"^{_WHOLE}(?:\.0+)?$"),
    )
    places = pc.indices_nonzero(pc.and_not(near, pc.is_in(column.levels, stored))).to_pylist()
    if not places:
        return column
    spelling = {_meaning(level): level for level in sorted(known)}
    cases = by_folded(known) if any_case else {}
    names = list(column.level_names)
    for at in places:
        # Where the tree keeps two spellings apart, a third is neither.
        same = cases.get(folded(names[at]), [])
        names[at] = same[0] if len(same) == 1 else spelling.get(_meaning(names[at]), names[at])
    coded = pa.array(names, pa.large_string()).dictionary_encode()
    codes = np.append(coded.indices.to_numpy(), [-1])[column.values]
    return replace(column, values=codes, levels=coded.dictionary)


def _case_matters(tree: TreeModel) -> set[str]:
    """A branch for "all other levels" may hold `yes`, in a tree that was grown with `Yes` too."""
    open_ended = {node.rule.feature for node in tree.nodes if node.rule and node.rule.others}
    return open_ended.difference(tree.conventions.folded).union(tree.conventions.as_written)


def _long_cuts(rule: Rule) -> list[int]:
    """Its thresholds between integers that floats do not keep apart."""
    limits = (rule.above, rule.at_most)
    return [limit for limit in limits if isinstance(limit, int) and abs(limit) >= EXACT_INTEGERS]


def needed_verbatim(tree: TreeModel) -> list[str]:
    """The columns to read as written too: beside a decimal, long integers become floats."""
    rules = (node.rule for node in tree.nodes if node.rule)
    return sorted({rule.feature for rule in rules if _long_cuts(rule)})


def find_verbatim(tree: TreeModel, table: Table) -> dict[str, int]:
    """Where those are in the table's frames, if it has them."""
    return {
        name: len(table.names) + table.verbatim.index(own)
        for name in needed_verbatim(tree)
        for own in matches(name, table.verbatim)
    }


def _ceiling(cell: str, rounded: float) -> int:
    """The float gives the sign and the size, so the cell's marks and symbols do not matter."""
    if re.search(r"[\d.][eE][-+]?\d", cell):  # It was a float already.
        return int(rounded)
    digits = Decimal(f"{'-' * (rounded < 0)}0.{re.sub('[^0-9]', '', cell).lstrip('0')}")
    return math.ceil(Decimal(f"{digits}e{round(math.log10(rounded / float(digits)))}"))


def _selected(rule: Rule, column: Column, rows: Array, written: pd.Series | None) -> Array:
    """Only a float that lands on a threshold can have been rounded to the wrong side of it."""
    passes = rule.select(column, rows)
    if column.values.dtype.kind != "f" or not (cuts := _long_cuts(rule)):
        return passes
    tied = np.isin(column.values[rows], np.array(cuts, float))
    if not len(doubtful := rows[tied]):
        return passes
    if written is None:
        raise SplitError(
            f"column {quoted(rule.feature)} mixes long integers with other numbers, so they "
            f"are rounded, and the tree splits at {cuts[0]}. Predict those rows apart."
        )
    exact = list(map(_ceiling, written.iloc[doubtful], column.values[doubtful].tolist()))
    passes[tied] = rule.select(replace(column.take(doubtful), values=np.array(exact, object)))
    return passes


def leaf_of_each_row(
    tree: TreeModel, inputs: dict[int, str], frame: pd.DataFrame, verbatim: dict[str, int]
) -> tuple[Array, Counter[str]]:
    """Also how many rows of each column had a level that their node never saw."""
    found, cased = columns_of(inputs, frame), _case_matters(tree)
    columns = {
        name: conformed(name, found[name], kind, tree.levels_by_feature[name], name not in cased)
        for name, kind in tree.kinds.items()
    }
    written = {name: frame.iloc[:, at] for name, at in verbatim.items()}
    leaf = np.zeros(len(frame), np.intp)
    unseen = {name: np.zeros(len(frame), bool) for name, c in columns.items() if c.levels}
    stack = [(0, np.arange(len(frame)))]
    while stack:
        place, rows = stack.pop()
        node = tree.nodes[place]
        if node.feature is None or not len(rows):
            leaf[rows] = place
            continue
        # The default branch takes whatever the others do not claim.
        column, default = columns[node.feature], tree.default_child(node)
        for child in node.children:
            if child != default and (rule := tree.nodes[child].rule):
                claimed = _selected(rule, column, rows, written.get(node.feature))
                stack.append((child, rows.compress(claimed)))
                rows = rows.compress(~claimed)
        stack.append((default, rows))
        if node.feature in unseen and (rule := tree.nodes[default].rule):
            unseen[node.feature][
                rows.compress(~replace(rule, missing=True).select(column, rows))
            ] = True
    return leaf, +Counter({name: int(np.count_nonzero(flags)) for name, flags in unseen.items()})


def unseen_notes(unseen: Counter[str]) -> list[str]:
    if not unseen:
        return []
    counts = [f"{counted(rows, 'row')} of {quoted(name)}" for name, rows in sorted(unseen.items())]
    return [f"a level that its node never saw followed the largest branch: {listed(counts)}."]
