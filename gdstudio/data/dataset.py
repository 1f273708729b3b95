"""The rows that a model is fitted to."""

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from gdstudio.arrays import Array
from gdstudio.errors import InputError

LARGEST_VALUE = 1e100  # squares, and sums of squares, must stay finite


class Values:
    """A read-only table of floats that compares by content, so that settings can hold it."""

    __slots__ = ("array",)

    def __init__(self, rows: ArrayLike, *, copy: bool | None = True) -> None:
        """`copy=None` spares the copy of an array that nothing else will write to."""
        self.array: Array = np.array(rows, dtype=np.float64, order="F", copy=copy)
        self.array.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Values) and np.array_equal(self.array, other.array)
        )

    def __hash__(self) -> int:
        return hash(self.array.shape)


class Dataset(Struct, frozen=True, tag="table", omit_defaults=True, forbid_unknown_fields=True):
    """Complete rows of numbers: a column for each input, then one for the target."""

    name: str
    inputs: tuple[str, ...]
    target: str
    rows: Values
    skipped_rows: int = 0
    notes: tuple[str, ...] = ()  # sentences on how the file was read
    classes: tuple[str, ...] = ()  # the labels that a target of 0 and of 1 stand for
    origins: tuple[tuple[str, float], ...] = ()  # each date column's day 0, in days since 1970

    def __post_init__(self) -> None:
        table = self.rows.array
        if not self.inputs:
            raise InputError(f"{self.name} needs an input column beside the target.")
        if table.ndim != 2 or table.shape[1] != len(self.inputs) + 1 or not len(table):
            raise InputError(f"{self.name} needs rows of {len(self.inputs) + 1} numbers each.")
        if not -LARGEST_VALUE <= table.min() <= table.max() <= LARGEST_VALUE:
            raise InputError(f"The numbers in {self.name} must be finite and within ±1e100.")

    @property
    def x(self) -> Array:
        return self.rows.array[:, :-1]

    @property
    def y(self) -> Array:
        return self.rows.array[:, -1]
