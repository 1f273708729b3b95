"""The loss on a 400×400 grid, from a new problem."""

import jax
import jax.numpy as jnp
import numpy as np
from timing import best, cold, dataset, jax_times, rides
from training import line, logistic, rosenbrock

from gdstudio.analysis.plane import pair_plane
from gdstudio.analysis.section import Section
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.work import complete


def saturation(xp, p, x, y):
    return ((p[0] * x / (p[1] + x) - y) ** 2).mean()


def stretched(xp, p, x, y):
    return ((50 * xp.exp(-((x / p[0]) ** p[1])) - y) ** 2).mean()


def reciprocal(xp, p, x, y):
    return ((x / (p[0] + p[1] * x) - y) ** 2).mean()


def compare(work, problem, loss, data):
    axis = np.linspace(0.1, 5, 400)

    def with_jax(axis, data):
        row = jax.vmap(lambda u, v: loss(jnp, (u, v), *data), (0, None))
        return jax.vmap(row, (None, 0))(axis, axis)

    def landscape():
        objective = objective_of(problem)
        plane = pair_plane(objective, (0, 1), np.zeros(2))
        return complete(Section(objective, plane, objective.whole).over(axis, axis))

    seconds, ours = best(cold(landscape))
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
    for model, loss in (
        ("a*x/(b + x)", saturation),
        ("50*exp(-(x/a)^b)", stretched),
        ("x/(a + b*x)", reciprocal),
    ):
        yield compare(f"`{model}`, 240 rows", Fit(dataset(*year), model), loss, year)
