"""Gathering the rows of data into blocks of tab-separated text, without the lines between them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

import numpy as np

from gdstudio.arrays import Indices
from gdstudio.data.cells import is_value
from gdstudio.data.layout import Layout, filled_length
from gdstudio.data.separators import COMMENT, split_rows
from gdstudio.data.table import Row
from gdstudio.errors import InputError

_TOTALS = "(?:grand |sub)?totals?|sum|mean|average|summe|gesamt|итого|合计|合計"
_TOTAL = re.compile(rf"\W*(?:{_TOTALS})\W*", re.IGNORECASE)
# A line that may be blank, a comment or a total.
_UNUSUAL_START = re.compile(rf"\n(?![-+.\d])(?:\W|$|(?i:{_TOTALS})\b)")
_BREAKS = str.maketrans("\t\r\n", "   ")
_CELLS = 5_000  # in a block, and so between two reports of progress

Block = tuple[Indices, str]  # the line that each row starts on, and the rows


class Blocks:
    """Cuts the rows of one table into blocks, and remembers the lines that it left out."""

    def __init__(self, name: str, layout: Layout, separator: str | None) -> None:
        self.name, self.layout, self.separator = name, layout, separator
        self.width = len(layout.names)
        self.size = max(50, _CELLS // self.width)
        self.left_out: list[int] = []

    def of_rows(self, rows: Iterator[Row]) -> Iterator[Block]:
        while batch := list(islice(rows, self.size)):
            if data := list(self._data(batch)):
                texts = ("\t".join(map(_one_line, cells)) for _, cells in data)
                yield np.array([line for line, _ in data]), "\n".join(texts)

    def of_lines(self, lines: Iterator[str], separator: str) -> Iterator[Block]:
        """Like `of_rows`, but lines that need no care are never cut into cells."""
        first = 1
        while batch := list(islice(lines, self.size)):
            end = first + len(batch)
            if first >= self.layout.start and (block := self._plain(batch, separator)):
                yield np.arange(first, end), block
                first = end
                continue
            rows = []
            # A quoted cell may run on past the batch.
            for line, cells in split_rows(chain(batch, lines), self.name, separator, first):
                rows.append((line, cells))
                first = line + 1 + "".join(cells).count("\n")
                if first >= end:
                    break
            yield from self.of_rows(iter(rows))

    def _plain(self, lines: list[str], separator: str) -> str | None:
        """The lines as a block, if each is a full row and no quotation marks hide anything."""
        if set(map(str.count, lines, repeat(separator))) != {self.width - 1}:
            return None
        text = "\n" + "".join(lines).removesuffix("\n")
        if (separator != "\t" and "\t" in text) or (separator == " " and "  " in text):
            return None
        text = text.replace(separator, "\t")
        if '"' in text:
            parts = text.split('"')
            inside = "".join(parts[1::2])
            opening = sum(map(str.endswith, parts[:-1:2], repeat(("\t", "\n"))))
            if len(parts) != 2 * opening + 1 or "\t" in inside or "\n" in inside:
                return None
            text = "".join(parts)
        return None if _UNUSUAL_START.search(text) else text[1:]

    def _data(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            lead = next(filter(str.strip, cells), "")
            if not lead or line == self.layout.header:
                continue
            if line < self.layout.start or COMMENT.match(cells[0]) or self._is_total(lead.strip()):
                self.left_out.append(line)
            elif len(cells) == self.width:
                yield line, cells
            elif not any(map(is_value, cells)):
                self.left_out.append(line)
            elif len(cells) < self.width and self.separator == " ":
                yield line, [""] * self.width  # nothing shows which of its cells is absent
            elif filled_length(cells) <= self.width:
                yield line, (cells + [""] * self.width)[: self.width]
            else:
                raise InputError(
                    f"Line {line} of {self.name} has {filled_length(cells)} cells, but the table "
                    f"has {self.width} columns. Put quotation marks around any cell that "
                    "contains the separator."
                )

    def _is_total(self, lead: str) -> bool:
        # "average" can also be a grade, between "poor" and "good".
        grade = lead.lower() in ("mean", "average") and lead in self.layout.groups
        return not grade and bool(_TOTAL.fullmatch(lead))


def _one_line(cell: str) -> str:
    return cell if cell.isprintable() else cell.translate(_BREAKS)
