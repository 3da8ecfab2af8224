"""A tree as a picture."""

from collections.abc import Iterator

from splitcli.render.display import Display
from splitcli.render.pictures.tree import tree_svg
from splitcli.trees.model import TreeModel


def write(tree: TreeModel, display: Display) -> Iterator[str]:
    yield tree_svg(tree) + "\n"
