"""The kinds of array that the project passes around."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


def grid(x: Array, y: Array) -> Array:
    """The points (x, y) along the last axis, with a row of them for each y."""
    return np.stack(np.broadcast_arrays(x, y[:, None]), axis=-1)


@np.errstate(all="ignore")
def lengths(vectors: Array) -> Array:
    """Of an array of vectors along the last axis."""
    length = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    odd = ~((length > 1e-150) & (length < 1e150))  # where squares overflow or vanish
    length[odd] = np.hypot.reduce(np.abs(vectors[odd]), axis=-1)
    return np.asarray(length)
