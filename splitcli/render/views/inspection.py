"""How a table was read."""

from typing import Any

from rich.cells import cell_len

from splitcli.analysis.inspection import Inspection, Profile
from splitcli.render.blocks import Block, Field, Grid, Paragraph, Together, figures, footnotes
from splitcli.render.display import Display
from splitcli.render.plot import columns
from splitcli.util.text import counted, listed, quoted, shortened

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
MOST_COLUMNS = 1000  # More than a ranking shows, as these are in no order of interest.


def inspection_blocks(inspection: Inspection, display: Display) -> list[Block]:
    count, unlisted = display.first_rows(len(inspection.columns), "--format markdown", MOST_COLUMNS)
    profiles = inspection.columns[:count]
    fields = [
        Field("column", [profile.name for profile in profiles], style="bold"),
        Field("kind", [profile.kind.value for profile in profiles]),
        figures("missing", [f"{profile.missing:,}" for profile in profiles]),
        figures("distinct", [f"{profile.distinct:,}" for profile in profiles]),
    ]
    room = display.room_beside(fields, 28)
    fields.append(Field("values", [_values(profile, room, display) for profile in profiles]))
    about = reading_paragraphs(inspection.reading, inspection.rows, len(inspection.columns))
    return [Together(about), Grid(fields), *footnotes(unlisted)]


def reading_paragraphs(reading: dict[str, Any], rows: int, width: int) -> list[Paragraph]:
    """One for each layout of file, and then one for the table."""
    alike: dict[str, list[str]] = {}
    for file in reading.get("files", ()):
        alike.setdefault(_how(file), []).append(file["file"])
    about = [Paragraph(f": {how}.", lead=listed(files, 2)) for how, files in alike.items()]
    size = f"{counted(rows, 'row')}, {counted(width, 'column')}."
    if reading.get("decimal") == ",":
        size += " Decimal commas."
    if markers := reading.get("missing_markers"):
        size += f" Missing is written as {', '.join(map(quoted, markers))}."
    return [*about, Paragraph(size)]


def _how(file: dict[str, Any]) -> str:
    if name := {"parquet": "Parquet", "jsonl": "JSON Lines"}.get(file["format"]):
        return name
    if file["format"] == "workbook":
        parts = [f"sheet {quoted(file['sheet'])}"]
    else:
        parts = [
            file["encoding"],
            f"separated by {_SEPARATORS.get(file['separator']) or quoted(file['separator'])}",
        ]
    parts.append("with a header" if file["header"] else "no header")
    sides = [
        f"{counted(file[f'lines_{s}'], 'line')} {s}"
        for s in ("above", "below")
        if file[f"lines_{s}"]
    ]
    return ", ".join(parts + [" and ".join(sides) + " left out"] * bool(sides))


def _values(profile: Profile, width: int, display: Display) -> str:
    if profile.histogram:
        (bars,) = columns(
            [count / max(profile.histogram) for count in profile.histogram], 1, display
        )
        low, high = (
            f"{end:.7g}" if isinstance(end, float) else str(end)
            for end in (profile.low, profile.high)
        )
        return f"{bars.replace(' ', display.glyph('·', '_'))} {low} to {high}"
    levels = [
        f"{shortened(level, max(width - len(f' ({rows:,}), ...'), 18))} ({rows:,})"
        for level, rows in profile.top
    ]
    while (
        len(levels) > 1
        and cell_len(", ".join(levels)) + 5 * (len(levels) < profile.distinct) > width
    ):
        levels.pop()
    return ", ".join(levels + ["..."] * (0 < len(levels) < profile.distinct))
