"""Reading a table from a file or from pasted text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from stat import S_ISREG

import numpy as np
from msgspec.structs import replace

from gdstudio.data import table as limits
from gdstudio.data.layout import body, find_layout
from gdstudio.data.separators import find_separator, split_rows
from gdstudio.data.table import SEPARATORS, Column, Reading, Row, Table, line_list, quoted
from gdstudio.data.values import convert
from gdstudio.data.workbook import SIGNATURES, open_sheet
from gdstudio.errors import InputError
from gdstudio.files import read_bytes
from gdstudio.notation import counted

# Left to choose among all encodings, the detector garbles short Western names such as m².
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "cp932", "gb18030"]
_AUTOMATIC = Reading()
_HEAD = 200  # rows in which the table must start
_BLOCK = 5_000  # cells handled between two reports of progress
_SPLITTING = 0.6  # the share of the time that goes on cutting cells, before converting them

Steps = Iterator[float | Table]


def read_table(path: Path, reading: Reading = _AUTOMATIC) -> Table:
    return _finish(reading_steps(path, reading))


def parse_table(text: str, name: str, reading: Reading = _AUTOMATIC) -> Table:
    _check_size(len(text), limits.MOST_BYTES, name)
    return _finish(_text_steps(text, name, reading))


def reading_steps(path: Path, reading: Reading = _AUTOMATIC) -> Steps:
    """Yield progress from 0 to 1, and lastly the table. To cancel, stop asking."""
    yield 0.0
    with suppress(OSError):  # read_bytes explains these
        if not S_ISREG(path.stat().st_mode):
            raise InputError(f"Cannot read {path}: it is a folder or a device, not a file.")
        _check_size(path.stat().st_size, limits.MOST_BYTES, path.name)
    data = read_bytes(path)
    if data.startswith(SIGNATURES):
        _check_size(len(data), limits.MOST_WORKBOOK_BYTES, path.name)
        rows, count, sheet, sheets = open_sheet(data, path.name, reading)
        reading = replace(reading, sheet=sheet, separator=None)
        steps = _row_steps(rows, count, path.name, reading, f"sheet {quoted(sheet)}", sheets)
    else:
        steps = _text_steps(_decode(data, path.name), path.name, reading)
    del data  # it may be hundreds of megabytes
    yield from steps


def _finish(steps: Steps) -> Table:
    return next(step for step in steps if isinstance(step, Table))


def _check_size(size: int, most: int, name: str) -> None:
    if size > most:
        raise InputError(f"{name} is larger than the limit of {most // 10**6} MB.")


def _decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(f"Cannot read {name} as text. Save it as CSV in UTF-8, or as a workbook.")
    return str(match)


def _text_steps(text: str, name: str, reading: Reading) -> Steps:
    text = text.removeprefix("\ufeff")
    separator = reading.separator or find_separator(text, name)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"Cannot split {name} at {quoted(separator)}: give another separator.")
    count = text.count("\n") or text.count("\r")
    reading = replace(reading, sheet=None, separator=separator)
    source = f"{SEPARATORS.get(separator, separator)}-separated text"
    return _row_steps(split_rows(text, name, separator), count, name, reading, source)


def _row_steps(
    rows: Iterator[Row],
    count: int,
    name: str,
    reading: Reading,
    source: str,
    sheets: tuple[str, ...] = (),
) -> Steps:
    if count > limits.MOST_ROWS:
        raise InputError(f"{name} has more than the limit of {limits.MOST_ROWS:,} lines.")
    head = list(islice(rows, _HEAD))
    layout = find_layout(head, name, reading)
    ignored: list[int] = []
    data = body(chain(head, rows), layout, name, reading.separator == " ", ignored)
    lines, blocks = [], []
    while batch := list(islice(data, max(50, _BLOCK // len(layout.names)))):
        numbers, cells = zip(*batch, strict=True)
        lines.append(np.array(numbers, dtype=np.intp))
        blocks.append([_joined(column) for column in zip(*cells, strict=True)])
        yield _SPLITTING * min(1.0, numbers[-1] / (count + 1))
    if not blocks:
        raise InputError(f"{name} has no rows of numbers.")

    columns = _columns(layout.names, blocks)
    starts = np.concatenate(lines)
    names = f"names on line {layout.header}" if layout.header else "no names"
    size = f"{counted(len(starts), 'row')} of {counted(len(columns), 'column')}"
    notes = [f"Read {name} as {source}: {size}, with {names}."]
    if ignored:
        notes.append(f"Left out as a title, comment or total: {line_list(ignored)}.")
    reading = replace(reading, header=layout.header is not None)
    for step in convert(Table(name, columns, starts, sheets, reading, tuple(notes))):
        yield step if isinstance(step, Table) else _SPLITTING + (1 - _SPLITTING) * step


def _joined(cells: tuple[str, ...]) -> str:
    block = "\n".join(cells)
    if block.count("\n") < len(cells):
        return block
    return "\n".join(cell.replace("\n", " ") for cell in cells)


def _columns(names: list[str], blocks: list[list[str]]) -> tuple[Column, ...]:
    """Columns with distinct names, without those that have neither a name nor any text."""
    columns: dict[str, Column] = {}
    for given, texts in zip(names, zip(*blocks, strict=True), strict=True):
        if given or any(map(str.strip, texts)):
            name = given or f"column {len(columns) + 1}"
            while name in columns:
                name += f" ({len(columns) + 1})"
            columns[name] = Column(name, texts, named=bool(given))
    return tuple(columns.values())
