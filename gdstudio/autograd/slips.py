"""Refusing the slips that would otherwise give a wrong number with no sign of it."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from gdstudio.arrays import Array

if TYPE_CHECKING:
    from gdstudio.autograd.tensor import Tensor


def real_numbers(value: Any) -> Array:
    """NumPy alone would turn None into NaN, and Tensors in a list into floats with no history."""
    array = np.asarray(value)
    for element in () if array.dtype.kind in "biuf" else array.flat:
        if not isinstance(element, Real):
            raise TypeError(
                f"A Tensor is made of real numbers, not of {type(element).__name__}. Tensors in a "
                "list or a NumPy array would lose their gradients: join them with stack(), and "
                "write a @ b for np.dot and where() for np.where."
            )
    return array.astype(np.float64, copy=False)


def check_differentiable(result: Tensor, order: list[Tensor]) -> None:
    if result.size != 1:
        raise ValueError(
            f"A gradient starts from one number, not from shape {result.shape}. "
            "Take its .sum() or .mean() first."
        )
    if any(node.outdated for node in order):  # the rules would mix old values with new ones
        raise ValueError(
            "A Tensor's .data has changed since this value was computed from it. "
            "Compute the value again, and then take its gradient."
        )
