"""Choosing a table's inputs, target and rows, to make a data set."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.data.cells import MISSING, is_blank, to_days, to_number
from gdstudio.data.dataset import Dataset, Values
from gdstudio.data.table import Column, Table, line_list, quoted
from gdstudio.errors import InputError
from gdstudio.notation import counted, exact, listed

_INDEX = re.compile(
    r"(.*[ _.])?(index|idx|id|no|nr|row|obs)\.?|#|number|unnamed: ?0", re.IGNORECASE
)


def default_columns(table: Table, classes: bool = False) -> tuple[tuple[str, ...], str]:
    """The names of the inputs and the target that `choose` takes when it is given none."""
    *inputs, target = _pick(table, (), None, classes)
    return tuple(column.name for column in inputs), target.name


def choose(
    table: Table,
    x: Sequence[str] = (),
    y: str | None = None,
    where: Sequence[tuple[str, str]] = (),
    classes: bool = False,
    like: Dataset | None = None,
) -> Dataset:
    """The rows that pass `where` and have a value in every chosen column.

    `classes` turns a target of two labels into 0 and 1. `like` is the training set of which this
    is the held-out part: its columns, labels and date origins are used.
    """
    if like:
        classes = classes or bool(like.classes)
        if table.reading.header:
            x, y = like.inputs, like.target
    filters: dict[Column, list[str]] = {}
    for key, value in where:
        filters.setdefault(_find(table, key), []).append(value)
    chosen = _pick(table, x, y, classes, tuple(filters))
    names = [*like.inputs, like.target] if like else [column.name for column in chosen]
    if len(names) != len(chosen):
        raise InputError(f"{table.name} needs the same columns as the data: {listed(names)}.")
    wanted = _matching(table, filters)

    values = [_numbers(table, column) for column in (chosen[:-1] if classes else chosen)]
    labels: tuple[str, ...] = ()
    if classes:
        labels, codes = _classes(table, chosen[-1], wanted, like.classes if like else ())
        values.append(codes)
    complete = np.logical_and.reduce([~np.isnan(column) for column in values])
    skipped = np.flatnonzero(wanted & ~complete)
    kept = wanted & complete
    if not kept.any():
        causes = " ".join(_skipping_notes(table, chosen, skipped))
        raise InputError(f"No row of {table.name} has a value in each of {listed(names)}. {causes}")

    rows = np.array(values) if kept.all() else np.compress(kept, values, axis=1)

    notes = list(table.notes)
    notes += [f"Kept the rows where {c.name} is {' or '.join(v)}." for c, v in filters.items()]
    if unused := [c.name for c in table.columns if c not in chosen and c not in filters]:
        notes.append(f"Columns not used: {listed(unused, 40)}.")
    if len(skipped):
        notes += _skipping_notes(table, chosen, skipped)
    if labels:
        notes.append(f"In {names[-1]}, {labels[0]} is class 0 and {labels[1]} is class 1.")
    origins = dict(like.origins) if like else {}
    for name, column, days in zip(names, chosen, rows, strict=True):
        if like and column.dates != (name in origins):
            raise InputError(f"{name} holds dates in only one of {table.name} and {like.name}.")
        if column.dates:
            days -= origins.setdefault(name, float(days.min()))  # a view, so `rows` changes
            start = str(np.datetime64(round(origins[name] * 86400), "s")).removesuffix("T00:00:00")
            notes.append(f"{name} counts days since {start.replace('T', ' ')}.")
    return Dataset(
        name=table.name,
        inputs=tuple(names[:-1]),
        target=names[-1],
        rows=Values(rows.T, copy=None),
        skipped_rows=len(skipped),
        notes=tuple(notes),
        classes=labels,
        origins=tuple(origins.items()),
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _find(table: Table, key: str) -> Column:
    found = [column for column in table.columns if column.name == key]
    found = found or [column for column in table.columns if _folded(column.name) == _folded(key)]
    found = found or [column for n, column in enumerate(table.columns, 1) if str(n) == key.strip()]
    if len(found) != 1:
        names = listed([column.name for column in table.columns], 40)
        count = "more than one" if found else "no"
        raise InputError(f"{table.name} has {count} column {quoted(key)}. Its columns: {names}.")
    return found[0]


def _pick(
    table: Table, x: Sequence[str], y: str | None, classes: bool, filters: Sequence[Column] = ()
) -> list[Column]:
    """The inputs, then the target."""
    inputs = [_find(table, key) for key in x]
    free = [column for column in table.columns if column not in (*inputs, *filters)]
    numeric = [column for column in free if column.numbers is not None]
    if table.reading.header and sum(not _is_index(column) for column in numeric) > 1:
        numeric = [column for column in numeric if not _is_index(column)]  # even if it comes last
    target = [_find(table, y)] if y is not None else (free if classes else numeric)[-1:]
    if not inputs:
        others = [column for column in numeric if column not in target]
        inputs = [column for column in others if not _is_index(column)] or others[-1:]
    if not inputs or not target:
        found = listed([column.name for column in table.columns if column.numbers is not None])
        raise InputError(
            f"{table.name} needs a column of numbers for the input and another for the target. "
            f"Columns of numbers: {found or 'none'}."
        )
    if len({*inputs, *target}) <= len(inputs):
        raise InputError(f"Choose each column of {table.name} only once, as input or as target.")
    return inputs + target


def _is_index(column: Column) -> bool:
    if column.numbers is None or column.dates:
        return False
    steps = np.diff(column.numbers)
    counts = bool(np.all((steps == 1) | np.isnan(steps)) and np.any(steps == 1))
    return counts and (not column.named or bool(_INDEX.fullmatch(column.name)))


def _numbers(table: Table, column: Column) -> Array:
    if column.numbers is not None:
        return column.numbers
    for line, cell in zip(table.lines, column.cells(), strict=True):
        if not is_blank(cell) and to_number(cell) is None:
            raise InputError(
                f"The column {column.name} of {table.name} holds text, not numbers: "
                f"line {line} has {quoted(cell)}."
            )
    raise InputError(f"The column {column.name} of {table.name} has no values.")


def _matching(table: Table, filters: dict[Column, list[str]]) -> NDArray[np.bool_]:
    """Which rows have, in every filtered column, one of the values asked of it."""
    wanted = np.ones(len(table.lines), dtype=np.bool_)
    for column, values in filters.items():
        folded, texts = cache(_folded), set(map(_folded, values))
        matches = np.array([folded(cell) in texts for cell in column.cells()])
        if column.numbers is not None:
            order = table.reading.date_order or "dmy"
            asked = [to_days(v, order) if column.dates else to_number(v) for v in values]
            matches |= np.isin(column.numbers, np.array(asked, dtype=np.float64))
        wanted &= matches
        if not wanted.any():
            raise InputError(
                f"No row of {table.name} is left where {column.name} is {' or '.join(values)}. "
                f"That column holds {listed(list(dict.fromkeys(column.cells())))}."
            )
    return wanted


def _classes(
    table: Table, column: Column, wanted: NDArray[np.bool_], known: tuple[str, ...]
) -> tuple[tuple[str, ...], Array]:
    """The two labels in sorted order, and each row's place among them (NaN if it has none)."""
    cells = list(column.cells())
    present = dict.fromkeys(cell for cell, keep in zip(cells, wanted, strict=True) if keep)
    label_of = {}
    for cell in (cell for cell in present if cell.lower() not in MISSING):
        value = to_number(cell, table.reading.decimal or ".")
        label_of[cell] = cell if value is None else exact(value)  # 1 and 1.0 are one class
    spellings = {_folded(label): label for label in reversed([*known, *label_of.values()])}
    ordered = sorted(spellings.values(), key=lambda label: (to_number(label) or 0, _folded(label)))
    labels = known or tuple(ordered)
    if len(spellings) != 2 or column.dates:
        needed = f"the two classes {' and '.join(known)}" if known else "two classes"
        found = listed(sorted(set(label_of.values()))) or "none"
        raise InputError(
            f"Logistic regression needs {needed}, but {column.name} in {table.name} holds {found}."
        )
    code = {cell: labels.index(spellings[_folded(label)]) for cell, label in label_of.items()}
    return labels, np.array([code.get(cell) for cell in cells], dtype=np.float64)


def _skipping_notes(table: Table, chosen: list[Column], skipped: Indices) -> list[str]:
    lines = line_list(table.lines[skipped])
    notes = [f"Skipped {counted(len(skipped), 'row')} with a missing value: {lines}."]
    for column in chosen:
        if column.numbers is not None and len(gaps := skipped[np.isnan(column.numbers[skipped])]):
            cells = list(column.cells())
            if odd := [row for row in gaps if not is_blank(cells[row])]:
                notes.append(
                    f"Could not read {column.name} on {line_list(table.lines[odd])}; "
                    f"the first has {quoted(cells[odd[0]])}."
                )
    return notes
