"""The loss on a 400×400 grid, from a new problem."""

import jax
import jax.numpy as jnp
import numpy as np
from timing import best, cold, dataset, jax_times, rides
from training import line, logistic, rosenbrock

from gdstudio.figures.relief import grid
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface


def saturation(xp, p, x, y):
    return ((p[0] * x / (p[1] + x) - y) ** 2).mean()


def compare(work, problem, loss, data):
    axis = np.linspace(0.1, 5, 400)

    def with_jax(axis, data):
        row = jax.vmap(lambda u, v: loss(jnp, (u, v), *data), (0, None))
        return jax.vmap(row, (None, 0))(axis, axis)

    seconds, ours = best(cold(lambda: objective_of(problem).loss(grid(axis, axis))))
    peers, theirs = jax_times(with_jax, axis, data)
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    return f"Landscape 400×400, {work}", seconds, peers


def rows():
    year = rides(240)
    classes = year[0], (year[1] > 29).astype(float)
    yield compare("line, 240 rows", Fit(dataset(*year)), line, year)
    yield compare("Rosenbrock", Surface("rosenbrock"), rosenbrock, ())
    yield compare(
        "logistic, 240 rows", Fit(dataset(*classes), "logistic", "log-loss"), logistic, classes
    )
    yield compare("typed model, 240 rows", Fit(dataset(*year), "a*x/(b + x)"), saturation, year)
