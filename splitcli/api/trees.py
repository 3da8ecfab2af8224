"""Grow, load and use trees."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, Unpack

import pandas as pd

from splitcli.api.keywords import Names, TreeKeywords, runtime_for
from splitcli.dataset.dataset import prepare
from splitcli.errors import SplitError
from splitcli.options import SplitOptions, TreeOptions
from splitcli.table.table import Table
from splitcli.trees.model import TreeModel
from splitcli.util.files import PathLike, write_text


class Tree(TreeModel):
    """A grown or loaded tree, and what can be done with it."""

    def predict(self, data: Any) -> pd.Series:
        """The prediction for each row of a DataFrame."""
        return predict(self, data)["prediction"]

    def tested(self, data: Any) -> Tree:
        """The same tree, with `test` saying how it does on other rows."""
        from splitcli.trees.evaluation import tested

        return tested(self, data)

    def save(self, path: PathLike) -> None:
        from splitcli.trees.storage import model_text

        write_text(path, [model_text(self)])

    def export(
        self,
        format: str,
        path: PathLike | None = None,
        *,
        dialect: str = "standard",
        importance: bool = False,
        ascii: bool = False,
    ) -> str:
        """The text of `tree --format FORMAT`. With `path`, it is also written there."""
        from splitcli.render.display import Display
        from splitcli.render.formats import DIALECTS, FORMATS, formats_of

        _require_one_of("format", format, formats_of("tree"))
        _require_one_of("dialect", dialect, DIALECTS)
        display = Display(ascii=ascii, importance=importance, dialect=dialect)
        text = "".join(FORMATS[format].load()(self, display))
        if path is not None:
            write_text(path, [text])
        return text

    @classmethod
    def of(cls, model: TreeModel) -> Tree:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})


def _require_one_of(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise SplitError(f"a tree has no {name} {value!r}. Choose from {', '.join(choices)}.")


def grow(data: Any, target: str, *, test: Any = None, **options: Unpack[TreeKeywords]) -> Tree:
    """Grow a tree; with `test`, also measure it on those rows."""
    runtime = runtime_for(options, TreeKeywords)
    splitting, shape = SplitOptions.of(options, target=target), TreeOptions.of(options)
    table = Table.of(data)
    with runtime:
        tree = grown_tree(table, splitting, shape)
        return tree if test is None else tree.tested(test)


def grown_tree(
    table: Table, splitting: SplitOptions, shape: TreeOptions, charts: bool | None = None
) -> Tree:
    """`grow`, within a runtime, for a caller that may know whether the tree will be drawn."""
    from splitcli.trees.builder import build_tree

    shape = replace(shape, first=table.find_all(shape.first))
    model = build_tree(prepare(table, splitting), splitting, shape, charts)
    return replace(Tree.of(model), conventions=table.conventions.mending_only(model.kinds))


def load_tree(path: PathLike) -> Tree:
    """Open what `Tree.save` or `--save` wrote."""
    from splitcli.trees.loading import load_model

    return Tree.of(load_model(path))


def predict(
    model: Tree | PathLike, data: Any, *, proba: bool = False, rule: bool = False, keep: Names = ()
) -> pd.DataFrame:
    """A `prediction` column with the index of `data`, and whatever else is asked for."""
    from splitcli.trees.prediction import Extras, prediction_frame

    tree = load_tree(model) if isinstance(model, str | os.PathLike) else model
    return prediction_frame(
        tree, data, Extras(proba, rule, [keep] if isinstance(keep, str) else keep)
    )
