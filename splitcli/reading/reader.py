"""Read files as one table. Every command comes through here."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Protocol

import numpy as np
import pyarrow as pa

from splitcli.columns import Kind
from splitcli.errors import SplitError
from splitcli.files import PathLike
from splitcli.options import ReadOptions
from splitcli.partitions.base import Partitions
from splitcli.partitions.runtime import Runtime
from splitcli.partitions.threads import stage
from splitcli.reading.delimited import open_delimited
from splitcli.reading.evidence import Evidence, Summary
from splitcli.reading.frames import Typing
from splitcli.reading.kinds import Decision, Judge
from splitcli.reading.pieces import Opened
from splitcli.reading.source import open_source
from splitcli.reading.untyped import Request, Task, read_partition
from splitcli.table import Table
from splitcli.words import counted, find_names, listed, matches, quoted, unique_names

FEWEST_ROWS = 30_000


class Saved(Protocol):
    @property
    def kinds(self) -> dict[str, Kind]: ...
    @property
    def markers(self) -> Sequence[str]: ...
    @property
    def levels(self) -> Collection[str]: ...


@dataclass(frozen=True)
class Expected:
    """What a saved tree or a baseline knows of a file's columns."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    markers: Sequence[str] = ()
    levels: Collection[str] = ()  # which stay levels even if this file uses them as markers
    # Columns to pass through as written. They follow the table's own in each frame.
    verbatim: Sequence[str] = ()
    keep_empty_rows: bool = False

    @classmethod
    def of(cls, saved: Saved) -> Expected:
        return cls(saved.kinds, saved.markers, saved.levels)


def read_files(
    paths: Sequence[PathLike],
    options: ReadOptions,
    runtime: Runtime,
    expected: Expected | None = None,
) -> Table:
    stage("Reading")
    expected = expected or Expected()
    if not paths or list(paths).count("-") > 1:
        raise SplitError("name at least one file, and standard input (-) at most once.")
    files = [_open(path, options, runtime) for path in paths]
    first, names = files[0], unique_names(files[0].names)
    source = first.name + (f" and {counted(len(files) - 1, 'more file')}" if files[1:] else "")
    positions = {name: at for at, name in enumerate(names)}
    forced = _forced(options, positions, source)
    known = {
        found[0]: k
        for n, k in expected.kinds.items()
        if k is not Kind.EMPTY and len(found := matches(n, positions)) == 1
    }
    as_words = [name for name, kind in (known | forced).items() if kind is Kind.CATEGORICAL]
    request = Request(
        frozenset(marker.strip() for marker in (*options.na, *expected.markers)),
        options.date_format,
        frozenset(positions[name] for name in as_words),
        tuple(positions[name] for name in find_names(expected.verbatim, positions, source)),
        expected.keep_empty_rows,
    )
    tasks = _tasks(files, names, runtime)
    while True:
        untyped = tasks.map(partial(read_partition, request))
        summary = untyped.fold(Summary.of, Summary.merge)
        judge = Judge(source, first.decimal, first.decimal_is_evident, bool(options.decimal))
        judge.weigh_decimals(summary.columns)
        decisions = [
            judge.decide(
                name, evidence, forced.get(name), None if name in forced else known.get(name)
            )
            for name, evidence in zip(names, summary.columns, strict=True)
        ]
        # Rarely, a late partition shows that what earlier ones read as numbers was not.
        again = {
            at
            for at, pair in enumerate(zip(summary.columns, decisions, strict=True))
            if _misread(*pair)
        }
        if not again:
            break
        request = replace(request, as_words=request.as_words | again)
    pa.default_memory_pool().release_unused()
    if not summary.rows and not expected.keep_empty_rows:
        raise SplitError(f"{source} has no data rows. If its one line is data, give --no-header.")
    notes = [note for file in files for note in file.notes]
    notes += [f"{source}: left out {counted(n, noun)}." for noun, n in summary.left_out.items()]
    wanted = {*forced, *known}
    kept = _kept(first.names, names, summary, decisions, wanted, notes)
    for at in kept:
        if decisions[at].kind is Kind.CATEGORICAL:
            judge.report_case(names[at], summary.columns[at])
    markers = _markers(summary, decisions) - set(expected.levels)
    typing = Typing({at: decisions[at] for at in kept}, markers, request.na)
    reading = {"files": [{"file": file.name} | file.about for file in files]}
    reading |= {"decimal": judge.decimal or ".", "missing_markers": sorted({*markers, *request.na})}  # type: ignore[dict-item]
    notes += _renamed(first.names, names) + judge.notes
    kinds = {names[at]: decisions[at].kind for at in kept}
    verbatim = [names[at] for at in request.verbatim]
    return Table(list(kinds), untyped.view(typing.frame), source, notes, reading, kinds, verbatim)


def _open(path: PathLike, options: ReadOptions, runtime: Runtime) -> Opened:
    source = open_source(path, runtime)
    container = source.container
    if options.sheet is not None and container != "workbook":
        raise SplitError(f"{source.name} is not a workbook. Drop --sheet.")
    if container == "parquet":
        from splitcli.reading.parquet import open_parquet

        return open_parquet(source)
    if container is None:
        return open_delimited(source, options, runtime)
    from splitcli.reading.workbook import sheet_as_csv

    text, sheet, notes = sheet_as_csv(source, options.sheet)
    opened = open_delimited(text, replace(options, sep=",", encoding="utf-8"), runtime)
    about = {key: opened.about[key] for key in ("header", "lines_above", "lines_below")}
    about = {"format": "workbook", "sheet": sheet} | about
    return replace(opened, notes=notes + opened.notes, about=about)


def _forced(options: ReadOptions, positions: dict[str, int], source: str) -> dict[str, Kind]:
    categorical = find_names(options.categorical, positions, source)
    numeric = find_names(options.numeric, positions, source)
    if both := [name for name in numeric if name in categorical]:
        raise SplitError(f"{quoted(both[0])} is in both --categorical and --numeric. Drop one.")
    return dict.fromkeys(categorical, Kind.CATEGORICAL) | dict.fromkeys(numeric, Kind.NUMERIC)


def _tasks(files: list[Opened], names: list[str], runtime: Runtime) -> Partitions[list[Task]]:
    tasks = []
    for file in files:
        order = None if file.names == files[0].names else _order(file, names, files[0].name)
        tasks += [Task(piece, order) for piece in file.pieces]
    ends = np.cumsum([task.piece.cells for task in tasks])
    home = runtime.home(ends[-1])
    count = int(ends[-1] // home.cells) + 1
    if home.partitions.in_memory:
        # Each partition costs some time per column, so a wide table with few rows stays whole.
        count = min(count, int(ends[-1] / len(names)) // FEWEST_ROWS + 1)
    # An even number keeps two cores equally busy.
    count = min(len(tasks), count + count % 2 * (count > 1))
    cuts = sorted(
        {
            0,
            len(tasks),
            *np.searchsorted(ends, ends[-1] * (np.arange(1, count) / count + 1e-3)).tolist(),
        }
    )
    return home.partitions.spread([tasks[start:stop] for start, stop in pairwise(cuts)])


def _order(file: Opened, names: list[str], first: str) -> list[int]:
    own = {name: at for at, name in enumerate(unique_names(file.names))}
    found = {name: matches(name, own) for name in names}
    order = [own[some[0]] for some in found.values() if len(some) == 1]
    lacking = [quoted(name) for name, some in found.items() if len(some) != 1]
    extra = [quoted(name) for name, at in own.items() if at not in set(order)]
    if lacking or extra:
        difference = f"lacks {listed(lacking)}" if lacking else f"also has {listed(extra)}"
        raise SplitError(f"{file.name} {difference}. Give files with the same columns as {first}.")
    return order


def _misread(evidence: Evidence, decision: Decision) -> bool:
    if decision.kind is Kind.NUMERIC:
        return (
            len(evidence.trusted_decimals) == 1
            and decision.reading not in evidence.trusted_decimals
        )
    return decision.kind is not Kind.EMPTY and evidence.has_numbers


def _markers(summary: Summary, decisions: list[Decision]) -> frozenset[str]:
    """The markers that the file uses for missing numbers and dates."""
    return frozenset(
        marker
        for evidence, decision in zip(summary.columns, decisions, strict=True)
        if decision.kind in (Kind.NUMERIC, Kind.DATETIME)
        for marker in evidence.markers
    )


def _kept(
    written: list[str],
    names: list[str],
    summary: Summary,
    decisions: list[Decision],
    wanted: set[str],
    notes: list[str],
) -> list[int]:
    """Leave out what saving added: an unnamed row index, and unnamed empty columns."""
    has_header = any(written)
    empty = [at for at, d in enumerate(decisions) if d.kind is Kind.EMPTY and not written[at]]
    dropped = {at for at in empty if names[at] not in wanted} if has_header else set()
    if dropped:
        notes.append(f"left out {counted(len(dropped), 'empty column')} without a name.")
    index = summary.columns[0]
    unnamed = has_header and written[0] in ("", "Unnamed: 0") and names[0] not in wanted
    whole = (
        decisions[0].kind is Kind.NUMERIC and not index.fractional and index.filled == summary.rows
    )
    # It starts at 0 or 1, unless rows were filtered out, which leaves gaps.
    counts_rows = index.low <= 1 or (index.low < 1000 and index.high - index.low >= summary.rows)
    if unnamed and whole and index.low >= 0 and counts_rows and 2 * index.high + 2 >= summary.rows:
        dropped.add(0)
        notes.append(
            f"left out the unnamed row index. To keep it, give --numeric {quoted(names[0])}."
        )
    return [at for at in range(len(names)) if at not in dropped]


def _renamed(written: list[str], names: list[str]) -> list[str]:
    repeats = [
        quoted(name) for old, name in zip(written, names, strict=True) if old and old != name
    ]
    return [f"repeated column names are numbered: {listed(repeats, 3)}."] if repeats else []
