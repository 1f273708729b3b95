"""A data set from what a Python program has at hand: lists, arrays and data frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gdstudio.arrays import Array
from gdstudio.data.dataset import Dataset, Values
from gdstudio.errors import InputError


def dataset_of(x: Any, y: Any, classes: bool = False, like: Dataset | None = None) -> Dataset:
    """`classes` turns a target of two labels into 0 and 1. `like` is the training set of which
    this is the held-out part."""
    if isinstance(x, Mapping) or hasattr(x, "columns"):
        columns = {str(key): x[key] for key in getattr(x, "columns", x)}
        if like and columns.keys() != set(like.inputs):
            raise InputError(f"The held-out x needs the columns: {', '.join(like.inputs)}.")
        named = {n: _column(_numbers(columns[n], n), n) for n in (like.inputs if like else columns)}
    else:
        table = _numbers(x, "x")
        if table.ndim not in (1, 2):
            raise InputError(f"x needs a row for each example, but its shape is {table.shape}.")
        parts = np.atleast_2d(table.T)
        named = {f"x{i}": part for i, part in enumerate(parts, 1)}
        named = {_name(x, "x"): parts[0]} if len(parts) == 1 else named

    target, labels = _name(y, "y"), tuple[str, ...]()
    if classes:
        y, labels = _coded(y, like.classes if like else ())
    values = _column(_numbers(y, target), target)
    for name, column in named.items():
        if len(column) != len(values):
            raise InputError(f"{name} has {len(column):,} rows, but {target} has {len(values):,}.")
    rows = Values(np.column_stack([*named.values(), values]))
    return Dataset("held-out data" if like else "data", tuple(named), target, rows, classes=labels)


def _name(values: Any, otherwise: str) -> str:
    name = getattr(values, "name", None) or next(iter(getattr(values, "columns", ())), None)
    return name if isinstance(name, str) else otherwise


def _numbers(values: Any, name: str) -> Array:
    try:
        kind = np.asarray(values).dtype.kind
        array = np.array(values, dtype=np.float64) if kind in "biufO" else None
    except (TypeError, ValueError, OverflowError):
        array = None
    if array is None or not array.ndim:
        raise InputError(f"{name} must hold real numbers, in rows of equal length.")
    if len(bad := np.argwhere(~np.isfinite(array) | np.ma.getmask(values))):
        raise InputError(
            f"{name} has a missing or infinite value at index {bad[0][0]}. Drop or fill that row."
        )
    return array


def _column(array: Array, name: str) -> Array:
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must be one column, but its shape is {array.shape}.")
    return array.ravel()


def _coded(y: Any, labels: tuple[str, ...]) -> tuple[Any, tuple[str, ...]]:
    """The label that sorts last is class 1."""
    given = np.asarray(y, dtype=object)
    if all(isinstance(label, str) for label in given.flat):
        found, codes = np.unique(given.astype(str), return_inverse=True)
        names = found.tolist()
    else:
        numbers, codes = np.unique(_numbers(y, "y"), return_inverse=True)
        names = [f"{number:.15g}" for number in numbers]
    labels = labels or tuple(names)
    if len(labels) != 2 or not set(names) <= set(labels):
        raise InputError(f"y needs two classes, the same in all rows, not: {', '.join(names[:5])}.")
    return np.array([labels.index(name) for name in names])[codes].reshape(given.shape), labels
