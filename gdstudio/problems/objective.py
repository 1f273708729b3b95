"""A problem made ready to compute: its loss and derivatives, at one point or at many."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.autograd import Replay, Tensor, gradients
from gdstudio.autograd.operations import Shape
from gdstudio.autograd.replay import pack
from gdstudio.data.scaling import Scaling

Batch = tuple[Array, ...]

_BLOCK = 30_000  # points × rows computed at once: small enough to stay in the cache


class Function(Protocol):
    """The loss of parameters on a batch. Equal functions share their traces."""

    def __call__(self, theta: Tensor, /, *batch: Any) -> Tensor: ...

    def __hash__(self) -> int: ...


def _loss(function: Function, theta: Tensor, *batch: Tensor) -> list[Tensor]:
    return [function(theta, *batch)]


def _slope(function: Function, theta: Tensor, *batch: Tensor) -> list[Tensor]:
    loss = function(theta, *batch)
    return [loss, *gradients(loss, [theta])]


def _bend(function: Function, theta: Tensor, direction: Tensor, *batch: Tensor) -> list[Tensor]:
    """The gradient of the slope along a direction."""
    _, gradient = _slope(function, theta, *batch)
    return gradients((gradient * direction).sum(), [theta])


@lru_cache(maxsize=128)
def traced(recipe: Callable[..., list[Tensor]], subject: Any, shapes: tuple[Shape, ...]) -> Replay:
    """Trace `recipe(subject, *inputs)`, once for each subject and set of input shapes."""
    return Replay(lambda *inputs: recipe(subject, *inputs), shapes)


@dataclass(frozen=True, eq=False, kw_only=True)
class Objective:
    """Points are in the space trained in, with the parameters along their last axis."""

    names: tuple[str, ...]
    labels: tuple[str, ...]  # the names with their units, for axes
    loss_label: str
    function: Function
    whole: Batch  # the batch that gives the loss on all the data
    scale: float  # a natural size for a difference of losses, so that rules need no units
    quadratic: bool
    convex: bool
    scaling: Scaling | None = None

    @property
    def rows(self) -> int:
        """How many rows batches are drawn from."""
        return 0

    @property
    def cost(self) -> int:
        """Roughly how many numbers one evaluation on all the data handles."""
        return self.cost_of(self.whole)

    @property
    def affords_hessian(self) -> bool:
        """Whether one takes under a second or so. It cannot be interrupted."""
        return self.convex or self.cost * len(self.names) < 3e7

    def cost_of(self, batch: Batch) -> int:
        rows = len(batch[0]) if self.rows else 1
        return rows * max(1, len(self.names) // 4)

    def is_parabola(self, direction: Array) -> bool:
        """Whether the loss is known to be one along every line in this direction."""
        return self.quadratic

    def batch(self, rows: Indices) -> Batch:
        raise NotImplementedError

    def initial(self, seed: int) -> Array:
        """Where a run starts unless told otherwise."""
        raise NotImplementedError

    def to_own(self, points: Array) -> Array:
        """Convert to the data's own units."""
        return self.scaling.to_own(points) if self.scaling else points

    def to_trained(self, points: Array) -> Array:
        return self.scaling.to_trained(points) if self.scaling else points

    def loss(self, points: Array, batch: Batch | None = None) -> Array:
        return self.evaluate(_loss, [points], batch)[0]

    def slope(self, points: Array, batch: Batch | None = None) -> tuple[Array, Array]:
        """The loss and its gradient."""
        loss, gradient = self.evaluate(_slope, [points], batch)
        return loss, gradient

    def bend(self, points: Array, directions: Array, batch: Batch | None = None) -> Array:
        """The Hessian times a direction, for about the cost of two gradients."""
        return self.evaluate(_bend, list(np.broadcast_arrays(points, directions)), batch)[0]

    def hessian(self, points: Array, batch: Batch | None = None) -> Array:
        rows = self.bend(points[..., None, :], np.eye(len(self.names)), batch)
        with np.errstate(all="ignore"):
            return rows / 2 + rows.swapaxes(-1, -2) / 2  # symmetric but for rounding

    @np.errstate(all="ignore")
    def evaluate(
        self, recipe: Callable[..., list[Tensor]], vectors: list[Array], batch: Batch | None = None
    ) -> list[Array]:
        """Replay `recipe(function, *vectors, *batch)` over the vectors' leading axes."""
        batch = self.whole if batch is None else batch
        *leading, size = vectors[0].shape
        shapes = ((size,),) * len(vectors) + tuple(part.shape for part in batch)
        replay = traced(recipe, self.function, shapes)
        if not leading:
            results = replay.one(*map(pack, (*vectors, *batch)))
            return [np.reshape(r, shape) for r, shape in zip(results, replay.shapes, strict=True)]
        return replay.many(*vectors, *batch, block=max(1, _BLOCK // self.cost_of(batch)))
