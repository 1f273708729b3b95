"""Reading a table from a file or from pasted text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from stat import S_ISREG

import numpy as np
from msgspec.structs import replace

from gdstudio.data import table as limits
from gdstudio.data.blocks import Block, Blocks
from gdstudio.data.layout import find_layout
from gdstudio.data.separators import find_separator, split_lines, split_rows
from gdstudio.data.table import SEPARATORS, Column, Reading, Table, line_list, quoted
from gdstudio.data.values import convert
from gdstudio.data.workbook import SIGNATURES, open_sheet
from gdstudio.errors import InputError
from gdstudio.files import read_bytes
from gdstudio.notation import counted

# Left to choose among all encodings, the detector garbles short Western names such as m².
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "cp932", "gb18030"]
_AUTOMATIC = Reading()
_HEAD = 200  # rows in which the table must start
_SPLITTING = 0.3  # the share of the time that goes on finding the rows, before converting them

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
        steps = _workbook_steps(data, path.name, reading)
    else:
        steps = _text_steps(decode(data, path.name), path.name, reading)
    del data  # it may be hundreds of megabytes
    yield from steps


def _finish(steps: Steps) -> Table:
    return next(step for step in steps if isinstance(step, Table))


def _check_size(size: int, most: int, name: str) -> None:
    if size > most:
        raise InputError(f"{name} is larger than the limit of {most // 10**6} MB.")


def decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5)
    if not matches:
        raise InputError(f"Cannot read {name} as text. Save it as CSV in UTF-8, or as a workbook.")
    # Bytes are almost never valid UTF-8 by chance, however odd the text that they spell.
    return str(min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset))


def _text_steps(text: str, name: str, reading: Reading) -> Steps:
    text = text.removeprefix("\ufeff")
    separator = reading.separator or find_separator(text, name)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"Cannot split {name} at {quoted(separator)}: give another separator.")
    reading = replace(reading, sheet=None, separator=separator)
    head = list(islice(split_rows(split_lines(text, separator), name, separator), _HEAD))
    cutter = Blocks(name, find_layout(head, name, reading), separator)
    blocks = cutter.of_lines(split_lines(text, separator), separator)
    return _steps(cutter, blocks, text.count("\n") or text.count("\r"), reading)


def _workbook_steps(data: bytes, name: str, reading: Reading) -> Steps:
    _check_size(len(data), limits.MOST_WORKBOOK_BYTES, name)
    rows, count, sheet, sheets = open_sheet(data, name, reading)
    reading = replace(reading, sheet=sheet, separator=None)
    head = list(islice(rows, _HEAD))
    cutter = Blocks(name, find_layout(head, name, reading), None)
    return _steps(cutter, cutter.of_rows(chain(head, rows)), count, reading, sheets)


def _steps(
    cutter: Blocks,
    blocks: Iterator[Block],
    count: int,
    reading: Reading,
    sheets: tuple[str, ...] = (),
) -> Steps:
    name, header = cutter.name, cutter.layout.header
    if count > limits.MOST_ROWS:
        raise InputError(f"{name} has more than the limit of {limits.MOST_ROWS:,} lines.")
    starts, texts = [], []
    for numbers, text in blocks:
        starts.append(numbers)
        texts.append(text)
        yield _SPLITTING * min(1.0, int(numbers[-1]) / (count + 1))
    columns = _columns(cutter.layout.names, tuple(texts))
    if not texts or not columns:
        raise InputError(f"{name} has no rows of numbers.")
    lines = np.concatenate(starts)

    source = f"the sheet {reading.sheet}"
    if reading.separator:
        source = f"{SEPARATORS.get(reading.separator, reading.separator)}-separated text"
    size = f"{counted(len(lines), 'row')} of {counted(len(columns), 'column')}"
    names = f"names on line {header}" if header else "no names"
    notes = [f"Read {source} from {name}: {size}, with {names}."]
    if cutter.left_out:
        notes.append(f"Left out as a title, comment or total: {line_list(cutter.left_out)}.")
    reading = replace(reading, header=header is not None)
    for step in convert(Table(name, columns, lines, sheets, reading, tuple(notes))):
        yield step if isinstance(step, Table) else _SPLITTING + (1 - _SPLITTING) * step


def _columns(names: list[str], blocks: tuple[str, ...]) -> tuple[Column, ...]:
    """Columns with distinct names, without those that have neither a name nor any text."""
    columns: dict[str, Column] = {}
    for position, given in enumerate(names):
        name = given or f"column {len(columns) + 1}"
        while name in columns:
            name += f" ({len(columns) + 1})"
        column = Column(name, blocks, position, named=bool(given))
        if given or any(column.cells()):
            columns[name] = column
    return tuple(columns.values())
