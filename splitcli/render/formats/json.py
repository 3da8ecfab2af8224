"""Any result as JSON."""

import json
from collections.abc import Iterator

from splitcli.render.display import Display
from splitcli.results.base import Result

_MOST_INDENTED_BYTES = 300_000


def write(result: Result, display: Display) -> Iterator[str]:
    """Indented unless it is too long to read, as indenting is many times slower."""
    document = result.to_dict()
    text = json.dumps(document, allow_nan=False)
    text = text if len(text) > _MOST_INDENTED_BYTES else json.dumps(document, indent=2)
    # The same string to a parser, but no command to a CI log.
    yield text.replace("##", "#\\u0023") + "\n"
