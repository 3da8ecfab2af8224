"""Read a table, and ask what its columns say of a target."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from splitcli.analysis import ranking
from splitcli.api.keywords import BinKeywords, ReadKeywords, RunKeywords, SplitKeywords, runtime_for
from splitcli.dataset.preparing import feature_names, prepare
from splitcli.errors import ReadingNote, SplitError
from splitcli.options import BinOptions, ExplainOptions, ListOptions, ReadOptions, SplitOptions
from splitcli.search.splitter import Splitter
from splitcli.table.table import Table
from splitcli.util.files import PathLike
from splitcli.util.text import quoted

if TYPE_CHECKING:
    from splitcli.analysis.bins import Binning
    from splitcli.analysis.explanation import Explanation
    from splitcli.analysis.inspection import Inspection


def read_table(
    path: PathLike | Sequence[PathLike], **options: Unpack[ReadKeywords]
) -> pd.DataFrame:
    """Read one file, or several with the same columns, as the commands do.

    What the commands would say on standard error is raised as `ReadingNote` warnings.
    """
    from splitcli.reading.inference.frames import pandas_frame
    from splitcli.reading.reader import read_files

    runtime, reading = runtime_for(options, ReadKeywords), ReadOptions.of(options)
    with runtime:
        table = read_files(
            [path] if isinstance(path, str | os.PathLike) else path, reading, runtime
        )
        (frame,) = table.frames.stream(partial(pandas_frame, names=table.names))
    for note in table.notes:
        warnings.warn(note, ReadingNote, stacklevel=2)
    frame.attrs["splitcli"] = table.attrs()
    return frame


def inspect(data: Any, **options: Unpack[RunKeywords]) -> Inspection:
    """Each column's kind, missing and distinct counts, and histogram or commonest levels."""
    from splitcli.analysis import inspection

    with runtime_for(options, RunKeywords):
        return inspection.inspect(Table.of(data))


def rank(
    data: Any,
    target: str,
    *,
    top: int | None = None,
    pairs: bool = False,
    **options: Unpack[SplitKeywords],
) -> ranking.Ranking:
    """Every column's best split, best first; with `pairs`, also those that matter together."""
    runtime, splitting = (
        runtime_for(options, SplitKeywords),
        SplitOptions.of(options, target=target),
    )
    listing = ListOptions(top=top)
    with runtime:
        whole = ranking.rank(Splitter(prepare(Table.of(data), splitting)), splitting, pairs=pairs)
    return whole.top(listing.top)


def bins(
    data: Any, target: str, *, top: int | None = None, **options: Unpack[BinKeywords]
) -> Binning:
    """Every column's best intervals or groups of levels, best column first."""
    from splitcli.analysis.bins import find_bins

    runtime, splitting = runtime_for(options, BinKeywords), SplitOptions.of(options, target=target)
    limits, listing, table = BinOptions.of(options), ListOptions(top=top), Table.of(data)
    with runtime:
        splitter = Splitter(prepare(table, splitting))
        whole = find_bins(splitter, ranking.rank(splitter, splitting), limits)
    return replace(whole, conventions=table.conventions).top(listing.top)


def explain(
    data: Any,
    target: str,
    feature: str,
    *,
    at: Any = None,
    level: Any = None,
    all: bool = False,
    **options: Unpack[SplitKeywords],
) -> Explanation:
    """Work out one column's best split, or the one that `at` or `level` names."""
    from splitcli.analysis import explanation

    runtime, splitting = (
        runtime_for(options, SplitKeywords),
        SplitOptions.of(options, target=target),
    )
    cut = ExplainOptions(at=at, level=level, all=all)
    table = Table.of(data)
    name = table.find(feature)
    taken = [table.find(other) for other in (target, splitting.weight) if other is not None]
    if name in taken:
        raise SplitError(f"{quoted(name)} is the target or the weight. Choose another --feature.")
    # It is significant here only if it would be in the ranking.
    compared = len({name, *feature_names(table, splitting, taken)})
    splitting = replace(splitting, include=[name], exclude=())
    with runtime:
        dataset = replace(prepare(table, splitting), compared=compared)
        return explanation.explain(dataset, splitting, cut)
