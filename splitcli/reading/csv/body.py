"""What a table's columns hold, going by a few records. Its first and last are compared with it."""

import re
from collections import Counter
from itertools import pairwise

from splitcli.reading.csv.records import Record, usual_width
from splitcli.reading.inference.markers import MARKERS, SURE_MARKERS
from splitcli.reading.inference.numbers import is_figure

SAMPLED_COLUMNS = 120
SAMPLED_ROWS = 60

_DATE = re.compile(r"\d+([-./ ])\w+\1\d++.*|\d{4}[-/]\d\d|\d\d?:\d\d.*|[A-Z].*\d")
_PERIOD = re.compile(rf"(?:19|20)\d\d|{_DATE.pattern}")


def is_word(cell: str) -> bool:
    return bool(cell) and cell not in MARKERS and not is_figure(cell)


class Body:
    def __init__(self, records: list[Record]) -> None:
        self.records = records[-SAMPLED_ROWS:]
        self.width = usual_width(self.records)[0]
        self.widest = max((len(record.cells) for record in self.records), default=0)
        self.cells = [
            Counter([record.cells[at] for record in self.records if at < len(record.cells)])
            for at in range(min(self.widest, SAMPLED_COLUMNS))
        ]
        self.typed = [_mostly_figures(cells) for cells in self.cells]
        self.used = [at for at, cells in enumerate(self.cells[: self.width]) if any(cells)]
        self.spaced = 2 * sum(record.spaced for record in self.records) > len(self.records)

    def _columns(self, record: Record, typed: bool) -> list[tuple[str, Counter[str]]]:
        """The record's filled cells in the columns of figures, or in the others."""
        columns = zip(record.cells, self.cells, self.typed, strict=False)
        return [(cell, cells) for cell, cells, kind in columns if cell and kind == typed]

    def over_figures(self, record: Record) -> tuple[int, int]:
        """In the columns of figures: how many of the record's cells could be names, and how many
        not. A column may be called "missing", but hardly "NA"."""
        names = [
            is_word(cell)
            or (cell.isalpha() and cell.casefold() not in SURE_MARKERS and not own[cell])
            for cell, own in self._columns(record, typed=True)
        ]
        return sum(names), len(names) - sum(names)

    def recurring(self, record: Record) -> tuple[int, int]:
        """In the text columns: how many of its cells occur in other rows, and how many not."""
        own = sum(record.cells == other.cells for other in self.records)
        seen = [cells[cell] > own for cell, cells in self._columns(record, typed=False)]
        return sum(seen), len(seen) - sum(seen)

    def could_hold(self, record: Record) -> bool:
        """It has no word over figures, and no date over bare numbers."""
        return not any(
            is_word(cell) or (_DATE.fullmatch(cell) and not any(map(_DATE.fullmatch, own)))
            for cell, own in self._columns(record, typed=True)
        )

    def is_prose(self, record: Record) -> bool:
        """A sentence that has commas, or a label with a colon and its value."""
        is_label = record.first.endswith(":") and record.filled <= 2
        return (record.spaced and not self.spaced) or (
            is_label and not record.cells[-1].endswith(":")
        )

    def is_heading(self, record: Record) -> bool:
        """Whether a first line is the header: it is, unless it looks like the rows below it."""
        words, figures = self.over_figures(record)
        old, new = self.recurring(record)
        if words and (words >= figures or (new and not old)):
            return True
        if figures or (record.reach == 1 and sum(self.typed) > 1):
            return not old and self._figures_are_names(record)
        return not (old > 4 * new and old > 2)

    def is_unlike_rows(self, record: Record) -> bool:
        """The proof that a later line holds names: new words, and names over all the figures."""
        words, figures = self.over_figures(record)
        named = self._figures_are_names(record) if figures else words > 0
        return named and not self.recurring(record)[0]

    def could_be_names(self, record: Record) -> bool:
        """New words, over all the figures or after a blank first cell. Where all is text, it takes
        a gap that the other rows do not have."""
        if record.filled < 2 or any(map(is_figure, record.cells[:SAMPLED_COLUMNS])):
            return False
        covered = self.over_figures(record)[0] == sum(self.typed[: len(record.cells)])
        stands_out = any(self.typed) or (
            record.gap_above is not None and any(row.gap_above is None for row in self.records)
        )
        return stands_out and (covered or not record.cells[0]) and not self.recurring(record)[0]

    def could_be_odd_row(self, record: Record) -> bool:
        """Words over figures prove little if other rows have them too, or if there is just one,
        beside a label where every row has its own: `Ann,absent`."""
        own = sum(record.cells == other.cells for other in self.records)
        return any(cells[cell] > own for cell, cells in self._columns(record, typed=True)) or (
            record.filled == 2
            and any(cells.total() == len(cells) for _, cells in self._columns(record, typed=False))
        )

    def _figures_are_names(self, record: Record) -> bool:
        """Years or dates over other figures, or numbers that count up as no row's do."""
        pairs = [pair for pair in self._columns(record, typed=True) if is_figure(pair[0])]
        if step := _step(record):
            return all(_step(row) != step for row in self.records if row.cells != record.cells)
        return len({cell for cell, _ in pairs}) == len(pairs) > 0 and all(
            _PERIOD.fullmatch(cell) and 2 * sum(bool(_PERIOD.fullmatch(c)) for c in own) < len(own)
            for cell, own in pairs
        )


def _step(record: Record) -> int:
    """By how much its numbers count up, or 0. Two numbers do only as successive years."""
    cells = [cell for cell in record.cells[:SAMPLED_COLUMNS] if is_figure(cell)]
    if not all(cell.isdecimal() and len(cell) < 7 for cell in cells):
        return 0
    steps = {int(other) - int(one) for one, other in pairwise(cells)}
    is_pair = steps in ({1}, {-1}) and _PERIOD.fullmatch(cells[0])
    return steps.pop() if len(steps) == 1 and (len(cells) > 2 or is_pair) else 0


def _mostly_figures(cells: Counter[str]) -> bool:
    votes = [is_figure(cell) for cell in cells if cell and cell not in MARKERS]
    return 3 * sum(votes) >= 2 * len(votes) > 0
