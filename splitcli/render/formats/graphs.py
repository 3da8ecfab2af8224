"""A tree for Graphviz and Mermaid."""

import re
from collections.abc import Iterator

from splitcli.render.display import Display
from splitcli.render.phrases import fitted_rule, without_name
from splitcli.render.views.tree import prediction_text, support_text
from splitcli.trees.model import Node, TreeModel
from splitcli.util.text import printable

_FILLS = ["#cfe8ff", "#ffe0bd", "#d4f0c9", "#f6d0e4", "#e3daf7", "#fff3b0", "#c9efee", "#ecd9cc"]


def _label(tree: TreeModel, node: Node) -> tuple[str, str]:
    title = prediction_text(tree, node) if node.feature is None else node.feature
    return title, support_text(tree, node)


def _edges(tree: TreeModel) -> Iterator[tuple[int, int, str]]:
    for place, node in enumerate(tree.nodes):
        for child in node.children:
            if rule := tree.nodes[child].rule:
                name = rule.text().removesuffix(without_name(rule))
                yield place, child, fitted_rule(rule, len(name) + 32).removeprefix(name)


def write_dot(tree: TreeModel, display: Display) -> Iterator[str]:
    yield "digraph tree {\n"
    yield f'  graph [label="{_dot(tree.problem.target)}", labelloc=t, fontname=Helvetica];\n'
    yield '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];\n'
    yield "  edge [fontname=Helvetica, fontsize=11];\n"
    for place, node in enumerate(tree.nodes):
        label = "\\n".join(map(_dot, _label(tree, node)))
        fill = _FILLS[node.group.majority % len(_FILLS) if tree.problem.classes else 0]
        colour = "" if node.children else f', fillcolor="{fill}"'
        yield f'  n{place} [label="{label}"{colour}];\n'
    for parent, child, rule in _edges(tree):
        yield f'  n{parent} -> n{child} [label=" {_dot(rule)} "];\n'
    yield "}\n"


def write_mermaid(tree: TreeModel, display: Display) -> Iterator[str]:
    yield "flowchart TD\n"
    for place, node in enumerate(tree.nodes):
        label = "<br/>".join(map(_mermaid, _label(tree, node)))
        yield f'  n{place}["{label}"]\n' if node.children else f'  n{place}(["{label}"])\n'
    for parent, child, rule in _edges(tree):
        yield f'  n{parent} -->|"{_mermaid(rule)}"| n{child}\n'


def _dot(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _mermaid(text: str) -> str:
    return re.sub(r"[^\w ,.=()+/-]|(?<![^\W_])_", lambda c: f"#{ord(c[0])};", printable(text))
