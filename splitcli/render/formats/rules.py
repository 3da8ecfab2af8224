"""A tree as one rule for each leaf."""

from collections.abc import Iterator

from splitcli.render.display import Display
from splitcli.render.views.tree import prediction_text, support_text
from splitcli.trees.model import TreeModel
from splitcli.util.text import printable


def write(tree: TreeModel, display: Display) -> Iterator[str]:
    for place, rule in tree.rules().items():
        leaf = tree.nodes[place]
        said = printable(prediction_text(tree, leaf))
        yield f"{rule} {display.glyph('→', '->')} {said} ({support_text(tree, leaf)})\n"
