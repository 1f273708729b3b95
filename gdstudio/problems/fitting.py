"""The objective of fitting a model to data."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from msgspec.structs import replace

from gdstudio.arrays import Array, Indices
from gdstudio.autograd import Tensor, gradients
from gdstudio.autograd.tensor import lift
from gdstudio.data.dataset import LARGEST_VALUE, Dataset, Values
from gdstudio.data.scaling import Scaling
from gdstudio.errors import InputError
from gdstudio.problems.formula import Formula
from gdstudio.problems.generated import Curve
from gdstudio.problems.losses import LOSSES, Loss
from gdstudio.problems.models import Linear, Model, Network, Typed, kind_of, model_of
from gdstudio.problems.objective import Batch, Objective
from gdstudio.problems.problem import Fit, Interval, Split

_BLOCK = 4096  # rows


@dataclass(frozen=True)
class FitLoss:
    model: Model
    loss: Loss
    l1: float
    l2: float

    def __call__(self, theta: Tensor, x: Tensor, y: Tensor, count: Tensor) -> Tensor:
        total = self.loss(self.model(theta, x), y, count)
        for weights in self.model.weights(theta) if self.l1 or self.l2 else ():
            if self.l1:
                total = total + self.l1 * abs(weights).sum()
            if self.l2:
                total = total + self.l2 * (weights**2).sum()
        return total


@dataclass(frozen=True, eq=False, kw_only=True)
class FitObjective(Objective):
    function: FitLoss
    data: Dataset  # the rows trained on
    x: Array  # their features, as the model sees them
    held_out: Dataset | None
    truth: Formula | None  # the function behind generated data

    @property
    def model(self) -> Model:
        return self.function.model

    @property
    def classifies(self) -> bool:
        return self.function.loss is LOSSES["log-loss"]

    @property
    def rows(self) -> int:
        return len(self.x)

    @cached_property
    def penalized(self) -> Indices:
        """The positions of the parameters that penalties apply to."""
        positions = self.model.weights(lift(np.arange(float(len(self.names)))))
        return np.concatenate([part.data.ravel() for part in positions]).astype(np.intp)

    def is_parabola(self, direction: Array) -> bool:
        if isinstance(self.model, Typed) and self.function.loss.squared and not self.function.l1:
            return self.model.formula.degree([*compress(self.names, direction)]) <= 1
        return self.quadratic

    def slope(self, points: Array, batch: Batch | None = None) -> tuple[Array, Array]:
        """A network's layers fit in the cache only for a block of rows. Each block stands for all
        the rows, so the whole is their weighted mean."""
        batch = self.whole if batch is None else batch
        layered = isinstance(self.function, FitLoss) and isinstance(self.model, Network)
        if not layered or len(batch[0]) < 2 * _BLOCK:
            return super().slope(points, batch)
        x, y, count = batch
        loss, gradient = np.zeros(points.shape[:-1]), np.zeros(points.shape)
        for at in range(0, len(y), _BLOCK):
            block = x[at : at + _BLOCK], y[at : at + _BLOCK], count
            for total, part in zip((loss, gradient), super().slope(points, block), strict=True):
                with np.errstate(all="ignore"):
                    total += part * (len(block[1]) / len(y))
        return loss, gradient

    def row_weight(self, batch: Batch) -> float:
        """What each row's own loss is multiplied by in the loss of a batch."""
        loss, (_, y, count) = self.function.loss, batch
        return loss.factor * (float(count) if loss.summed else 1) / len(y)

    def batch(self, rows: Indices) -> Batch:
        """The batch of these rows. Leading axes of `rows` give several batches at once."""
        return self.x[rows], self.data.y[rows], np.full(rows.shape[:-1], float(rows.shape[-1]))

    def sampled(self, rows: Indices) -> "FitObjective":
        """A cheaper objective, in which these rows stand for all."""
        batch = self.x[rows], self.data.y[rows], np.array(float(self.rows))
        return dataclasses.replace(self, whole=batch)

    def initial(self, seed: int) -> Array:
        if isinstance(self.model, Network):
            theta = self.model.initial(np.random.default_rng([seed, 1]))
            if self.scaling and not self.classifies:
                # From outputs of about 1, no rate gets to salaries or years: start at their size.
                theta[-1 - self.model.widths[-2] :] *= self.data.y.std()
                theta[-1] += self.data.y.mean()
            return theta
        return np.full(len(self.names), float(isinstance(self.model, Typed)))

    def features(self, x: Array) -> Array:
        """Inputs as the model sees them, scaled by the training rows' statistics alone."""
        features = self.model.features(x)
        return self.scaling.apply(features) if self.scaling else features

    @np.errstate(all="ignore")
    def predict(self, point: Array, x: Array) -> Array:
        """The target, or the probability of class 1, for inputs in the data's own units."""
        output = self.model(lift(point), lift(self.features(x)))
        return (output.sigmoid() if self.classifies else output).data

    def jacobian(self, points: Array, batch: Batch) -> tuple[Array, Array]:
        """The residuals, and their derivatives with a row for each row of the batch."""
        pairs = np.broadcast_arrays(points[..., None, :], np.eye(len(self.names)))
        residuals, slopes = self.evaluate(_residuals, list(pairs), batch)
        return residuals[..., 0, :], slopes.swapaxes(-1, -2)

    def held_out_loss(self, points: Array) -> Array:
        """The loss on the held-out rows, without any penalty."""
        (loss,) = self.evaluate(_unpenalized, [points], self.held_out_batch)
        return loss

    @cached_property
    def held_out_batch(self) -> Batch:
        assert self.held_out
        return _whole(self.function, self.features(self.held_out.x), self.held_out.y)


def _unpenalized(function: FitLoss, theta: Tensor, *batch: Tensor) -> list[Tensor]:
    x, y, count = batch
    return [function.loss(function.model(theta, x), y, count)]


def _residuals(function: FitLoss, theta: Tensor, direction: Tensor, *batch: Tensor) -> list[Tensor]:
    """The residuals and how they change along a direction.

    A backward pass gives Jᵀu for any u. That is linear in u, so a second pass gives J·direction.
    """
    x, y, _ = batch
    residuals, u = function.model(theta, x) - y, Tensor(np.ones(y.shape))
    (pulled,) = gradients((residuals * u).sum(), [theta])
    return [residuals, *gradients((pulled * direction).sum(), [u])]


def fit_objective(fit: Fit) -> FitObjective:
    data, held_out = _split(fit)
    model = model_of(fit.model, data.inputs, fit.activation)
    function = FitLoss(model, LOSSES[fit.loss], fit.l1, fit.l2)
    for rows in filter(None, (data, held_out)):
        _check_classes(fit, rows)

    x, scaling = model.features(data.x), None
    if x is not data.x and not np.abs(x).max() <= LARGEST_VALUE:
        raise InputError(f"The powers of {data.inputs[0]} in {fit.model} grow beyond 1e100.")
    if fit.standardize and not isinstance(model, Typed):
        scaling = Scaling.of(x, model.widths[1] if isinstance(model, Network) else 1)
        x = scaling.apply(x)

    linear = isinstance(model, Linear) or (
        isinstance(model, Typed) and model.formula.degree(model.names) <= 1
    )
    return FitObjective(
        names=model.names,
        labels=_labels(fit, model, data, scaling is not None),
        loss_label=function.loss.title.lower() + (" + penalty" if fit.l1 or fit.l2 else ""),
        function=function,
        whole=_whole(function, x, data.y),
        scale=_scale(function.loss, data.y),
        quadratic=linear and function.loss.squared and not fit.l1,
        convex=linear,
        scaling=scaling,
        data=data,
        x=x,
        held_out=held_out,
        truth=fit.data.truth if isinstance(fit.data, Curve) else None,
    )


def _whole(function: FitLoss, x: Array, y: Array) -> Batch:
    """All the rows, or a few that give a linear model the same squared loss for all parameters.

    That loss depends on the rows only through their mean and their scatter RᵀR, where R comes from
    a QR of the centred [x y]. With m rows in R, the 2m rows mean ± √(m/n)·R share both.
    """
    n, m = len(y), x.shape[1] + 1
    if isinstance(function.model, Linear) and function.loss.squared and n > 2 * m:
        mean = np.append(x.mean(axis=0), y.mean())
        block = max(_BLOCK, 4 * m)  # the Rs of blocks combine, and small blocks stay in the cache
        parts = [
            np.linalg.qr(np.column_stack([x[at : at + block], y[at : at + block]]) - mean, "r")
            for at in range(0, n, block)
        ]
        offsets = np.sqrt(m / n) * np.linalg.qr(np.vstack(parts), "r")
        rows = np.vstack([mean + offsets, mean - offsets])
        x, y = rows[:, :-1], rows[:, -1]
    return np.ascontiguousarray(x), np.ascontiguousarray(y), np.array(float(n))


def _scale(loss: Loss, y: Array) -> float:
    """The loss of ignoring the inputs: of predicting the mean, or 0 if the target is constant."""
    guess = y.mean() if np.ptp(y) > 0 and loss is not LOSSES["log-loss"] else 0.0
    return loss(lift(guess), lift(y), lift(len(y))).item() or 1.0


def _split(fit: Fit) -> tuple[Dataset, Dataset | None]:
    data = fit.data if isinstance(fit.data, Dataset) else fit.data.dataset()
    match fit.holdout:
        case Interval(low, high, count):
            if not isinstance(fit.data, Curve):
                raise InputError("Only generated data has a true function to hold out.")
            return data, replace(fit.data, low=low, high=high, count=count, noise=0.0).dataset()
        case Split(share, seed):
            rows = data.rows.array
            if len(rows) < 2:
                raise InputError("One row cannot be split into training and held-out rows.")
            count = min(max(1, round(share * len(rows))), len(rows) - 1)
            held = np.random.default_rng(seed).permutation(len(rows)) < count
            return replace(data, rows=Values(rows[~held])), replace(data, rows=Values(rows[held]))
        case Dataset() if len(fit.holdout.inputs) != len(data.inputs):
            raise InputError(f"{fit.holdout.name} needs the same columns as {data.name}.")
    return data, fit.holdout


def _check_classes(fit: Fit, data: Dataset) -> None:
    if kind_of(fit.model) == "logistic" and fit.loss != "log-loss":
        raise InputError(f"The logistic model needs the loss log-loss, not {fit.loss}.")
    if fit.loss == "log-loss" and not np.isin(data.y, (0, 1)).all():
        raise InputError(f"Log loss needs two classes, but {data.target} holds other values.")


def _labels(fit: Fit, model: Model, data: Dataset, standardized: bool) -> tuple[str, ...]:
    if not isinstance(model, Linear):
        return tuple(f"{name} (standardized)" if standardized else name for name in model.names)
    unit = "log-odds" if fit.loss == "log-loss" else data.target
    inputs = list(data.inputs)
    if model.powers:
        inputs += [f"{inputs[0]}^{power}" for power in range(2, model.size + 1)]
    if standardized:
        units = [f"{unit} per standardized {name}" for name in inputs]
        units.append(f"{unit} at the mean {data.inputs[0] if model.size == 1 else 'inputs'}")
    elif (*inputs, unit) == ("x", "y"):
        units = ["slope", "intercept"]
    else:
        units = [*(f"{unit} per {name}" for name in inputs), unit]
    return tuple(f"{name} ({unit})" for name, unit in zip(model.names, units, strict=True))
