"""What a table's columns hold, going by a few records. Its first and last are compared with it."""

import re
from collections import Counter

from splitcli.reading.csv.dialect import Record
from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.inference.numbers import is_figure, rough_number

SAMPLED_COLUMNS = 120
SAMPLED_ROWS = 60

_YEAR = re.compile(r"(?:19|20)\d\d")


def is_word(cell: str) -> bool:
    return bool(cell) and cell not in MARKERS and not is_figure(cell)


class Body:
    def __init__(self, records: list[Record]) -> None:
        self.records = records[-SAMPLED_ROWS:]
        self.widest = max((len(record.cells) for record in self.records), default=0)
        self.cells = [
            Counter(record.cells[at] for record in self.records if at < len(record.cells))
            for at in range(min(self.widest, SAMPLED_COLUMNS))
        ]
        self.typed = [_mostly_figures(cells) for cells in self.cells]

    def _columns(self, record: Record, typed: bool) -> list[tuple[str, Counter[str]]]:
        """The record's filled cells in the columns of figures, or in the others."""
        columns = zip(record.cells, self.cells, self.typed, strict=False)
        return [(cell, cells) for cell, cells, kind in columns if cell and kind == typed]

    def words_over_figures(self, record: Record) -> tuple[int, int]:
        """In the columns of figures: how many of the record's cells are words, and how many not."""
        words = [is_word(cell) for cell, _ in self._columns(record, typed=True)]
        return sum(words), len(words) - sum(words)

    def recurring(self, record: Record) -> tuple[int, int]:
        """In the text columns: how many of its cells occur in other rows, and how many not."""
        own = record in self.records
        seen = [cells[cell] > own for cell, cells in self._columns(record, typed=False)]
        return sum(seen), len(seen) - sum(seen)

    def is_heading(self, record: Record) -> bool:
        words, figures = self.words_over_figures(record)
        old, new = self.recurring(record)
        if words:
            return words >= figures or (not old and (new > 0 or self._figures_are_names(record)))
        if figures:
            return not old and self._figures_are_names(record)
        return not (old > 4 * new and old > 2)

    def _figures_are_names(self, record: Record) -> bool:
        """Years or dates over other figures, or the columns' own numbers."""
        if len(record.cells) > 2 and record.cells == list(map(str, range(len(record.cells)))):
            return True
        pairs = [pair for pair in self._columns(record, typed=True) if is_figure(pair[0])]
        unlike_column = [
            _is_period(c) and 2 * sum(map(_is_period, own)) < len(own) for c, own in pairs
        ]
        return len({cell for cell, _ in pairs}) == len(pairs) > 0 and all(unlike_column)


def _is_period(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell)) or (
        is_figure(cell) and rough_number(cell.lstrip("<>")) is None
    )


def _mostly_figures(cells: Counter[str]) -> bool:
    votes = [is_figure(cell) for cell in cells if cell and cell not in MARKERS]
    return 3 * sum(votes) >= 2 * len(votes) > 0
