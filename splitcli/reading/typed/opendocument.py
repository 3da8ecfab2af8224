"""The merged ranges of an OpenDocument sheet, which calamine does not give."""

import io
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse

from splitcli.reading.typed.merged_cells import Corner

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(book: bytes, sheet: str) -> Iterator[tuple[Corner, Corner]]:
    top, name = 0, None
    with zipfile.ZipFile(io.BytesIO(book)) as archive, archive.open("content.xml") as content:
        for event, element in iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                top, name = 0, element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if name == sheet:
                    yield from _ranges(element, top)
                top += _count(element, "rows-repeated")
                element.clear()


def _ranges(row: Element, top: int) -> Iterator[tuple[Corner, Corner]]:
    left = 0
    for cell in row:
        height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        repeats = _count(cell, "columns-repeated")
        if height * width > 1 and len(cell):
            for at in range(left, left + repeats):
                yield (top, at), (top + height - 1, at + width - 1)
        left += repeats


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
