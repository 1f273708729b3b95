"""The few steps of a long run that give its picture."""

from collections.abc import Sequence

import numpy as np

from gdstudio.arrays import Array, Indices

EXACT = 2048  # this many steps are always kept
_BLOCKS = 192  # for each doubling of the number of steps


def extremes(columns: Sequence[Array], first: int, stop: int) -> Indices:
    """The first steps, and after them each block's lowest and highest value of every column.

    Unlike every k-th step, these keep the width of a zigzag and the spikes of batch noise.
    """
    if stop - first <= EXACT:
        return np.arange(first, stop)
    kept, at = [np.arange(first, first + EXACT), np.array([stop - 1])], first + EXACT
    while at < stop:
        size = min((at - first) // _BLOCKS, stop - at)
        starts = np.arange(at, min(2 * at - first, stop) - size + 1, size)
        for values in columns:
            blocks = values[at : starts[-1] + size].reshape(-1, size)
            kept += [starts + blocks.argmin(axis=1), starts + blocks.argmax(axis=1)]
        at = int(starts[-1]) + size
    return np.unique(np.concatenate(kept))


def glimpse(count: int) -> Indices:
    """A first look that costs the same at any length. Pairs of steps show a zigzag's both sides."""
    later = (256 * 1.02 ** np.arange(np.log(count / 256) / np.log(1.02))).astype(np.intp)
    steps = np.concatenate([np.arange(256), later, later + 1, [count - 1]])
    return np.unique(steps[steps < count])
