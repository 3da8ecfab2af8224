"""Settle each column's kind from the evidence of all its rows, and say what was decided."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions
from splitcli.reading.inference import doubts
from splitcli.reading.inference.dates import (
    FINE_MOMENT,
    FINE_YEARS,
    MOMENT,
    POSIX_CENTURY,
    full_year,
    span_of,
)
from splitcli.reading.inference.evidence import DAY_FIRST, EXAMPLES, MONTH_FIRST, Evidence
from splitcli.reading.inference.merging import merged_cells
from splitcli.reading.inference.untyped import Untyped
from splitcli.table.columns import Kind
from splitcli.table.conventions import Conventions, Mending
from splitcli.util.names import matches
from splitcli.util.structs import struct
from splitcli.util.text import counted, quoted, shortened

# From a decimal mark, two cells of the column that would be one number.
_Merged = Callable[[str], tuple[str, str] | None]


@struct
class Decision:
    kind: Kind
    reading: str = "."
    # Dates.
    century: int = POSIX_CENTURY
    unit: str = MOMENT
    # Text: the markers that are missing, and the spellings that become another.
    emptied: frozenset[str] = frozenset()
    renamed: dict[str, str] = field(default_factory=dict)


@dataclass
class KindInference:
    """`decimal` is the mark that the start of the file suggests."""

    source: str
    decimal: str | None
    decimal_is_evident: bool
    decimal_is_given: bool
    commas_are_usual: bool  # as decimal marks, which they are between semicolons
    forced: dict[str, Kind]  # these hold whatever the cells are
    expected: dict[str, Kind]  # these hold if most cells agree
    earlier: Conventions
    notes: list[str] = field(default_factory=list)
    _orders: dict[str, str] = field(default_factory=dict)

    def proved(self, order: str) -> tuple[str, ...]:
        """The columns whose dates showed this order of day and month."""
        return tuple(sorted(name for name, own in self._orders.items() if own == order))

    def decide_all(
        self, names: list[str], columns: list[Evidence], parts: Partitions[Untyped]
    ) -> list[Decision]:
        self.notes = []
        self._weigh_decimals(columns)
        self.commas_are_usual |= any(evidence.decimal_comma for evidence in columns)
        merged = (partial(merged_cells, parts, at) for at in range(len(columns)))
        return list(map(self._decide, names, columns, merged))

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

    def _decide(self, name: str, evidence: Evidence, merged: _Merged) -> Decision:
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
        if (
            expected is Kind.DATETIME
            and not numbers
            and self._were_missing(name, evidence, DAY_FIRST)
        ):
            return Decision(Kind.EMPTY)
        if forced is Kind.NUMERIC and not numbers:
            raise SplitError(f"column {quoted(name)} holds no numbers. Drop it from --numeric.")
        mark = max(".,", key=lambda mark: (evidence.fitting[mark], mark == self.decimal))
        mark = self.decimal if self.decimal_is_given and self.decimal else mark
        insist = forced is Kind.NUMERIC or (
            expected is Kind.NUMERIC
            and (2 * numbers >= evidence.filled or self._were_missing(name, evidence, mark))
        )
        if not insist and (not numbers or self._is_text(name, evidence, mark, merged)):
            return Decision(Kind.CATEGORICAL)
        return self._numbers(name, evidence, mark)

    def _were_missing(self, name: str, evidence: Evidence, reading: str) -> bool:
        """Whether its strays are all words that the earlier file had among its values."""
        mendings = [self.earlier.mended[own] for own in matches(name, self.earlier.mended)]
        strays = set(evidence.strays.get(reading, ()))
        return not evidence.wordy and strays <= set((*mendings, Mending())[0].emptied)

    def _is_text(self, name: str, evidence: Evidence, mark: str, merged: _Merged) -> bool:
        """Whether a column with some numbers in it is better read as categories."""
        strays = evidence.filled - evidence.fitting[mark]
        if doubts.are_codes(evidence) or not evidence.unbounded:
            return True
        may_list = mark == "," and not (evidence.decimal_comma or self.decimal_is_given)
        may_list &= evidence.fitting[","] > evidence.fitting["."]
        if evidence.has_numbers and (may_list or doubts.may_merge(evidence)):
            return True  # for now: it is read again, and judged by its text
        reason = None
        if not doubts.strays_are_missing(evidence, mark):
            many = evidence.wordy or len(evidence.strays.get(mark, ())) > EXAMPLES
            if 2 * strays >= evidence.filled or (
                many and not doubts.are_few(strays, evidence.filled)
            ):
                return True
            reason = f"for {_examples(evidence, mark, strays)} among its numbers"
        elif not evidence.not_powers:
            reason = "as it holds only codes of the form 3E4"
        elif doubts.may_merge(evidence) and (cells := merged(mark)):
            reason = f"as {' and '.join(quoted(shortened(c)) for c in cells)} would be one number"
        elif may_list:
            reason = self._doubt_list(name, evidence)
        if reason:
            remedy = "count those as missing" if reason.startswith("for") else "read it as numbers"
            self.notes.append(
                f"column {quoted(name)} is read as categories, {reason}. "
                f"To {remedy}, give --numeric {quoted(name)}."
            )
        return bool(reason)

    def _doubt_list(self, name: str, evidence: Evidence) -> str | None:
        """A reason to read its commas as joining answers; or a note, if they only might."""
        cell, share_alone = doubts.listed_answers(evidence)
        if share_alone == 1 and not self.commas_are_usual:
            return f"as {quoted(cell)} looks like a list of answers"
        if share_alone >= 0.5:
            self.notes.append(
                f"column {quoted(name)}: {quoted(cell)} is read as one number. "
                f"If it is a list of answers, give --categorical {quoted(name)}."
            )
        return None

    def _numbers(self, name: str, evidence: Evidence, mark: str) -> Decision:
        fitting = evidence.fitting
        if evidence.bounded and name not in self.expected:
            self.notes.append(
                f"column {quoted(name)} has bounds, like <5 or 90+, and each is read as its "
                f"number. To keep them, give --categorical {quoted(name)}."
            )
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
        if not (
            doubts.are_few(strays, evidence.filled)
            or doubts.strays_are_markers(evidence, order)
            or (
                expected and (strays <= fitting[order] or self._were_missing(name, evidence, order))
            )
        ):
            if 2 * fitting[order] > evidence.filled:
                self.notes.append(
                    f"column {quoted(name)} is read as categories, for "
                    f"{_examples(evidence, order, strays)} among its dates. "
                    "Try --na or --date-format."
                )
            return Decision(Kind.CATEGORICAL)
        if not (evidence.has_year or expected):
            self.notes.append(
                f"column {quoted(name)} is read as categories, as the number after each month "
                "could be a day or a year. If it is a year, give --date-format, such as %b-%y."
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
        century = self._century(name, evidence, expected)
        return Decision(Kind.DATETIME, order, century, self._unit(name, evidence))

    def _century(self, name: str, evidence: Evidence, expected: bool) -> int:
        """The hundred years around the column's own, which leaves room for a later file's."""
        if expected:
            stored = self.earlier.centuries
            century = next((stored[own] for own in matches(name, stored)), POSIX_CENTURY)
        else:
            ends = [year for year in evidence.full_years if 1900 <= year < 2100] or [2000]
            ends = list(span_of(evidence.short_years)) if evidence.short_years else ends
            century = (min(ends) + max(ends)) // 2 - 49
        if years := sorted(full_year(year, century) for year in evidence.short_years):
            span = f"{years[0]} to {years[-1]}" if years[1:] else years[0]
            self.notes.append(f"column {quoted(name)}: two-digit years are read as {span}.")
        return century

    def _unit(self, name: str, evidence: Evidence) -> str:
        if not evidence.nanoseconds:
            return MOMENT
        if all(year in FINE_YEARS for year in evidence.full_years):
            return FINE_MOMENT
        self.notes.append(
            f"column {quoted(name)} is read to the microsecond, as nanoseconds reach only from "
            f"{FINE_YEARS[0]} to {FINE_YEARS[-1]}. To keep them, name the other dates with --na."
        )
        return MOMENT

    def _report_strays(self, name: str, evidence: Evidence, reading: str, noun: str) -> None:
        if strays := evidence.filled - evidence.fitting[reading]:
            self.notes.append(
                f"column {quoted(name)} is read as {noun}, with "
                f"{_examples(evidence, reading, strays)} as missing. "
                + f"To keep them, give --categorical {quoted(name)}."
                * (name not in self.expected)
            )


def _examples(evidence: Evidence, reading: str, count: int) -> str:
    first = sorted(evidence.strays.get(reading, {}).items(), key=lambda pair: pair[1])
    shown = [f"{quoted(shortened(text, 24))} in row {row + 1:,}" for text, row in first[:3]]
    more = ", ..." if count > len(shown) > 0 else ""
    return counted(count, "other cell") + (f" ({', '.join(shown)}{more})" if shown else "")
