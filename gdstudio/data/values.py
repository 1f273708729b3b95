"""Turning columns of text into numbers, by the decimal mark and date order that they show."""

import math
from collections.abc import Generator, Iterator
from itertools import filterfalse, islice

import numpy as np
from msgspec.structs import replace

from gdstudio.arrays import Array
from gdstudio.data import cells
from gdstudio.data.table import Ambiguous, Column, DateOrder, Mark, Table, quoted

_SAMPLE = 200  # cells from which a column's kind, unit and decimal mark are judged
_MARKS: dict[Mark, str] = {".": "point", ",": "comma"}
_ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first"}


def convert(table: Table) -> Iterator[float | Table]:
    """Give numbers to the columns that mostly hold values. Yields progress, then the table."""
    units: dict[Column, str] = {}
    dated = []
    for column in table.columns:
        sample = list(islice(filterfalse(cells.is_blank, column.cells()), _SAMPLE))
        if 2 * sum(map(cells.is_number, sample)) >= len(sample) > 0:
            found = [
                unit for cell in sample if cells.is_number(cell) if (unit := cells.unit_of(cell))
            ]
            shared = len(set(found)) == 1 and 2 * len(found) > len(sample)
            units[column] = found[0] if shared else ""
        elif 2 * sum(map(cells.is_date, sample)) >= len(sample) > 0:
            dated.append(column)
        yield 0.0
    marks = _decimal_marks(table, units)
    order = table.reading.date_order or (yield from _date_order(table, dated))

    columns = list(table.columns)
    for index, column in enumerate(columns):
        if column in units or column in dated:
            parts = []
            for block in column.blocks:
                if column in units:
                    parts.append(_numbers(block.replace(units[column], ""), marks[column]))
                else:
                    days = [cells.to_days(c.strip(), order or "dmy") for c in block.split("\n")]
                    parts.append(np.array(days, dtype=np.float64))
                yield (index + len(parts) / len(column.blocks)) / len(columns)
            columns[index] = replace(column, numbers=np.concatenate(parts), dates=column in dated)

    used = sorted(set(marks.values()))
    notes = [f"Numbers were read with a decimal {_MARKS[mark]}." for mark in used]
    notes += [f"{column.name} is in {unit.strip()}." for column, unit in units.items() if unit]
    notes += [f"Dates were read with the {_ORDERS[order]}."] if order and dated else []
    reading = replace(table.reading, decimal=used[0] if len(used) == 1 else None, date_order=order)
    yield 1.0
    yield replace(table, columns=tuple(columns), reading=reading, notes=(*table.notes, *notes))


def _numbers(block: str, mark: Mark) -> Array:
    """Leave plain numbers to `float`, and take up only the cells at which it stops."""
    if mark == ",":
        block = block.translate(cells.SWAP_MARKS)

    texts = block.replace("_", "?").split("\n")  # `float` would read 1_2 as 12
    remaining = iter(texts)
    values: list[float | None] = []
    while len(values) < len(texts):
        try:
            values.extend(map(float, remaining))
        except ValueError:
            values.append(cells.to_number(texts[len(values)]))
    numbers = np.array(values, dtype=np.float64)
    numbers[np.isinf(numbers)] = math.nan
    return numbers


def _decimal_marks(table: Table, units: dict[Column, str]) -> dict[Column, Mark]:
    """Each column's mark: the one that its own cells prove, else the one that the others do."""
    if table.reading.decimal:
        return dict.fromkeys(units, table.reading.decimal)
    proofs: dict[Column, dict[Mark, str]] = {column: {} for column in units}
    doubts: dict[Column, str] = {}
    for column, unit in units.items():
        for cell in (cell for mark in _MARKS for cell in islice(column.cells(mark), _SAMPLE)):
            fits = [m for m in _MARKS if cells.to_number(cell.replace(unit, ""), m) is not None]
            if len(fits) == 1:
                proofs[column].setdefault(fits[0], cell)
            elif fits and not _is_usual(cell, column, table.reading.separator):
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


def _is_usual(cell: str, column: Column, separator: str | None) -> bool:
    """Whether 1.234 or 1,234 may be read the English way when nothing else decides."""
    if separator in (",", ";"):
        return separator == ","
    # Three fixed decimals give every cell a point; thousands leave the small numbers without.
    return "." in cell and not any(map(str.isdigit, islice(column.cells(), _SAMPLE)))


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
