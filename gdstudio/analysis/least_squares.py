"""Minima in closed form: of sums of squares, through QR, and of quadratic surfaces."""

from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Linear
from gdstudio.problems.objective import Objective
from gdstudio.work import Work

_BLOCK = 4096  # rows factored at once: few enough to stay in the cache
_NOTHING = 1e-14  # of the largest singular value: a smaller one is the data's own rounding


class Solution(NamedTuple):
    own: Array  # in the data's own units
    unique: bool


def triangle(objective: FitObjective, point: Array) -> Work[Array]:
    """R from a QR of [J r], the residuals' Jacobian beside the residuals, in the data's units.

    For any step d, |J·d + r| equals |R·(d, 1)|, so these few rows stand for all. A built-in
    model's residuals are those at zero, whatever `point` is.
    """
    rows, size = objective.data.rows.array, len(point)
    built_in = isinstance(objective.model, Linear)
    # Measuring from the first row keeps the digits of inputs such as years.
    origin = np.append(objective.model.features(rows[:1, :-1]), -rows[0, -1])
    r = np.zeros((size + 1, size + 1))
    for at in range(0, len(rows), _BLOCK):
        yield
        x, y = rows[at : at + _BLOCK, :-1], rows[at : at + _BLOCK, -1]
        if built_in:
            block = np.ones((len(y), size + 1), order="F")
            block[:, 1:-1], block[:, -1] = objective.model.features(x), -y
            block[:, 1:] -= origin
        else:
            residuals, jacobian = objective.jacobian(point, (x, y, np.array(float(len(y)))))
            block = np.column_stack([jacobian, residuals])
        r = np.asarray(np.linalg.qr(np.vstack([np.linalg.qr(block, "r"), r]), "r"))
    if built_in:  # with the column of ones first, the origin touches only the first row
        r[0, 1:] += r[0, 0] * origin
        r[:, :-1] = np.roll(r[:, :-1], -1, axis=1)
    return r


@np.errstate(all="ignore")
def solve(objective: FitObjective, r: Array) -> Solution | None:
    """The best fit of a model that is linear in its parameters, from its triangle at zero."""
    if not np.isfinite(r).all():
        return None
    function, size = objective.function, len(objective.names)
    if function.l2:  # the penalty is a sum of squares too, of the weights as trained
        weights = objective.to_trained(np.eye(size)).T[objective.penalized]
        every_row = objective.x, objective.data.y, np.array(float(objective.rows))
        rows = np.sqrt(function.l2 / objective.row_weight(every_row)) * weights
        r = np.vstack([r, np.column_stack([rows, np.zeros(len(rows))])])
    inverse, idle = _invert(r[:, :-1])
    own = -inverse @ r[:, -1]
    if len(idle):  # descent from zero never moves along a direction that changes nothing
        along = np.linalg.qr(objective.to_trained(idle).T).Q
        point = objective.to_trained(own)
        own = objective.to_own(point - along @ (along.T @ point))
    return Solution(own + 0.0, not len(idle))  # adding 0 turns -0 into 0


@np.errstate(all="ignore")
def standard_errors(objective: FitObjective, r: Array) -> Array | None:
    """The roots of the diagonal of s²(JᵀJ)⁻¹, where s² estimates the variance of the noise."""
    function, freedom = objective.function, objective.rows - len(objective.names)
    if function.l1 or function.l2 or freedom < 1 or not np.isfinite(r).all():
        return None
    inverse, idle = _invert(r[:, :-1])
    errors: Array = np.hypot.reduce(inverse, axis=1) * abs(r[-1, -1]) / np.sqrt(freedom)
    return None if len(idle) else errors


def _invert(matrix: Array) -> tuple[Array, Array]:
    """A left inverse, and a row for each direction that the matrix sends to nothing.

    Columns are scaled to unit length first, so that the parameters' units decide nothing.
    """
    lengths = np.hypot.reduce(matrix, axis=0)
    lengths[lengths == 0] = 1
    left, singular, right = np.linalg.svd(matrix / lengths, full_matrices=False)
    kept = singular > _NOTHING * singular[0]
    idle = np.where(np.abs(right[~kept]) > _NOTHING, right[~kept], 0) / lengths
    if kept.all():  # substitution keeps more digits than the singular vectors do
        q, upper = np.linalg.qr(matrix)
        return np.linalg.solve(upper, q.T), idle
    return (right[kept] / lengths).T / singular[kept] @ left[:, kept].T, idle


@np.errstate(all="ignore")
def bottom_of_bowl(objective: Objective, start: Array) -> Solution | None:
    """Where a quadratic surface's gradient, H·theta + g, is zero. None if it falls for ever."""
    zero = np.zeros_like(start)
    hessian, (loss, slope) = objective.hessian(zero), objective.slope(zero)
    if not np.isfinite(hessian + slope + loss).all():
        return None
    unit = np.where(hessian.diagonal(), np.abs(hessian.diagonal()), 1) ** -0.5
    bends, directions = np.linalg.eigh(hessian * unit * unit[:, None])
    slopes, flat = directions.T @ (slope * unit), np.abs(bends) <= _NOTHING * len(start)
    if (bends[~flat] < 0).any() or (np.abs(slopes[flat]) > 1e-12 * np.abs(slopes).max()).any():
        return None
    point = -unit * (directions[:, ~flat] @ (slopes[~flat] / bends[~flat]))
    along = np.linalg.qr(directions[:, flat] * unit[:, None]).Q  # descent keeps the start's share
    return Solution(point + along @ (along.T @ (start - point)) + 0.0, not flat.any())
