"""Replay is held to the plain engine, which the other tests hold to calculus."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdstudio.autograd import Replay, Tensor, gradients, stack
from gdstudio.autograd.operations import OPERATIONS
from gdstudio.autograd.replay import pack, store_runs
from gdstudio.autograd.runs import Runs
from gdstudio.autograd.tensor import apply

ELEMENTWISE = [name for name, operation in OPERATIONS.items() if operation.on_floats]
AWKWARD = [0.0, 1.0, -1.0, 0.5, -2.5, 800.0, -800.0, 1e200, -1e308, np.inf, -np.inf, np.nan]


@np.errstate(all="ignore")
def check(function, runs):
    """`runs` holds, for each run, a value for every input."""
    replay = Replay(function, [np.shape(value) for value in runs[0]])
    together = replay.many(*map(np.array, zip(*runs, strict=True)))
    for i, values in enumerate(runs):
        alone = replay.one(*map(pack, values))
        for plain, one, many in zip(function(*map(Tensor, values)), alone, together, strict=True):
            np.testing.assert_allclose(np.reshape(one, plain.shape), plain.data, 1e-9, 1e-11)
            np.testing.assert_allclose(many[i], plain.data, 1e-9, 1e-11)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_each_operation_overflows_as_the_engine_does(name):
    count = len(OPERATIONS[name].rules)
    values = AWKWARD if count < 3 else [0.0, 1.0, np.nan]
    check(lambda *xs: [apply(name, *xs)], list(itertools.product(values, repeat=count)))


MOVES = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: a - 2 * b,
    lambda a, b: a / (1 + b**2),
    lambda a, b: a.where(a > b, b * 1.0),
    lambda a, b: a.tanh(),
    lambda a, b: a.sigmoid() + b.relu(),
    lambda a, b: a.mean() * b,
    lambda a, b: a.sum(axis=0) if a.ndim == 2 else a.sum(),
    lambda a, b: a[..., ::-1] if a.ndim else a,
    lambda a, b: a.reshape(-1)[0] * b,
    lambda a, b: (a.T @ a).mean(axis=0) if a.ndim == 2 else a,
    lambda a, b: (a @ b).sum() if a.ndim and b.ndim == 1 else b,
    lambda a, b: stack([a.sum(), b.sum()]).sin().sum(),
]


@settings(max_examples=120)
@given(
    width=st.sampled_from([1, 3, 12, 30]),
    moves=st.lists(st.tuples(st.sampled_from(MOVES), st.integers(), st.integers()), max_size=8),
    scale=st.sampled_from([1.0, 1.0, np.inf, np.nan]),
    seed=st.integers(0, 99),
)
def test_any_graph_and_its_gradient_replay_as_the_engine_computes_them(width, moves, scale, seed):
    def function(*inputs):
        nodes = list(inputs)
        for move, i, j in moves:
            nodes.append(move(nodes[-1 - i % len(nodes)], nodes[j % len(nodes)]))
        return [nodes[-1], *gradients(nodes[-1].sum(), inputs)]

    rng = np.random.default_rng(seed)
    shapes = [(), (width,), (3, width)]
    runs = [[rng.normal(size=shape) for shape in shapes] for _ in range(3)]
    runs[0][0] = runs[0][0] * scale
    check(function, runs)


def test_runs_share_the_inputs_that_have_no_leading_axes():
    x = np.linspace(0, 1, 50)
    replay = Replay(lambda w, b, x: [((w * x + b) ** 2).mean()], [(), (), (50,)])
    w, b = np.arange(3.0)[:, None], np.arange(4.0)
    expected = w**2 * (x**2).mean() + 2 * w * b * x.mean() + b**2
    np.testing.assert_allclose(replay.many(w, b, x)[0], expected)


def test_a_scan_carries_on_through_a_turn_in_which_floats_raise():
    replay = Replay(lambda total, k, x: [(k * x).exp(), total + 1 / x], [(), (), ()])
    with np.errstate(all="ignore"):
        kept, carry = replay.scan([0.0], [2.0], [[1.0], [500.0], [-2.0], [0.0]])
    np.testing.assert_allclose(kept, [[np.e**2, np.inf, np.e**-4, 1], [0, 1, 1.002, 0.502]])
    assert list(carry) == [np.inf]
    assert replay.scan([0.0], [1.0, 4.0], [[], []])[1] == [0.5]  # now x is fixed too


@settings(max_examples=150)
@given(
    width=st.sampled_from([1, 3, 30]),
    moves=st.lists(
        st.tuples(st.sampled_from(MOVES[:10]), st.integers(), st.integers()), max_size=6
    ),
    picks=st.lists(st.integers(), min_size=4, max_size=4),
)
def test_reusing_memory_changes_no_step_even_if_it_swaps_or_repeats_values(width, moves, picks):
    def step(*inputs):
        nodes = list(inputs)
        for move, i, j in moves:
            nodes.append(move(nodes[-1 - i % len(nodes)], nodes[j % len(nodes)]))
        vectors = [node for node in nodes if node.ndim]
        return [vectors[-1 - pick % len(vectors)] for pick in picks]

    rng, shapes = np.random.default_rng(0), [(width,)] * 4
    *carry, shared = *rng.uniform(-1, 1, (3, 5, width)), rng.uniform(-1, 1, width)
    replay, runs = Replay(step, shapes), Runs([*carry, shared], shapes, 5, 3)
    for turn in range(4):
        if turn == 2:
            runs.keep(np.array([0, 3, 4]))
            carry = [value[[0, 3, 4]] for value in carry]
        plain = [step(*map(Tensor, (*values, shared))) for values in zip(*carry, strict=True)]
        expected = np.array([[node.data for node in nodes] for nodes in plain]).swapaxes(0, 1)
        found, carry = np.empty(expected.shape), expected[1:]
        for array, value in zip(found, [*runs.step(replay), *runs.values], strict=False):
            store_runs(array, value)
        np.testing.assert_allclose(found, expected, 1e-9, 1e-11)


def test_blocks_of_runs_give_what_all_at_once_do():
    x, w = np.linspace(0, 1, 50), np.arange(7.0)
    (found,) = Replay(lambda w, x: [(w * x).exp()], [(), (50,)]).many(w, x, block=3)
    np.testing.assert_allclose(found, np.exp(w[:, None] * x))
