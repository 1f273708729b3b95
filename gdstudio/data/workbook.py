"""The rows of a spreadsheet, as the text that a CSV file would hold."""

import io
import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from gdstudio.data.cells import is_value
from gdstudio.data.table import Ambiguous, Mark, Reading, Row, quoted
from gdstudio.errors import InputError
from gdstudio.notation import exact, listed

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .xlsb and .ods; the older .xls
_ODS_DURATION = re.compile(
    r"^PT(\d+)H(\d\d)M([\d.]+)S$"
)  # calamine leaves those over a day as text


def open_sheet(
    data: bytes, name: str, reading: Reading
) -> tuple[Iterator[Row], int, str, tuple[str, ...]]:
    """The rows of the sheet to read, their count, its name, and the names of all the sheets."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = tuple(book.sheet_names)
        if reading.sheet is None:
            visible = calamine.SheetVisibleEnum.Visible
            wanted = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        else:
            wanted = [t for t in titles if t.strip().lower() == reading.sheet.strip().lower()][:1]
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in wanted]
    except (calamine.CalamineError, OSError) as error:  # a cut-off .xlsb gives the latter
        raise InputError(
            f"Cannot read {name} as a workbook: it is damaged, locked by a password, "
            "or another kind of file."
        ) from error
    if reading.sheet is not None and not sheets:
        raise InputError(f"{name} has no sheet {quoted(reading.sheet)}. It has {listed(titles)}.")

    def rows(sheet: calamine.CalamineSheet) -> Iterator[Row]:
        for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            yield line, [_as_text(cell, reading.decimal) for cell in cells]

    def numeric_rows(sheet: calamine.CalamineSheet) -> int:
        return sum(any(map(is_value, cells)) for _, cells in islice(rows(sheet), 200))

    # A cover sheet may carry a date, so one row of numbers does not make a rival.
    tables = [s for s in sheets if numeric_rows(s) > 1] or [s for s in sheets if numeric_rows(s)]
    if not tables:
        raise InputError(f"{name} has no rows of numbers.")
    if len(tables) > 1:
        found = [sheet.name for sheet in tables]
        question = f"{name} has numbers on the sheets {listed(found)}. Which one holds the data?"
        raise Ambiguous(question, "sheet", *zip(found, found, strict=True))
    return rows(tables[0]), tables[0].total_height + 1, tables[0].name, titles


def _as_text(cell: object, mark: Mark | None) -> str:
    if isinstance(cell, timedelta):  # Python would write "1 day, 1:30:00"
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if not isinstance(cell, float):
        return _ODS_DURATION.sub(r"\1:\2:\3", str(cell))
    # A fourth decimal keeps 1.234, which is certain here, from being taken for thousands.
    return re.sub(r"\.\d{3}$", r"\g<0>0", exact(cell)).replace(".", mark or ".")
