"""Keep users' text from meaning anything in the format that carries it."""

import json
import re
from typing import Any

from splitcli.util.text import printable

# What a spreadsheet would run. Numbers and lone signs are safe, and stay as they are.
FORMULA = r"^[\t\r]|^ *[=@+-]."
NOT_FORMULA = r"^ *[-+]?(?:[$€£]?[\d.,]+(?:[eE][-+]?\d+)?%?|inf|-+) *$"
_MARKDOWN = re.compile(r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=\S)")
_PRETTY_JSON_BYTES = 300_000


def markdown(text: str) -> str:
    text = re.sub(r"<(?![= ])", "&lt;", re.sub(r"&(?=\S)", "&amp;", printable(text)))
    return _MARKDOWN.sub(r"\\\g<0>", text)


def csv_cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    text = (
        "'" + value
        if re.match(FORMULA, value, re.DOTALL) and not re.match(NOT_FORMULA, value)
        else value
    )
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,"\r\n]', text) else text


def csv_line(values: Any) -> str:
    return ",".join(map(csv_cell, values)) + "\n"


def dot(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def mermaid(text: str) -> str:
    return re.sub(
        r"[^\w ,.=()+/-]|(?<![^\W_])_", lambda found: f"#{ord(found[0])};", printable(text)
    )


def annotation(text: str, is_property: bool = False) -> str:
    """For a GitHub workflow command."""
    special = "[%:,]" if is_property else "%|#(?=#\\[)"
    lines = (
        re.sub(special, lambda c: f"%{ord(c[0]):02X}", printable(line)) for line in text.split("\n")
    )
    return "%0A".join(lines)


def json_text(document: dict[str, Any]) -> str:
    """Indented unless it is too long to read, as indenting is many times slower."""
    compact = json.dumps(document, allow_nan=False)
    return (compact if len(compact) > _PRETTY_JSON_BYTES else json.dumps(document, indent=2)) + "\n"
