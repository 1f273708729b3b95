"""Turning columns of text into numbers, by the decimal mark and date order that they show."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cache, partial
from itertools import compress, filterfalse, islice

import numpy as np
from msgspec.structs import replace

from gdstudio.arrays import Array
from gdstudio.data import cells
from gdstudio.data.table import Ambiguous, Column, DateOrder, Mark, Table, quoted

_SAMPLE = 200  # cells from which a column's kind and unit are judged
_MARKED = 5_000  # cells with a point, and with a comma, from which the decimal mark is judged
_MARKS: dict[Mark, str] = {".": "point", ",": "comma"}
_ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first"}

CellReader = Callable[[str], float | None]


def convert(table: Table) -> Iterator[float | Table]:
    """Give numbers to the columns that mostly hold values. Yields progress, then the table."""
    units: dict[Column, str] = {}
    dated, timed = [], []
    for column in table.columns:
        sample = list(islice(filterfalse(cells.is_blank, filter(None, column.cells())), _SAMPLE))
        if 2 * sum(map(cells.is_number, sample)) >= len(sample) > 0:
            units[column] = _shared_unit(sample)
        elif 2 * sum(map(cells.is_date, sample)) >= len(sample) > 0:
            dated.append(column)
        elif sample and None not in map(cells.to_hours, sample):
            timed.append(column)
        yield 0.0
    marks = _decimal_marks(table, units)
    order = table.reading.date_order or (yield from _date_order(table, dated))

    used = sorted(set(marks.values()))
    blocks: Iterable[str] = table.columns[0].blocks
    if used == [","] and not dated:  # NumPy reads only decimal points
        blocks = (block.translate(cells.SWAPPED_MARKS) for block in blocks)
        marks = dict.fromkeys(marks, ".")
    readers = {c.position: _number_reader(unit, marks[c]) for c, unit in units.items()}
    readers |= {c.position: lambda cell: cells.to_days(cell.strip(), order or "dmy") for c in dated}
    readers |= {c.position: cells.to_hours for c in timed}
    plain = {column.position for column, mark in marks.items() if mark == "."}
    numbers = yield from _numbers(blocks, len(table.lines), readers, plain)
    columns = [replace(c, numbers=numbers.get(c.position), dates=c in dated) for c in table.columns]

    notes = [f"Numbers were read with a decimal {_MARKS[mark]}." for mark in used]
    notes += [f"{column.name} is in {unit.strip()}." for column, unit in units.items() if unit]
    notes += [f"{column.name} was read as hours: 8:30 is 8.5." for column in timed]
    notes += [f"Dates were read with the {_ORDERS[order]}."] if order and dated else []
    reading = replace(table.reading, decimal=used[0] if len(used) == 1 else None, date_order=order)
    yield replace(table, columns=tuple(columns), reading=reading, notes=(*table.notes, *notes))


def _shared_unit(sample: list[str]) -> str:
    """The unit that most of the cells are written with, if no number has another."""
    units = [unit for cell in sample if cells.is_number(cell) and (unit := cells.unit_of(cell))]
    return units[0] if len(set(units)) == 1 and 2 * len(units) > len(sample) else ""


def _number_reader(unit: str, mark: Mark) -> CellReader:
    return lambda cell: cells.to_number(cell.replace(unit, "") if unit else cell, mark)


def _numbers(
    blocks: Iterable[str], count: int, readers: dict[int, CellReader], plain: set[int]
) -> Generator[float, None, dict[int, Array]]:
    """The values at each position. NumPy reads the `plain` ones, far faster, wherever it can."""
    numbers = np.empty((len(readers), count))
    load = partial(np.loadtxt, delimiter="\t", comments=None, usecols=list(readers), ndmin=2)
    done, gapless = 0, plain
    for block in blocks if readers else ():
        rows = block.split("\n")
        try:
            part = load(rows, converters={i: readers[i] for i in readers if i not in gapless})
        except ValueError:
            part = load(rows, converters=readers)
        numbers[:, done : done + len(rows)] = part.T
        done += len(rows)
        # A column with a gap in this block is likely to have one in the next.
        gapless = plain.difference(compress(readers, np.isnan(part).sum(axis=0)))
        yield done / count
    numbers[np.isinf(numbers)] = math.nan
    return dict(zip(readers, numbers, strict=True))


def _decimal_marks(table: Table, units: dict[Column, str]) -> dict[Column, Mark]:
    """Each column's mark: the one that its own cells prove, else the one that the others do."""
    if table.reading.decimal:
        return dict.fromkeys(units, table.reading.decimal)
    proofs: dict[Column, dict[Mark, str]] = {column: {} for column in units}
    doubts: dict[Column, str] = {}
    usual = cache(partial(_is_usual, table.reading.separator))
    for mark in _MARKS:
        blocks = (block for block in table.columns[0].blocks if mark in block)
        rows = (row.split("\t") for block in blocks for row in block.split("\n"))
        marked = (
            (c, row[c.position].strip()) for row in rows for c in units if mark in row[c.position]
        )
        for column, cell in islice(marked, _MARKED):
            fits = [m for m in _MARKS if _number_reader(units[column], m)(cell) is not None]
            if len(fits) == 1:
                proofs[column].setdefault(fits[0], cell)
            elif fits and not usual(column, mark):
                doubts.setdefault(column, cell)
    proven = {mark for proof in proofs.values() for mark in proof}
    marks: dict[Column, Mark] = {}
    for column, proof in proofs.items():
        possible = set(proof) or proven
        if len(proof) > 1 or (len(possible) != 1 and column in doubts):
            cell = proof.get(",") or doubts[column]
            raise Ambiguous(
                f"{_place(table, column, cell)} Is the decimal mark a point or a comma?",
                "decimal",
                (".", "Point: 1,234.5"),
                (",", "Comma: 1.234,5"),
            )
        marks[column] = "," if possible == {","} else "."
    return marks


def _is_usual(separator: str | None, column: Column, mark: Mark) -> bool:
    """Whether 1.234 or 1,234 may be read the English way when nothing else decides."""
    if separator in (",", ";"):
        return separator == ","
    # Three fixed decimals give every cell a point; thousands leave the small numbers without.
    return mark == "." and not any(map(str.isdigit, islice(column.cells(), _SAMPLE)))


def _date_order(table: Table, dated: list[Column]) -> Generator[float, None, DateOrder | None]:
    """The order shown by the first date that only one order can read, such as 13/02/2024."""
    doubt = None
    dates = ((col, cell) for col in dated for cell in col.cells() if not cell[:4].isdigit())
    for count, (column, cell) in enumerate(dates):
        day_first, month_first = cells.to_days(cell, "dmy"), cells.to_days(cell, "mdy")
        if (day_first is None) != (month_first is None):
            return "mdy" if day_first is None else "dmy"
        if day_first != month_first:
            doubt = doubt or _place(table, column, cell)
        if count % 2000 == 0:
            yield 0.0
    if doubt:
        raise Ambiguous(
            f"{doubt} Does the day or the month come first?",
            "date_order",
            ("dmy", "Day first: 31/12/2024"),
            ("mdy", "Month first: 12/31/2024"),
        )
    return None


def _place(table: Table, column: Column, cell: str) -> str:
    line = next(n for n, text in zip(table.lines, column.cells(), strict=True) if text == cell)
    return f"Line {line} of {table.name} has {quoted(cell)} under {column.name}."
