"""From a new problem to a finished run. Every side records the parameters after each step."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from timing import best, cold, dataset, jax_times, rides

from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.generated import Pattern
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.descent import Descent
from gdstudio.training.settings import Training
from gdstudio.work import complete

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(1)  # faster than two on tensors this small


def line(xp, p, x, y):
    return ((p[0] * x + p[1] - y) ** 2).mean()


def logistic(xp, p, x, y):
    z = p[0] * x + p[1]
    if xp is torch:
        return torch.nn.functional.binary_cross_entropy_with_logits(z, y)
    return optax.sigmoid_binary_cross_entropy(z, y).mean()


def decay(xp, p, x, y):
    return ((p[0] * xp.exp(-p[2] * x) + p[1] - y) ** 2).mean()


def rosenbrock(xp, p):
    return (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2


def network(xp, p, x, y):
    hidden = xp.tanh(xp.tanh(x @ p[0] + p[1]) @ p[2] + p[3])
    return (((hidden @ p[4] + p[5])[:, 0] - y) ** 2).mean()


def with_torch(loss, start, data, training, order):
    params = [torch.tensor(part, requires_grad=True) for part in start]
    kind = torch.optim.Adam if training.optimizer == "adam" else torch.optim.SGD
    optimizer, tensors, path = kind(params, lr=training.rate), [torch.tensor(d) for d in data], []
    for k in range(training.steps):
        batch = tensors if order is None else [tensor[order[k]] for tensor in tensors]
        value = loss(torch, params, *batch)
        optimizer.zero_grad()
        value.backward()
        optimizer.step()
        path.append([p.detach().clone() for p in params])
    return np.concatenate([p.numpy().ravel() for p in path[-1]])


def with_jax(loss, training):
    optimizer = (optax.adam if training.optimizer == "adam" else optax.sgd)(training.rate)

    def run(params, data, order):
        def step(carry, rows):
            params, state = carry
            batch = data if rows is None else [column[rows] for column in data]
            value, gradient = jax.value_and_grad(lambda p: loss(jnp, p, *batch))(params)
            updates, state = optimizer.update(gradient, state)
            return (optax.apply_updates(params, updates), state), (params, value)

        return jax.lax.scan(step, (params, optimizer.init(params)), order, length=training.steps)

    return run


def compare(work, problem, loss, data, start, optimizer="gd", rate=0.005, steps=2000, batch=None):
    training = Training(optimizer, rate, steps=steps, batch=batch, tolerance=0)
    start = [np.array(part, float) for part in start]
    flat, order = np.concatenate([part.ravel() for part in start]), None
    if batch:
        rng, count = np.random.default_rng(0), len(data[0])
        epochs = [rng.permutation(count) for _ in range(steps * batch // count + 1)]
        order = np.concatenate(epochs).reshape(-1, batch)[:steps]

    def ours():
        rates = np.full(len(flat), rate)
        return complete(Descent(objective_of(problem()), training, flat, rates, goal=-np.inf).run())

    seconds, trajectory = best(cold(ours), 9)
    peers, ((end, _), _) = jax_times(with_jax(loss, training), start, data, order)
    ends = [np.concatenate([np.ravel(part) for part in end])]
    if len(data) == 0 or len(data[0]) < 10_000 or batch:
        peers["PyTorch"], end = best(lambda: with_torch(loss, start, data, training, order), 3)
        ends.append(end)
    for end in ends:
        np.testing.assert_allclose(trajectory.params[-1], end, rtol=1e-5, atol=1e-8)
    return work, seconds, peers


def rows():
    def fit(data, *settings):
        return lambda: Fit(dataset(*data), *settings)

    few, year, million = rides(4), rides(240), rides(1_000_000)
    classes = year[0], (year[1] > 29).astype(float)
    falling = year[0], 9 * np.exp(-0.3 * year[0]) + (year[1] - 3 * year[0]) / 10
    moons = Pattern(count=500).dataset()
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.3, s) for s in ((2, 16), 16, (16, 16), 16, (16, 1), 1)]

    yield compare("Line, 4 rows, 2,000 steps", fit(few), line, few, [0, 0])
    yield compare("Line, 240 rows, 2,000 steps", fit(year), line, year, [0, 0])
    yield compare("Line, 1,000,000 rows, 2,000 steps", fit(million), line, million, [0, 0])
    yield compare(
        "Rosenbrock, Adam, 10,000 steps",
        lambda: Surface("rosenbrock"),
        rosenbrock,
        (),
        [-1.5, 2],
        "adam",
        0.001,
        10_000,
    )
    yield compare(
        "Line, 240 rows in batches of 16, 2,000 steps", fit(year), line, year, [0, 0], batch=16
    )
    yield compare(
        "Logistic, 240 rows, 2,000 steps",
        fit(classes, "logistic", "log-loss"),
        logistic,
        classes,
        [0, 0],
    )
    x, y = rides(100_000)
    many = x, (y > 29).astype(float)
    yield compare(
        "Logistic, 100,000 rows in batches of 32, 10,000 steps",
        fit(many, "logistic", "log-loss"),
        logistic,
        many,
        [0, 0],
        steps=10_000,
        batch=32,
    )
    yield compare(
        "Typed decay, 240 rows, 2,000 steps",
        fit(falling, "a*exp(-k*x) + c"),
        decay,
        falling,
        [5, 1, 0.5],
    )
    pair = np.array(moons.x), np.array(moons.y)
    yield compare(
        "Network 2×16, 500 rows, 1,000 steps",
        fit(pair, "net:16,16"),
        network,
        pair,
        layers,
        rate=0.05,
        steps=1000,
    )

    run = Run(Training(rate=0.005, steps=2000, tolerance=0))
    seconds, _ = best(cold(lambda: study_of(Experiment(fit(year)(), (run,)))), 9)
    yield "Line, 240 rows, 2,000 steps, with optimum, curvature and verdict", seconds, {}
