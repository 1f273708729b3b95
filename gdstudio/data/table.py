"""A file's rows and columns, and the choices that settle how they are read."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from gdstudio.arrays import Array, Indices
from gdstudio.errors import InputError
from gdstudio.notation import listed

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
MOST_BYTES = 500_000_000
MOST_WORKBOOK_BYTES = 100_000_000  # a workbook is compressed, and is unpacked whole
MOST_ROWS = 10_000_000
MOST_COLUMNS = 2_000

Mark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
Row = tuple[int, list[str]]  # the number of a line, from 1, and its cells

_OPTIONS = {
    "sheet": "--sheet NAME",
    "separator": "--separator ',' or --separator ' '",
    "decimal": "--decimal . or --decimal ,",
    "header": "--header or --no-header",
    "date_order": "--date-order dmy or --date-order mdy",
}


class Reading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How to read a file. None leaves a choice to be worked out from the contents."""

    sheet: str | None = None
    separator: str | None = None  # one character; a space stands for any run of spaces and tabs
    decimal: Mark | None = None
    header: bool | None = None
    date_order: DateOrder | None = None


class Ambiguous(InputError):
    """A file can be read in several ways. Setting `field` to one of the `choices` settles it."""

    def __init__(self, question: str, field: str, *choices: tuple[str | bool, str]) -> None:
        super().__init__(f"{question} Say which with {_OPTIONS[field]}.")
        self.question = question
        self.field = field
        self.choices = choices  # each a value for the field, and a label for people


class Column(Struct, frozen=True, eq=False):
    """The cells of one column as they were written, and their values unless they are text."""

    name: str
    # All the columns share these runs of tab-separated rows. A string for each cell would take
    # several times the memory, and longer to make than the numbers do.
    blocks: tuple[str, ...]
    position: int  # of this column in those rows
    named: bool = True  # False if the file gives no name, so that `name` is made up
    numbers: Array | None = None  # NaN where a cell has no value
    dates: bool = False  # whether the numbers are days since 1970

    def cells(self) -> Iterator[str]:
        for block in self.blocks:
            cells, width = _split(block)
            yield from map(str.strip, cells[self.position :: width])


@lru_cache(maxsize=8)  # each column in turn asks for the first few blocks
def _split(block: str) -> tuple[list[str], int]:
    return block.replace("\n", "\t").split("\t"), block.partition("\n")[0].count("\t") + 1


class Table(Struct, frozen=True, eq=False):
    """Everything that was read from a file, before any columns are chosen."""

    name: str
    columns: tuple[Column, ...]
    lines: Indices  # the line of the file on which each row starts
    sheets: tuple[str, ...]
    reading: Reading  # the choices that were made; None where the file gave no occasion for one
    notes: tuple[str, ...]

    def preview(self, count: int = 20) -> list[tuple[str, ...]]:
        """The first rows, as they were written."""
        return list(islice(zip(*(column.cells() for column in self.columns), strict=True), count))


def line_list(lines: Sequence[int] | Indices) -> str:
    return f"line{'' if len(lines) == 1 else 's'} {listed(lines)}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")
