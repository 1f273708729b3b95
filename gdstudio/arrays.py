"""The kinds of array that the project passes around."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


def grid(x: Array, y: Array) -> Array:
    """The points (x, y) along the last axis, with a row of them for each y."""
    return np.stack(np.broadcast_arrays(x, y[:, None]), axis=-1)
