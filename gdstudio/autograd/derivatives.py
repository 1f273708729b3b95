"""Gradients as values: they leave `.grad` alone, and can be differentiated again."""

from collections.abc import Sequence

import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd.backward import backpropagate, in_order
from gdstudio.autograd.slips import check_differentiable
from gdstudio.autograd.tensor import Tensor, lift


def gradients(result: Tensor, sources: Sequence[Tensor]) -> list[Tensor]:
    """The gradient of `result` for each source."""
    if isinstance(sources, Tensor):  # its elements would be new nodes, with gradients of zero
        raise TypeError("Give the sources as a list, as in gradients(loss, [w]).")
    order = in_order([result])
    check_differentiable(result, order)
    found = dict(backpropagate(order, lift(np.ones(result.shape)), sources))
    return [found[s] if s in found else lift(np.zeros(s.shape)) for s in sources]


def hessian(result: Tensor, sources: Sequence[Tensor]) -> Array:
    """The exact second derivatives of `result`, over the elements of the sources in order."""
    slopes = [slope for gradient in gradients(result, sources) for slope in gradient.reshape(-1)]
    rows = [[second.data.ravel() for second in gradients(slope, sources)] for slope in slopes]
    return np.array([np.concatenate(row) for row in rows])
