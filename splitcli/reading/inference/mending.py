"""Record what reading did to a column's cells, so that exported SQL can do the same."""

from collections import Counter

from splitcli.reading.inference.evidence import EXAMPLES, Evidence, first_respellings
from splitcli.reading.inference.kinds import Decision
from splitcli.reading.inference.numbers import is_plain
from splitcli.table.columns import Kind
from splitcli.table.conventions import MendedCells, Mending


def mended_cells(evidence: Evidence, decision: Decision, respelled: Counter[str]) -> MendedCells:
    if decision.kind is Kind.CATEGORICAL:
        return evidence.tidied.plus(MendedCells(respelled.total(), tuple(+respelled)))
    strays = evidence.strays.get(decision.reading, {})
    rows = evidence.filled - evidence.fitting[decision.reading]
    return MendedCells(rows, tuple(sorted(strays)[:3]))


def mending_of(evidence: Evidence, decision: Decision, na: frozenset[str]) -> Mending:
    if decision.kind is Kind.CATEGORICAL:
        renamed = decision.renamed
        respelled = {cell: renamed.get(text, text) for cell, text in evidence.respelled.items()}
        return Mending(
            evidence.trimmed,
            tuple(sorted(evidence.emptied | decision.emptied)),
            case_folded=bool(renamed),
            respelled=tuple(first_respellings(respelled | renamed).items()),
        )
    strays = evidence.strays.get(decision.reading, {})
    emptied = evidence.emptied | evidence.markers | set(strays if len(strays) <= EXAMPLES else ())
    parsed = bool(strays)
    if decision.kind is Kind.NUMERIC:
        emptied |= set(filter(is_plain, na))  # --na -1 also means -1.0, however it is written
        parsed |= evidence.dressed_numbers or (decision.reading == "," and evidence.fractional)
    elif decision.kind is Kind.DATETIME:
        parsed |= evidence.dressed_dates
    zoned = evidence.zoned and decision.kind is Kind.DATETIME
    return Mending(evidence.trimmed, tuple(sorted(emptied)), parsed=parsed, zoned=zoned)
