"""Blocks as GitHub's Markdown, with every row."""

import re
from collections.abc import Iterator
from dataclasses import replace

from splitcli.render.blocks import Block, Drawing, Grid, Paragraph, Together, plain
from splitcli.render.display import Display
from splitcli.render.views import VIEWS, blocks_of
from splitcli.results.base import Result
from splitcli.util.text import printable

_VIEWS = VIEWS | {
    "Binning": "bins:page_blocks",
    "Comparison": "ranking:page_blocks",
    "Drift": "report:drift_page",
    "Report": "report:report_table",
    "TreeModel": "tree:leaf_blocks",
}
_SPECIAL = re.compile(r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=\S)")


def write(result: Result, display: Display) -> Iterator[str]:
    yield _markdown(Together(blocks_of(result, replace(display, every_row=True), _VIEWS))) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Paragraph():
            return (block.lead and f"**{_escaped(block.lead)}**") + _escaped(block.text)
        case Drawing():
            return "\n".join("    " + printable(plain(line)).rstrip() for line in block.lines)
        case Grid():
            fields = [field for field in block.fields if field.title.strip()]
            columns = ([_escaped(plain(c)) for c in (f.title.strip(), *f.cells)] for f in fields)
            head, *body = ("| " + " | ".join(row) + " |" for row in zip(*columns, strict=True))
            rule = "|" + "|".join("---:" if field.right else "---" for field in fields) + "|"
            for row, text in reversed(block.dividers):
                body.insert(row, f"| | *{text}* |" + " |" * (len(fields) - 2))
            return "\n".join([head, rule, *body])
        case Together():
            return "\n\n".join(map(_markdown, block.blocks))
    raise TypeError(f"Markdown has no {type(block).__name__}")


def _escaped(text: str) -> str:
    text = re.sub(r"<(?![= ])", "&lt;", re.sub(r"&(?=\S)", "&amp;", printable(text)))
    return _SPECIAL.sub(r"\\\g<0>", text)
