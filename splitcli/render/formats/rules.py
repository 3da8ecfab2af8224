"""A tree as one rule for each leaf."""

from collections.abc import Iterator

from splitcli.render.display import Display
from splitcli.render.outcomes import NodeWords
from splitcli.trees.model import TreeModel
from splitcli.util.text import printable


def write(tree: TreeModel, display: Display) -> Iterator[str]:
    words = NodeWords(tree)
    for place, rule in tree.rules().items():
        leaf = tree.nodes[place]
        said = printable(f"{words.prediction(leaf)} ({words.support(leaf)})")
        yield f"{rule} {display.glyph('→', '->')} {said}\n"
