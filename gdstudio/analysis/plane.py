"""The plane through parameter space that a landscape shows."""

from dataclasses import dataclass

import numpy as np

from gdstudio.arrays import Array
from gdstudio.problems.objective import Objective


@dataclass(frozen=True, eq=False)
class Plane:
    """The points origin + u·basis[0] + v·basis[1]. The basis is orthonormal."""

    origin: Array
    basis: Array
    labels: tuple[str, ...]
    pair: tuple[int, int] | None  # the parameters that u and v are, if they are any
    share: float = 1.0  # of a path's movement that lies in the plane

    def flatten(self, points: Array) -> Array:
        if self.pair:
            return (
                points if len(self.origin) == 2 and self.pair == (0, 1) else points[..., self.pair]
            )
        with np.errstate(all="ignore"):
            return np.asarray((points - self.origin) @ self.basis.T)

    def lift(self, coordinates: Array) -> Array:
        return np.asarray(self.origin + coordinates @ self.basis)


def pair_plane(objective: Objective, pair: tuple[int, int], through: Array) -> Plane:
    """Two parameters move; the others stay as they are in `through`."""
    origin = through.copy()
    origin[list(pair)] = 0
    basis = np.zeros((2, len(origin)))
    basis[(0, 1), pair] = 1
    return Plane(origin, basis, tuple(objective.labels[i] for i in pair), pair)


def path_plane(path: Array) -> Plane:
    """The plane through a path's end that holds the most of it: its two principal directions."""
    steps = np.unique(np.geomspace(1, len(path), 200).astype(int)) - 1
    points = path[steps][(np.abs(path[steps]) < 1e100).all(axis=1)]
    end = points[-1] if len(points) else path[0]
    offsets = np.vstack([points - end, np.zeros((2, len(end)))])
    _, sizes, directions = np.linalg.svd(offsets, full_matrices=False)
    # A direction's sign is arbitrary. Fixing it keeps the picture from flipping during a drag.
    basis = directions[:2] * np.where(directions[:2] @ offsets[0] > 0, -1, 1)[:, None]
    share = float((sizes[:2] ** 2).sum() / (sizes**2).sum()) if sizes.any() else 1.0
    return Plane(end, basis, ("the path's main direction", "its second direction"), None, share)
