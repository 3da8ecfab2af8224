"""Read files as one table. Every command comes through here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from itertools import compress, count
from typing import TYPE_CHECKING, Protocol, TypeVar

import pyarrow as pa

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.partitions.base import Partitions
from splitcli.partitions.runtime import Runtime
from splitcli.partitions.threads import stage
from splitcli.reading.inference.artefacts import real_columns
from splitcli.reading.inference.evidence import DAY_FIRST, MONTH_FIRST, Evidence, TableEvidence
from splitcli.reading.inference.kinds import Decision, KindInference
from splitcli.reading.inference.levels import LevelInference
from splitcli.reading.inference.markers import SURE_MARKERS
from splitcli.reading.inference.mending import mended_cells, mending_of
from splitcli.reading.inference.untyped import ParseOptions, ReadTask, Untyped, read_partition
from splitcli.reading.opening import open_files
from splitcli.reading.planning import plan
from splitcli.table.columns import Kind
from splitcli.table.conventions import NO_CONVENTIONS, Conventions, Mending
from splitcli.util.files import PathLike
from splitcli.util.names import find_names, matches, unique_names
from splitcli.util.structs import struct
from splitcli.util.text import counted, quoted

if TYPE_CHECKING:
    from splitcli.table.table import Table

Levels = Mapping[str, Collection[str]]
T = TypeVar("T")


class Saved(Protocol):
    @property
    def kinds(self) -> dict[str, Kind]: ...
    @property
    def conventions(self) -> Conventions: ...
    @property
    def levels(self) -> Levels: ...


@struct
class Expected:
    """What a saved tree or a baseline knows of a file's columns."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    conventions: Conventions = NO_CONVENTIONS
    # By column. They keep their spelling, and stay levels even if this file uses them as markers.
    levels: Levels = field(default_factory=dict)
    # Columns to pass through as written. They follow the table's own in each frame.
    verbatim: Sequence[str] = ()
    keep_empty_rows: bool = False
    may_be_empty: bool = False  # a header alone is a table

    @classmethod
    def of(cls, saved: Saved) -> Expected:
        return cls(saved.kinds, saved.conventions, saved.levels)

    @classmethod
    def after(cls, table: Table, levels: Levels | None = None) -> Expected:
        own = {name: set(some.to_pylist()) for name, some in table.levels.items()}
        return cls(table.kinds, table.conventions, {**(levels or {}), **own})


def read_files(
    paths: Sequence[PathLike],
    options: ReadOptions,
    runtime: Runtime,
    expected: Expected | None = None,
) -> Table:
    stage("Reading")
    expected = expected or Expected()
    earlier = expected.conventions
    files = open_files(
        paths, options, runtime, [*expected.kinds, *expected.verbatim], expected.keep_empty_rows
    )
    first, names = files[0], unique_names(files[0].names)
    source = first.name + (f" and {counted(len(files) - 1, 'more file')}" if files[1:] else "")
    positions = {name: at for at, name in enumerate(names)}
    forced, known = _forced(options, positions, source), _known(expected, positions)
    named = set(earlier.missing_markers).difference(earlier.carried_markers)
    parsing = ParseOptions(
        frozenset(marker.strip() for marker in (*options.na, *named)),
        options.date_format or earlier.date_format,
        frozenset(positions[n] for n, kind in (known | forced).items() if kind is Kind.CATEGORICAL),
        tuple(positions[name] for name in find_names(expected.verbatim, positions, source)),
        expected.keep_empty_rows,
    )
    agreed = len({file.decimal for file in files}) == 1
    inference = KindInference(
        source,
        decimal=first.decimal if agreed else None,
        decimal_is_evident=agreed and first.decimal_is_evident,
        decimal_is_given=bool(options.decimal),
        commas_are_usual=first.about.get("separator") == ";",
        forced=forced,
        expected=known,
        earlier=earlier,
    )
    untyped, evidence, decisions = _settle(plan(files, names, runtime), parsing, inference, names)
    if not (evidence.rows or expected.keep_empty_rows or expected.may_be_empty):
        raise SplitError(f"{source} has no data rows. If its one line is data, give --no-header.")
    kept, column_notes = real_columns(first.names, names, evidence, decisions, forced | known)
    markers = _markers(evidence, decisions)
    levels = _level_inference(names, evidence, markers, forced, expected)
    decisions = levels.settled(decisions, untyped)

    # Only now, so that a command can parse while pandas loads.
    from splitcli.reading.inference.frames import FrameBuilder
    from splitcli.table.table import Table

    builder = FrameBuilder({at: decisions[at] for at in kept}, parsing.na)
    mended = {names[at]: mending_of(evidence.columns[at], decisions[at], parsing.na) for at in kept}
    cells = {
        names[at]: mended_cells(
            evidence.columns[at], decisions[at], levels.respelled.get(at, Counter())
        )
        for at in kept
    }
    notes = [note for file in files for note in file.notes]
    notes += [f"{source}: left out {counted(n, noun)}." for noun, n in evidence.left_out.items()]
    return Table(
        [names[at] for at in kept],
        untyped.view(builder.frame),
        source,
        notes + column_notes + inference.notes + levels.notes,
        {
            "files": [{"file": file.name} | file.about for file in files],
            "decimal": inference.decimal or ".",
            "missing_markers": sorted(markers | levels.markers | parsing.na),
        },
        {names[at]: decisions[at].kind for at in kept},
        [names[at] for at in parsing.verbatim],
        Conventions(
            tuple(sorted(levels.markers | parsing.na)),
            day_first=inference.proved(DAY_FIRST),
            month_first=inference.proved(MONTH_FIRST),
            date_format=parsing.date_format,
            mended={name: one for name, one in mended.items() if one != Mending()},
            carried_markers=tuple(sorted(levels.markers - parsing.na)),
            as_written=tuple(names[at] for at in sorted(levels.as_written)),
            folded=tuple(levels.levels),
            centuries={
                names[at]: decisions[at].century
                for at in kept
                if decisions[at].kind is Kind.DATETIME
            },
        ),
        levels=levels.levels,
        mended={name: one for name, one in cells.items() if one.rows},
        rows_read=evidence.rows,
    )


def _level_inference(
    names: list[str],
    evidence: TableEvidence,
    markers: frozenset[str],
    forced: dict[str, Kind],
    expected: Expected,
) -> LevelInference:
    earlier, positions = expected.conventions, {name: at for at, name in enumerate(names)}

    def places(some: Iterable[str]) -> set[int]:
        return {positions[name] for name in _renamed(dict.fromkeys(some), positions)}

    sure = frozenset(marker for marker in markers if marker.casefold() in SURE_MARKERS)
    categorical = [name for name, kind in forced.items() if kind is Kind.CATEGORICAL]
    were_text = [name for name, kind in expected.kinds.items() if kind is Kind.CATEGORICAL]
    return LevelInference(
        names,
        evidence.columns,
        sure.union(earlier.carried_markers),
        known={positions[n]: some for n, some in _renamed(expected.levels, positions).items()},
        as_written=places([*categorical, *earlier.as_written]),
        case_kept=places(set(were_text).difference(earlier.folded)),
    )


def _settle(
    tasks: Partitions[list[ReadTask]],
    parsing: ParseOptions,
    inference: KindInference,
    names: list[str],
) -> tuple[Partitions[Untyped], TableEvidence, list[Decision]]:
    while True:
        untyped = tasks.map(partial(read_partition, parsing))
        evidence = untyped.fold(TableEvidence.of, TableEvidence.merge)
        decisions = inference.decide_all(names, evidence.columns, untyped)
        # Rarely, a late partition shows that what earlier ones read as numbers was not.
        again = set(compress(count(), map(_misread, evidence.columns, decisions)))
        if not again:
            pa.default_memory_pool().release_unused()
            return untyped, evidence, decisions
        parsing = replace(parsing, as_words=parsing.as_words | again)


def _renamed(by_name: Mapping[str, T], positions: dict[str, int]) -> dict[str, T]:
    """By the names that this file gives those columns."""
    found = ((matches(name, positions), value) for name, value in by_name.items())
    return {names[0]: value for names, value in found if len(names) == 1}


def _known(expected: Expected, positions: dict[str, int]) -> dict[str, Kind]:
    kinds = _renamed(expected.kinds, positions)
    return {name: kind for name, kind in kinds.items() if kind is not Kind.EMPTY}


def _forced(options: ReadOptions, positions: dict[str, int], source: str) -> dict[str, Kind]:
    categorical = find_names(options.categorical, positions, source)
    numeric = find_names(options.numeric, positions, source)
    if both := [name for name in numeric if name in categorical]:
        raise SplitError(f"{quoted(both[0])} is in both --categorical and --numeric. Drop one.")
    return dict.fromkeys(categorical, Kind.CATEGORICAL) | dict.fromkeys(numeric, Kind.NUMERIC)


def _misread(column: Evidence, decision: Decision) -> bool:
    if decision.kind is Kind.NUMERIC:
        return len(column.trusted_decimals) == 1 and decision.reading not in column.trusted_decimals
    return decision.kind is not Kind.EMPTY and column.has_numbers


def _markers(evidence: TableEvidence, decisions: list[Decision]) -> frozenset[str]:
    """The markers that the file uses for missing numbers and dates."""
    return frozenset(
        marker
        for column, decision in zip(evidence.columns, decisions, strict=True)
        if decision.kind in (Kind.NUMERIC, Kind.DATETIME)
        for marker in column.markers
    )
