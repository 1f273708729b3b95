"""Standardizing inputs, and converting parameters between the two sets of units."""

from dataclasses import dataclass

import numpy as np

from gdstudio.arrays import Array


def centre_and_spread(columns: Array) -> tuple[Array, Array]:
    """Each column's mean and population standard deviation, which is 0 if it is constant."""
    centre = columns.mean(axis=0)
    size = np.maximum(columns.max(axis=0), -columns.min(axis=0))
    unit = np.where(size > 0, size, 1.0)  # dividing first keeps the squares from overflowing
    spread = unit * np.array([(c / u).std() for c, u in zip(columns.T, unit, strict=True)])
    # Three values of 0.1 have a spread of 1e-17, so constancy is judged against their size.
    constant = spread <= 4 * np.finfo(float).eps * size
    return np.where(constant, columns[0], centre), np.where(constant, 0.0, spread)


@dataclass(frozen=True, eq=False)
class Scaling:
    """z = (x − centre) / spread, for a model that starts with `width` weighted sums of its inputs.

    Such a model's parameters begin with an inputs × width table of weights and then `width`
    biases. Only those depend on the inputs' units.
    """

    centre: Array
    spread: Array
    width: int = 1

    @classmethod
    def of(cls, x: Array, width: int = 1) -> "Scaling":
        centre, spread = centre_and_spread(x)
        return cls(centre, np.where(spread > 0, spread, 1.0), width)

    def apply(self, x: Array) -> Array:
        return (x - self.centre) / self.spread

    def to_own(self, points: Array) -> Array:
        """Parameters that give on x the predictions that `points` give on z."""
        return self._convert(points, 1 / self.spread, -self.centre / self.spread)

    def to_trained(self, points: Array) -> Array:
        return self._convert(points, self.spread, self.centre)

    def _convert(self, points: Array, gain: Array, shift: Array) -> Array:
        count = len(gain) * self.width
        weights = points[..., :count].reshape(*points.shape[:-1], len(gain), self.width)
        converted = points.copy()
        with np.errstate(all="ignore"):  # a diverged run holds infinities
            converted[..., :count] *= np.repeat(gain, self.width)
            converted[..., count : count + self.width] += np.einsum("i,...ij->...j", shift, weights)
        return converted
