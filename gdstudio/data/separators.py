"""Cutting text into rows of cells, and finding the character to cut at."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median_high

from gdstudio.data.cells import is_number, is_value
from gdstudio.data.table import SEPARATORS, Ambiguous, Row, quoted
from gdstudio.errors import InputError

# Not comments: #DIV/0!, #N/A, #1 and "# of rooms".
COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A|\d| of )|//|%\s|```)")
_LINE_END = re.compile(r"\r\n?|\n")
_UNCUT = re.compile(r"\d[,;|\t]|[,;|\t]\s*-?\d|^[-\d.\s]+\d$")  # numbers left joined in a cell
_PIECE = 1 << 16  # characters


def _pieces(text: str) -> Iterator[str]:
    """Whole lines, a few at a time: StringIO would copy all the text at four bytes a character."""
    start = 0
    while start < len(text):
        found = _LINE_END.search(text, start + _PIECE)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end


def split_lines(text: str, separator: str = "") -> Iterator[str]:
    lines = chain.from_iterable(io.StringIO(piece, newline=None) for piece in _pieces(text))
    if separator == " ":
        return (line.replace("\t", " ").strip() + "\n" for line in lines)
    return lines


def split_rows(
    lines: Iterable[str], name: str, separator: str, first: int = 1, strict: bool = True
) -> Iterator[Row]:
    """The cells of each line. Quoted cells may hold separators and line breaks."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in rows:
            yield line, cells
            line = first + rows.line_num
    except csv.Error as error:
        raise InputError(
            f"Line {line} of {name} has a quotation mark that does not enclose a whole cell, "
            f"or a cell of over {csv.field_size_limit():,} characters."
        ) from error


def find_separator(text: str, name: str) -> str:
    """The separator that leaves the fewest numbers joined; the likelier one if several do."""
    if declared := re.match(r'"?sep=([,;|\t])', text):  # Excel's own way to say it
        return declared[1]
    head = enumerate(islice(split_lines(text), 200), 1)
    lines = [(n, line) for n, line in head if line.strip() and not COMMENT.match(line)]
    # The last of these lines are the least likely to belong to a title.
    sample = [(n, line[:2000]) for n, line in lines if re.search(r"\d", line)][-15:]
    if not sample:
        return ","

    def cut(line: str, separator: str) -> list[str]:
        rows = split_rows(split_lines(line, separator), name, separator, strict=False)
        return next(rows, (0, []))[1]

    def merit(separator: str) -> tuple[float, bool]:
        widths = {len(cut(line[:_PIECE], separator)) for _, line in lines[-15:]}
        share = median_high(_share_of_values(cut(line, separator)) for _, line in sample)
        return share, share > 0 and len(widths) == 1

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    number, line = sample[-1]
    if best == "," and merits[","] == merits[" "] and all(map(is_number, cut(line, " "))):
        raise Ambiguous(
            f"Line {number} of {name} is {quoted(line.strip())}. "
            "Do commas or spaces separate its columns?",
            "separator",
            (",", "Commas"),
            (" ", "Spaces"),
        )
    return best if merits[best][0] else ","


def _share_of_values(cells: list[str]) -> float:
    values = [is_value(cell) for cell in cells if is_value(cell) or _UNCUT.search(cell)]
    return sum(values) / len(values) if values and len(cells) > 1 else 0.0
