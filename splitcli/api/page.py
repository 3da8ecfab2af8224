"""A finished report."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from splitcli.api.keywords import require_one_of
from splitcli.api.trees import Tree
from splitcli.overview.model import Overview
from splitcli.table.table import Table
from splitcli.util.files import PathLike, write_text


class Page(Overview):
    """A report, and what can be done with it."""

    tree: Tree

    def tested(self, data: Any) -> Page:
        """The same report, saying how the tree does on other rows."""
        table = Table.of(data)
        tree = self.tree.tested(table)
        notes = tuple(dict.fromkeys((*self.notes, *table.notes, *tree.notes)))
        recipe = replace(self.recipe, options={"test": "test", **self.recipe.options})
        return replace(self, tree=tree, notes=notes, recipe=recipe)

    def to_html(self, dialect: str = "standard") -> str:
        """The whole page. `dialect` is that of its SQL."""
        from splitcli.render.formats import DIALECTS
        from splitcli.render.html.writer import page

        require_one_of("dialect", dialect, DIALECTS)
        return page(self, dialect)

    def save(self, path: PathLike, dialect: str = "standard") -> None:
        write_text(path, [self.to_html(dialect)])
