"""Settle the levels of text columns: which markers are missing, and which spellings are one."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.base import Partitions, added
from splitcli.reading.inference.evidence import Evidence
from splitcli.reading.inference.kinds import Decision
from splitcli.reading.inference.untyped import Untyped, Words
from splitcli.table.columns import Kind
from splitcli.table.spelling import by_folded
from splitcli.util.structs import struct
from splitcli.util.text import listed, quoted, shortened


@struct
class LevelInference:
    """Columns are known by position."""

    names: list[str]
    columns: list[Evidence]
    markers: frozenset[str]  # missing among numbers, and so in text
    known: Mapping[int, Collection[str]]  # the levels of a saved tree or an earlier table
    as_written: Collection[int]
    case_kept: Collection[int]
    notes: list[str] = field(default_factory=list)
    levels: dict[str, pa.Array] = field(default_factory=dict)  # of the columns that were folded

    # The rows of each spelling that became another.
    respelled: dict[int, Counter[str]] = field(default_factory=dict)

    def settled(self, decisions: list[Decision], parts: Partitions[Untyped]) -> list[Decision]:
        text = [at for at, one in enumerate(decisions) if one.kind is Kind.CATEGORICAL]
        text = [at for at in text if at not in self.as_written]
        emptied = {at: self._emptied(at) for at in text}
        self._report_emptied(emptied)
        levels = {
            at: _without(distinct, emptied[at] | self.columns[at].emptied)
            for at in text
            if at not in self.case_kept and (distinct := self.columns[at].distinct) is not None
        }
        groups = {at: some for at in levels if (some := self._variants(at, levels[at]))}
        rows = parts.fold(partial(_rows_of, groups), added) if groups else Counter()
        decisions = list(decisions)
        for at in text:
            renamed = self._renamed(at, groups.get(at, []), rows)
            decisions[at] = replace(decisions[at], emptied=emptied[at], renamed=renamed)
            self.respelled[at] = Counter({level: rows[at, level] for level in renamed})
            if at in levels:
                self.levels[self.names[at]] = _without(levels[at], renamed)
                self._report_spellings(self.names[at], renamed)
        return decisions

    def _emptied(self, at: int) -> frozenset[str]:
        return (self.markers & self.columns[at].markers).difference(self.known.get(at, ()))

    def _variants(self, at: int, levels: pa.Array) -> list[list[str]]:
        """The groups of spellings, in this file or known before, that differ only in case."""
        if known := self.known.get(at):
            levels = pc.unique(pa.concat_arrays([levels, pa.array(list(known), levels.type)]))
        alike = _alike(levels, pc.utf8_upper(levels))
        groups = by_folded(level for group in alike for level in group)
        return [group for group in groups.values() if group[1:]]

    def _renamed(
        self, at: int, groups: list[list[str]], rows: Counter[tuple[int, str]]
    ) -> dict[str, str]:
        """A known spelling names its group, or else the commonest. Known ones stay apart."""
        renamed: dict[str, str] = {}
        known = self.known.get(at, ())
        for group in groups:
            names = [level for level in group if level in known]
            if len(names) < 2:
                name = max(names or group, key=lambda level: (rows[at, level], level.istitle()))
                renamed |= {level: name for level in group if level != name}
        return renamed

    def _report_emptied(self, emptied: dict[int, frozenset[str]]) -> None:
        for marker in sorted(self.markers):
            if names := [quoted(self.names[at]) for at in emptied if marker in emptied[at]]:
                self.notes.append(
                    f"{quoted(marker)} is missing among numbers or dates, and so also in "
                    f"{listed(names, 3)}. To keep it as a level, give --categorical {names[0]}."
                )

    def _report_spellings(self, name: str, renamed: dict[str, str]) -> None:
        if pairs := [f"{_shown(old)} as {_shown(new)}" for old, new in sorted(renamed.items())]:
            self.notes.append(
                f"column {quoted(name)}: read {listed(pairs, 2)}. "
                f"To keep them apart, give --categorical {quoted(name)}."
            )
        levels = self.levels[name]
        loose = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(levels, "NFKC")), ".")
        groups = (sorted(map(_shown, group)) for group in _alike(levels, loose))
        if alike := sorted(map(" and ".join, groups)):
            self.notes.append(
                f"column {quoted(name)} has levels that differ only in case, width or a full "
                f"stop, and they are kept apart: {listed(alike, 2)}."
            )


def _shown(level: str) -> str:
    return quoted(shortened(level, 30))


def _without(levels: pa.Array, some: Collection[str]) -> pa.Array:
    return levels.filter(pc.invert(pc.is_in(levels, pa.array(list(some))))) if some else levels


def _alike(levels: pa.Array, keys: pa.Array) -> list[list[str]]:
    """The groups of levels that share a key."""
    codes = keys.dictionary_encode().indices.to_numpy()
    shared = np.flatnonzero(np.bincount(codes)[codes] > 1)
    groups: dict[int, list[str]] = {}
    for at in shared.tolist():
        groups.setdefault(codes[at], []).append(levels[at].as_py())
    return list(groups.values())


def _rows_of(groups: dict[int, list[list[str]]], part: Untyped) -> Counter[tuple[int, str]]:
    rows: Counter[tuple[int, str]] = Counter()
    for at, some in groups.items():
        if isinstance(column := part.columns[at], Words):
            wanted = pc.is_in(column.texts, pa.array([level for group in some for level in group]))
            places, counts = pc.indices_nonzero(wanted).to_pylist(), column.counts()
            for place in places:
                rows[at, column.texts[place].as_py()] += int(counts[place])
    return rows
