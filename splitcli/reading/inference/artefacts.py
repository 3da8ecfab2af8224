"""Columns that saving a table added to it, and names that had to change."""

from collections.abc import Collection

from splitcli.reading.inference.evidence import Evidence, TableEvidence
from splitcli.reading.inference.kinds import Decision
from splitcli.table.columns import Kind
from splitcli.util.text import counted, listed, quoted


def real_columns(
    written: list[str],
    names: list[str],
    evidence: TableEvidence,
    decisions: list[Decision],
    wanted: Collection[str],
) -> tuple[list[int], list[str]]:
    """The positions of all but an unnamed row index and unnamed empty columns; and notes."""
    notes = []
    if repeats := [
        quoted(new) for old, new in zip(written, names, strict=True) if old not in ("", new)
    ]:
        notes.append(f"repeated column names are numbered: {listed(repeats, 3)}.")
    unnamed = [
        at
        for at, name in enumerate(written if any(written) else [])
        if name in ("", f"Unnamed: {at}") and names[at] not in wanted
    ]
    if dropped := {at for at in unnamed if decisions[at].kind is Kind.EMPTY}:
        notes.append(f"left out {counted(len(dropped), 'empty column')} without a name.")
    if (
        0 in unnamed
        and decisions[0].kind is Kind.NUMERIC
        and _is_index(evidence.columns[0], evidence.rows)
    ):
        dropped.add(0)
        notes.append(
            f"left out the unnamed row index. To keep it, give --numeric {quoted(names[0])}."
        )
    if len(dropped) == len(names):
        return list(range(len(names))), []
    return [at for at in range(len(names)) if at not in dropped], notes


def _is_index(column: Evidence, rows: int) -> bool:
    """It starts at 0 or 1, unless rows were filtered out, which leaves gaps."""
    if column.fractional or column.filled < rows or column.low < 0 or 2 * column.high + 2 < rows:
        return False
    return column.low <= 1 or (column.low < 1000 and column.high - column.low >= rows)
