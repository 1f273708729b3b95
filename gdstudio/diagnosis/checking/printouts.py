"""Opening a user's history, which may be a table or whatever a loop printed."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gdstudio.data.reader import decode, parse_table, read_table
from gdstudio.data.table import Reading, Table
from gdstudio.errors import InputError

_MOST_BYTES = 5_000_000  # of a printout
_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan\b|inf\b))", re.I)
_WORD = re.compile(r"[^\W\d]\w*")
# Types, the total in "3/100", and the brackets of "theta[0] =".
_CLUTTER = re.compile(r"np\.\w+|tensor|array|\w+=<.*?>|dtype=[\w.]+|/ ?\d+|\[(?=\d+\] ?[=:])")
_LABELLED = re.compile(r"[^\W\d]\w* ?[=: ] *[-+]?\.?\d")


def read_history(path: Path, reading: Reading = Reading()) -> Table:  # noqa: B008 - immutable
    text = ""
    with suppress(OSError, InputError):  # read_table explains these, or copes with them
        if path.is_file() and path.stat().st_size <= _MOST_BYTES:
            text = decode(path.read_bytes(), path.name)
    if printed := _tabulated(text):
        return parse_table(printed, path.name, Reading(separator=",", decimal=".", header=True))
    if reading.header is None and re.match(r"(,0(,\d+)*|0)\s*\n", text):
        reading = replace(reading, header=True)  # pandas numbers the columns that have no names
    return read_table(path, reading)


def _tabulated(text: str) -> str:
    """Lines such as "Epoch 3: w = [0.1 0.2], loss 0.5" as CSV. Empty if the text is no printout."""
    if text.strip().startswith("[") and text.count("[") == 1 and not re.search(r"[ []\(", text):
        return "\n".join(["column1", *_NUMBER.findall(_CLUTTER.sub("", text))])  # one list
    lines = text.splitlines()
    if len(lines) == 1:  # a list of rows
        lines = re.split(r"(?<=[\])]), *(?=[\[(]|array)", text)
    middle = lines[len(lines) // 2] if lines else ""
    headed = any(mark in lines[0] for mark in ",;\t" if lines and not _NUMBER.search(lines[0]))
    if not re.search(r"[\[(=]", middle) and (headed or not _LABELLED.search(middle)):
        return ""
    rows = [_cells(line) for line in lines]
    shapes = Counter(tuple(cells) for cells in rows if cells).most_common(1)
    if not shapes:
        return ""
    names = shapes[0][0]
    kept = [",".join(cells.values()) for cells in rows if tuple(cells) == names]
    return "\n".join([",".join(names), *kept])


def _cells(line: str) -> dict[str, str]:
    """Each number, named for the last word before it."""
    parts, cells = _NUMBER.split(_CLUTTER.sub("", line)), dict[str, str]()
    for gap, number in zip(parts[::2], parts[1::2], strict=False):
        words = [word for word in _WORD.findall(gap) if word not in cells]
        cells[words[-1] if words else f"column{len(cells) + 1}"] = number
    return cells
