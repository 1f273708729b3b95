"""How wrong a prediction is."""

from collections.abc import Callable
from dataclasses import dataclass

from gdstudio.autograd import Tensor, where


@dataclass(frozen=True)
class Loss:
    title: str
    per_row: Callable[[Tensor, Tensor], Tensor]  # of the predictions and the targets
    factor: float = 1.0
    summed: bool = False

    @property
    def squared(self) -> bool:
        return self.per_row is _squared

    def __call__(self, prediction: Tensor, y: Tensor, count: Tensor) -> Tensor:
        """The loss of some rows that stand for `count` rows."""
        each = self.per_row(prediction, y)
        total = each.sum() * (count / len(y)) if self.summed else each.mean()
        return total if self.factor == 1 else self.factor * total


def _squared(prediction: Tensor, y: Tensor) -> Tensor:
    return (prediction - y) ** 2


def _huber(prediction: Tensor, y: Tensor) -> Tensor:
    size = abs(prediction - y)
    # Squared within 1 of the target and absolute beyond, as torch.nn.HuberLoss is by default.
    return where(size < 1, 0.5 * (prediction - y) ** 2, size - 0.5)


def _log_loss(logit: Tensor, y: Tensor) -> Tensor:
    # Computed from the logit: the probability itself rounds to 0 or 1, and its log to infinity.
    return ((1 - 2 * y) * logit).softplus()


LOSSES = {
    "mse": Loss("Mean squared error", _squared),
    "half-mse": Loss("Half mean squared error", _squared, 0.5),
    "sse": Loss("Sum of squares", _squared, summed=True),
    "half-sse": Loss("Half sum of squares", _squared, 0.5, summed=True),
    "mae": Loss("Mean absolute error", lambda prediction, y: abs(prediction - y)),
    "huber": Loss("Huber loss", _huber),
    "log-loss": Loss("Log loss", _log_loss),
}
