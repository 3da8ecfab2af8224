"""A tree for Graphviz and Mermaid."""

import re
from collections.abc import Iterator
from itertools import groupby

from splitcli.render.display import Display
from splitcli.render.outcomes import NodeWords
from splitcli.render.phrases import fitted_rule, without_name
from splitcli.render.pictures.palette import PAPER, mixed
from splitcli.trees.model import Node, TreeModel
from splitcli.util.text import printable

# Mermaid refuses more than 500 edges or 50,000 characters, and no diagram may raise those limits.
MERMAID_EDGES, MERMAID_CHARACTERS = 500, 49_000
# Red, green and blue at their strongest. Black text must still be readable on them.
_HIGHEST = "f58a4b"
_BY_CLASS = ["7fbfff", "ffb766", "92d67c", "ee92c1", "b9a3ee", "f5dc55", "74d6d3", "d1a385"]


def _label(words: NodeWords, node: Node) -> tuple[str, str]:
    if node.feature is not None:
        return node.feature, words.contents(node)
    name = "predicts" if words.problem.classes or words.tree.shrunk else "mean"
    return f"{name} {words.prediction(node)}", words.support(node)


def _fill(words: NodeWords, node: Node) -> str:
    """The higher its rate or mean, the further from white."""
    strongest = _HIGHEST
    if words.problem.by_majority:
        strongest = _BY_CLASS[words.problem.shown_class(node.group) % len(_BY_CLASS)]
    return mixed(PAPER, f"#{strongest}", words.scale.height(words.outcome(node)))


def _edges(tree: TreeModel) -> Iterator[tuple[int, int, str]]:
    for place, node in enumerate(tree.nodes):
        for child in node.children:
            if rule := tree.nodes[child].rule:
                name = rule.text().removesuffix(without_name(rule))
                yield place, child, fitted_rule(rule, len(name) + 32).removeprefix(name)


def write_dot(tree: TreeModel, display: Display) -> Iterator[str]:
    yield "digraph tree {\n"
    yield f'  graph [label="{_dot(tree.problem.target)}", labelloc=t, fontname=Helvetica];\n'
    yield '  node [shape=box, style="rounded,filled", fontname=Helvetica];\n'
    yield "  edge [fontname=Helvetica, fontsize=11];\n"
    words = NodeWords(tree)
    for place, node in enumerate(tree.nodes):
        label = "\\n".join(map(_dot, _label(words, node)))
        yield f'  n{place} [label="{label}", fillcolor="{_fill(words, node)}"];\n'
    for parent, child, rule in _edges(tree):
        yield f'  n{parent} -> n{child} [label=" {_dot(rule)} "];\n'
    yield "}\n"


def write_mermaid(tree: TreeModel, display: Display) -> Iterator[str]:
    """From the root down, as much as Mermaid will draw. A node that is cut short says so."""
    words, below = NodeWords(tree), tree.leaves_below

    def lines(place: int, is_open: bool) -> str:
        node = tree.nodes[place]
        label = [*_label(words, node)]
        label += [f"{below[place]:,} leaves not drawn"] if node.children and not is_open else []
        text = "<br/>".join(map(_mermaid, label))
        shape = f'["{text}"]' if node.children else f'(["{text}"])'
        return f"  n{place}{shape}\n  style n{place} fill:{_fill(words, node)},color:#000\n"

    drawn, edges = {0: lines(0, False)}, list[str]()
    size = len(drawn[0])
    for place, group in groupby(_edges(tree), lambda edge: edge[0]):
        if place in drawn:
            own = [f'  n{place} -->|"{_mermaid(rule)}"| n{child}\n' for _, child, rule in group]
            children = {child: lines(child, False) for child in tree.nodes[place].children}
            size += sum(map(len, (*own, *children.values())))
            if size > MERMAID_CHARACTERS or len(edges) + len(own) > MERMAID_EDGES:
                break
            drawn |= {place: lines(place, True)} | children
            edges += own
    yield from ("flowchart TD\n", *drawn.values(), *edges)


def _dot(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _mermaid(text: str) -> str:
    return re.sub(
        r"[^\w ,.=()+/%-]|%(?=%)|(?<=%)%|(?<![^\W_])_", lambda c: f"#{ord(c[0])};", printable(text)
    )
