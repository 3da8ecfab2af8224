"""Files that users keep: versioned JSON, one record to a line. `loading.py` reads them."""

import json
from typing import Any


def stored_text(document: dict[str, Any], open_depth: int = 2) -> str:
    """JSON whose outer containers have a line per item, so that a change makes a small diff."""

    def write(value: Any, depth: int) -> str:
        items = value.values() if isinstance(value, dict) else value
        nested = isinstance(value, dict | list) and any(isinstance(i, dict | list) for i in items)
        if depth == open_depth or not nested:
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        keys = [f"{write(key, depth)}: " for key in value] if isinstance(value, dict) else []
        pad, (opening, closing) = "  " * depth, "{}" if keys else "[]"
        lines = (
            f"{pad}  {keys[i] if keys else ''}{write(v, depth + 1)}" for i, v in enumerate(items)
        )
        return opening + "\n" + ",\n".join(lines) + "\n" + pad + closing

    return write(document, 0) + "\n"
