"""Grow, load and use trees."""

from __future__ import annotations

import os
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from splitcli.api.keywords import Names, TreeKeywords, require_one_of, runtime_for
from splitcli.dataset.preparing import prepare
from splitcli.options import SplitOptions, TreeOptions
from splitcli.table.table import Table
from splitcli.trees.model import TreeModel
from splitcli.util.files import PathLike, write_text

if TYPE_CHECKING:
    from splitcli.reading.reader import Expected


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

        require_one_of("format", format, formats_of("tree"))
        require_one_of("dialect", dialect, DIALECTS)
        display = Display(ascii=ascii, importance=importance, dialect=dialect)
        text = "".join(FORMATS[format].load()(self, display))
        if path is not None:
            write_text(path, [text])
        return text

    @classmethod
    def of(cls, model: TreeModel) -> Tree:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})

    @classmethod
    def grown_on(cls, table: Table, model: TreeModel) -> Tree:
        """It remembers how the table was read, so that later files are read alike."""
        return replace(cls.of(model), conventions=table.conventions.mending_only(model.kinds))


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
    return Tree.grown_on(table, build_tree(prepare(table, splitting), splitting, shape, charts))


def expected_in_test(table: Table, tree: TreeModel) -> Expected:
    """How to read a file of held-out rows, for a tree that was grown on `table`."""
    from splitcli.reading.reader import Expected
    from splitcli.trees.predictor import needed_verbatim

    return replace(Expected.after(table, tree.levels), verbatim=needed_verbatim(tree))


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
