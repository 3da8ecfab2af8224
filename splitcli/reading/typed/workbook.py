"""A workbook's sheet as CSV text, so that one set of rules finds the table in both."""

import csv
import io
import re
from datetime import timedelta
from typing import Any
from xml.etree.ElementTree import ParseError

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.reading.source import Source
from splitcli.reading.typed.merged_cells import unmerge
from splitcli.reading.typed.opendocument import merged_ranges
from splitcli.util.names import find_name
from splitcli.util.text import listed, quoted


def sheet_as_csv(source: Source, options: ReadOptions) -> tuple[Source, str, list[str]]:
    """The text, the sheet's name, and notes."""
    try:
        import python_calamine
    except ImportError as error:
        raise SplitError(
            f"{source.name} looks like a workbook, which needs the excel extra. "
            "From splitcli's source folder: pip install '.[excel]'"
        ) from error
    wanted, decimal, content = options.sheet, options.decimal or ".", source.read(0, source.size)
    try:
        book = python_calamine.load_workbook(io.BytesIO(content))
        names = book.sheet_names
        visible = python_calamine.SheetVisibleEnum.Visible
        hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != visible}
        if wanted is not None:
            numbered = wanted not in names and wanted.isdecimal() and 0 < int(wanted) <= len(names)
            names = [
                names[int(wanted) - 1]
                if numbered
                else find_name(wanted, names, source.name, "sheet")
            ]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        # A cover sheet has a few lines of text; the first real table has rows and columns.
        tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
        name = min(tables or names, key=hidden.__contains__)
        rows = sheets[name].to_python(skip_empty_area=False)
        try:
            corners = book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
        except python_calamine.MergedCellsNotSupported:
            corners = list(merged_ranges(content, name))
    except (python_calamine.CalamineError, ParseError) as error:
        raise SplitError(
            f"cannot read {source.name} as a workbook: {error}. If it is a zip archive, unpack it."
        ) from error
    header = unmerge(rows, corners, options.skip, options.header is not False)
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value, decimal) for value in row] for row in rows)
    data = text.getvalue().encode()
    notes = []
    if others := listed([quoted(other) for other in names if other != name]):
        notes.append(f"{source.name}: read the sheet {quoted(name)}. For {others}, give --sheet.")
    if len(header) > 1:
        notes.append(f"{source.name}: read rows {header.start + 1} to {header.stop} as one header.")
    return Source(source.name, len(data), data), name, notes


def _cell(value: Any, decimal: str) -> Any:
    """A workbook stores every number as a float. A duration is its seconds, as in Parquet."""
    if type(value) is timedelta:
        value = value.total_seconds()
    if type(value) is not float:
        return value
    if value.is_integer() and abs(value) < 1e18:
        return int(value)
    # With three decimals it could be taken for thousands.
    return re.sub(r"\.\d{3}$", r"\g<0>0", repr(value)).replace(".", decimal)
