"""What every kind of file is opened into."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Container
from dataclasses import field
from typing import Any, Protocol

import pyarrow as pa

from splitcli.partitions.runtime import Runtime
from splitcli.util.structs import struct


@struct
class Cells:
    """Columns of text, null where empty, or of numbers where nothing else is in them."""

    columns: list[pa.Array]
    left_out: Counter[str] = field(default_factory=Counter)  # rows, by what they were
    # Whether a point or a comma may be taken as the decimal mark without a second look.
    decimal: str | None = "."


class Piece(Protocol):
    """Some whole rows, which any thread or worker can read by itself."""

    @property
    def cells(self) -> float:
        """About how many there are."""

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        """The columns `as_text` must keep their spelling, if the file has any."""

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        """The same rows in pieces of at most about so many cells."""


@struct
class OpenedFile:
    name: str
    names: list[str]  # as written
    pieces: list[Piece]
    notes: list[str]
    about: dict[str, Any]
    decimal: str | None = "."
    decimal_is_evident: bool = True


def column_name(written: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", written.strip().strip("\ufeff\u200b")).replace("\xa0", " ")
