import time

import numpy as np

from gdstudio.data.dataset import Dataset, Values
from gdstudio.notation import number
from gdstudio.problems.objective import traced
from gdstudio.problems.preparation import objective_of
from gdstudio.training.rules import read_lines


def milliseconds(seconds):
    return f"{number(1e3 * seconds, 3)} ms"


def best(work, repeats=5):
    """The shortest of several times, and the result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def cold(work):
    """Work that starts with nothing parsed, prepared or traced."""

    def afresh():
        for cache in (traced, objective_of, read_lines):
            cache.cache_clear()
        return work()

    return afresh


def jax_times(function, *arguments):
    """The first call, with its compilation, and a warm one; and the result."""
    import jax

    def first():
        jax.clear_caches()
        return jax.block_until_ready(jitted(*arguments))

    jitted = jax.jit(function)
    compiled, _ = best(first, 3)
    warm, result = best(lambda: jax.block_until_ready(jitted(*arguments)))
    return {"JAX first": compiled, "JAX warm": warm}, result


def rides(count):
    rng = np.random.default_rng(count)
    x = rng.uniform(1, 15, count)
    return x, 3 * x + 5 + rng.normal(0, 1.5, count)


def dataset(x, y):
    table = np.column_stack([x, y])
    return Dataset(
        "data", tuple(f"x{i + 1}" for i in range(table.shape[1] - 1)), "y", Values(table)
    )
