"""A tree for Graphviz and Mermaid."""

import re
from collections.abc import Iterator

from splitcli.render.display import Display
from splitcli.render.outcomes import NodeWords
from splitcli.render.phrases import fitted_rule, without_name
from splitcli.trees.model import Node, TreeModel
from splitcli.util.text import printable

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
    by_class = _BY_CLASS[node.group.majority % len(_BY_CLASS)] if words.problem.by_majority else ""
    strength = words.scale.height(words.outcome(node))
    strongest = bytes.fromhex(by_class or _HIGHEST)
    return "#" + bytes(round(255 - (255 - part) * strength) for part in strongest).hex()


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
    yield "flowchart TD\n"
    words = NodeWords(tree)
    for place, node in enumerate(tree.nodes):
        label = "<br/>".join(map(_mermaid, _label(words, node)))
        yield f'  n{place}["{label}"]\n' if node.children else f'  n{place}(["{label}"])\n'
    for parent, child, rule in _edges(tree):
        yield f'  n{parent} -->|"{_mermaid(rule)}"| n{child}\n'
    for place, node in enumerate(tree.nodes):
        yield f"  style n{place} fill:{_fill(words, node)},color:#000\n"


def _dot(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _mermaid(text: str) -> str:
    return re.sub(
        r"[^\w ,.=()+/%-]|%(?=%)|(?<=%)%|(?<![^\W_])_", lambda c: f"#{ord(c[0])};", printable(text)
    )
