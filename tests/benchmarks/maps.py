"""A map's speed beside JAX's."""

import dataclasses
import time

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.maps import grid_points, outcomes_of
from gdstudio.experiment.dials import sweep_of
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.objective import traced
from gdstudio.problems.problem import Surface
from gdstudio.training.settings import Training
from gdstudio.work import complete

SIDE, STEPS, RATE, TRIES = 256, 500, 0.1, 11


def timed(work):
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def jax_map(scale=None):
    """A new function each time, so that its first call compiles. It gives where the runs end, and
    with the loss's scale also the first step within 1%, as a map's colours need."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def height(p):
        return (p[0] ** 2 + p[1] - 11) ** 2 + (p[0] + p[1] ** 2 - 7) ** 2

    def step(carry, t):
        p, m, v, goal, first = carry
        loss, g = jax.value_and_grad(height)(p)
        if scale:
            first = jnp.where((first < 0) & (loss < goal), t - 1, first)
        m, v = 0.9 * m + (1 - 0.9) * g, 0.999 * v + (1 - 0.999) * g**2
        p = p - RATE * (m / (1 - 0.9**t)) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
        return (p, m, v, goal, first), None

    def run(p):
        carry = p, 0 * p, 0 * p, 1e-6 * jnp.minimum(height(p), scale or 1), -1.0
        (p, *_, first), _ = jax.lax.scan(step, carry, jnp.arange(1.0, STEPS + 1))
        return (p, height(p), first) if scale else (p, height(p))

    compiled = jax.jit(jax.vmap(run))
    return lambda starts: [np.asarray(part) for part in compiled(starts)]


def rows():
    """(work, our seconds, {peer: seconds}): the best of several tries, taken by turns."""
    training = Training("adam", RATE, steps=STEPS, tolerance=0)
    sweep = sweep_of(study_of(Experiment(Surface("himmelblau"), (Run(training),))), 0)
    stopping = dataclasses.replace(sweep, training=replace(training, tolerance=None))
    side = np.linspace(-5, 5, SIDE)
    points = grid_points({"start.x": side, "start.y": side})
    starts = np.column_stack(list(points.values()))
    times = []
    for _ in range(TRIES):
        traced.cache_clear()  # our time includes tracing, and also every run's verdict
        ours, outcomes = timed(lambda: complete(outcomes_of(sweep, points)))
        peer = jax_map()
        first, (ends, losses) = timed(lambda peer=peer: peer(starts))
        warm, _ = timed(lambda peer=peer: peer(starts))
        peer = jax_map(sweep.objective.scale)
        paced, (_, _, within) = timed(lambda peer=peer: peer(starts))
        assert (outcomes.within == within).mean() > 0.999
        # In a few runs Adam's late instability magnifies the last digit.
        assert np.isclose(outcomes.end, ends, rtol=0, atol=1e-8).mean() > 0.999
        np.testing.assert_allclose(outcomes.end, ends, atol=0.02)
        np.testing.assert_allclose(outcomes.loss, losses, atol=0.02)
        traced.cache_clear()
        stopped, _ = timed(lambda: complete(outcomes_of(stopping, points)))
        times.append((ours, stopped, first, warm, paced))
    ours, stopped, first, warm, paced = np.min(times, axis=0).tolist()
    work = f"{SIDE}×{SIDE} starts of Adam on Himmelblau, {STEPS} steps"
    peers = {"JAX first, with steps to converge": paced, "JAX first": first, "JAX warm": warm}
    return [(work, ours, peers), ("The same, each run ending by the default rule", stopped, {})]
