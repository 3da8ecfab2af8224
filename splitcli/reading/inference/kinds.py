"""Settle each column's kind from the evidence of all its rows, and say what was decided."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from splitcli.errors import SplitError
from splitcli.reading.inference.evidence import DAY_FIRST, EXAMPLES, MONTH_FIRST, Evidence
from splitcli.table.columns import Kind
from splitcli.table.conventions import Conventions
from splitcli.util.names import matches
from splitcli.util.structs import struct
from splitcli.util.text import counted, listed, quoted, shortened

# Words among numbers count as missing up to this share of the cells.
STRAY_SHARE = 0.1
# Whole numbers this close together lose little as levels, where words like "3+" keep their meaning.
FEW_NUMBERS = 10


@struct
class Decision:
    kind: Kind
    reading: str = "."


@dataclass
class KindInference:
    """`decimal` is the mark that the start of the file suggests."""

    source: str
    decimal: str | None
    decimal_is_evident: bool
    decimal_is_given: bool
    forced: dict[str, Kind]  # these hold whatever the cells are
    expected: dict[str, Kind]  # these hold if most cells agree
    earlier: Conventions
    notes: list[str] = field(default_factory=list)
    _orders: dict[str, str] = field(default_factory=dict)

    def proved(self, order: str) -> tuple[str, ...]:
        """The columns whose dates showed this order of day and month."""
        return tuple(sorted(name for name, own in self._orders.items() if own == order))

    def decide_all(self, names: list[str], columns: list[Evidence]) -> list[Decision]:
        self.notes = []
        self._weigh_decimals(columns)
        decisions = list(map(self._decide, names, columns))
        for name, evidence, decision in zip(names, columns, decisions, strict=True):
            if decision.kind is Kind.CATEGORICAL:
                self._report_case(name, evidence)
        return decisions

    def _weigh_decimals(self, columns: list[Evidence]) -> None:
        """Let the columns that show their decimal mark settle it for those that do not. This is
        the whole file's vote; `decimal_votes` had only the first rows."""
        votes: Counter[str] = Counter()
        for evidence in columns:
            point, comma = evidence.fitting["."], evidence.fitting[","]
            if point != comma and 2 * max(point, comma) > evidence.filled:
                votes["." if point > comma else ","] += 1
        if len(votes) == 1 and not self.decimal_is_evident:
            self.decimal, self.decimal_is_evident = max(".,", key=votes.__getitem__), True

    def _decide(self, name: str, evidence: Evidence) -> Decision:
        forced = self.forced.get(name)
        expected = None if forced else self.expected.get(name)
        if Kind.CATEGORICAL in (forced, expected):
            return Decision(Kind.CATEGORICAL)
        if not evidence.filled:
            is_empty = len(evidence.markers) < 2 or forced or expected
            return Decision(Kind.EMPTY if is_empty else Kind.CATEGORICAL)
        numbers = max(evidence.fitting["."], evidence.fitting[","])
        dates = max(evidence.fitting[DAY_FIRST], evidence.fitting[MONTH_FIRST])
        if forced is None and dates and dates >= numbers:
            return self._dates(name, evidence, expected is Kind.DATETIME)
        if forced is Kind.NUMERIC and not numbers:
            raise SplitError(f"column {quoted(name)} holds no numbers. Drop it from --numeric.")
        insist = forced is Kind.NUMERIC or (
            expected is Kind.NUMERIC and 2 * numbers >= evidence.filled
        )
        if not insist and (
            2 * numbers <= evidence.filled or (evidence.coded and not evidence.fractional)
        ):
            return Decision(Kind.CATEGORICAL)
        return self._numbers(name, evidence, insist)

    def _numbers(self, name: str, evidence: Evidence, insist: bool) -> Decision:
        fitting = evidence.fitting
        mark = max(".,", key=lambda mark: (fitting[mark], mark == self.decimal))
        mark = self.decimal if self.decimal_is_given and self.decimal else mark
        few_values = not evidence.fractional and evidence.high - evidence.low < FEW_NUMBERS
        strays = evidence.filled - fitting[mark]
        if strays and not insist and (few_values or not _are_few(strays, evidence.filled)):
            if len(evidence.strays.get(mark, ())) <= EXAMPLES:
                self.notes.append(
                    f"column {quoted(name)} is read as categories, for "
                    f"{_examples(evidence, mark, strays)} among its numbers. "
                    f"To count those as missing, give --numeric {quoted(name)}."
                )
            return Decision(Kind.CATEGORICAL)
        if fitting["."] == fitting[","] and (cell := evidence.two_ways.get("number")):
            self._doubt_mark(name, cell)
        self._report_strays(name, evidence, mark, "numbers")
        signs = sorted(evidence.signs - {""})
        if len(signs) > 1 or ("%" in signs and "" in evidence.signs):
            mixed = " and ".join(signs) if len(signs) > 1 else "% and plain numbers"
            self.notes.append(f"column {quoted(name)} mixes {mixed}. Each is read as it stands.")
        return Decision(Kind.NUMERIC, mark)

    def _doubt_mark(self, name: str, cell: str) -> None:
        if self.decimal is None:
            raise SplitError(
                f"{self.source}, column {quoted(name)}: {quoted(cell)} could have a decimal mark "
                'or a thousands separator. Give --decimal "." or --decimal ",".'
            )
        mark = ",.".replace(self.decimal, "")
        # A comma between thousands is too common to mention, where the file has decimal points.
        if mark in cell and not (
            self.decimal_is_given or (self.decimal_is_evident and mark == ",")
        ):
            self.notes.append(
                f"column {quoted(name)}: the {quoted(mark)} in {quoted(cell)} is read as a "
                f"thousands separator. If it is a decimal mark, give --decimal {quoted(mark)}."
            )

    def _dates(self, name: str, evidence: Evidence, expected: bool) -> Decision:
        fitting = evidence.fitting
        order = max((DAY_FIRST, MONTH_FIRST), key=fitting.__getitem__)
        strays = evidence.filled - fitting[order]
        if not _are_few(strays, evidence.filled) and not (expected and strays <= fitting[order]):
            if 2 * fitting[order] > evidence.filled:
                self.notes.append(
                    f"column {quoted(name)} is read as categories, for "
                    f"{_examples(evidence, order, strays)} among its dates. "
                    "Try --na or --date-format."
                )
            return Decision(Kind.CATEGORICAL)
        if fitting[DAY_FIRST] != fitting[MONTH_FIRST]:
            self._orders[name] = order
        elif matches(name, self.earlier.day_first + self.earlier.month_first):
            order = DAY_FIRST if matches(name, self.earlier.day_first) else MONTH_FIRST
        elif cell := evidence.two_ways.get("date"):
            doubt = (
                f"column {quoted(name)}: {quoted(cell)} does not show the order of day and month"
            )
            remedy = "Give --date-format, such as %d/%m/%Y or %m/%d/%Y."
            if expected:
                raise SplitError(f"{doubt}. {remedy}")
            self.notes.append(f"{doubt}, so it is read as categories. {remedy}")
            return Decision(Kind.CATEGORICAL)
        self._report_strays(name, evidence, order, "dates")
        return Decision(Kind.DATETIME, order)

    def _report_strays(self, name: str, evidence: Evidence, reading: str, noun: str) -> None:
        if strays := evidence.filled - evidence.fitting[reading]:
            self.notes.append(
                f"column {quoted(name)} is read as {noun}, with "
                f"{_examples(evidence, reading, strays)} as missing. "
                + f"To keep them, give --categorical {quoted(name)}."
                * (name not in self.expected)
            )

    def _report_case(self, name: str, evidence: Evidence) -> None:
        if not evidence.levels:
            return
        distinct = pc.unique(pa.chunked_array(evidence.levels))
        folded = pc.utf8_lower(pc.utf8_normalize(distinct, "NFKC"))
        lower = pc.utf8_rtrim(folded, ".").dictionary_encode()
        if len(lower.dictionary) < len(distinct):
            groups: dict[int, list[str]] = {}
            for code, level in zip(lower.indices.to_pylist(), distinct.to_pylist(), strict=True):
                groups.setdefault(code, []).append(quoted(shortened(level, 30)))
            alike = sorted(
                " and ".join(sorted(group)) for group in groups.values() if len(group) > 1
            )
            self.notes.append(
                f"column {quoted(name)} has levels that differ only in case, width or a full "
                f"stop, and they are kept apart: {listed(alike, 2)}."
            )


def _are_few(strays: int, cells: int) -> bool:
    """A short column may have one, too."""
    return strays <= STRAY_SHARE * cells or (strays == 1 and cells >= 5)


def _examples(evidence: Evidence, reading: str, count: int) -> str:
    first = sorted(evidence.strays.get(reading, {}).items(), key=lambda pair: pair[1])
    shown = [f"{quoted(shortened(text, 24))} in row {row + 1:,}" for text, row in first[:3]]
    more = ", ..." if count > len(shown) > 0 else ""
    return counted(count, "other cell") + (f" ({', '.join(shown)}{more})" if shown else "")
