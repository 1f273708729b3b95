"""How a run turns out at every point of a grid of settings."""

import os
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from gdstudio.analysis.flock import Flock, weight
from gdstudio.analysis.sweep import Points, Sweep
from gdstudio.analysis.verdict import STATUSES, judge, target
from gdstudio.arrays import Array, Indices
from gdstudio.training.stopping import overflowed, sampled_steps
from gdstudio.work import Work

CONVERGED, UNFINISHED, STALLED, DIVERGED = (
    STATUSES.index(name) for name in ("converged", "unfinished", "stalled", "diverged")
)
FEWEST = 12  # fewer runs than this are faster one by one, on floats
MOST_ENDS = 8  # the ends of runs are kept for up to so many parameters

_BLOCK = 32_768  # runs side by side: few enough for the cache, and enough for threads to pay
_THREADS = min(os.cpu_count() or 1, 4)  # more would only queue for Python's lock
_TURN = 0.02  # seconds for which the threads work between two yields


@dataclass(frozen=True, eq=False)
class Outcomes:
    """An entry for each run: flat, with the last axis of the grid counting fastest."""

    status: Indices  # into STATUSES
    loss: Array
    steps: Indices
    within: Indices  # the first step within 1% of the optimum, or -1
    pace: Array  # the steps to converge, or NaN
    end: Array


def grid_points(axes: Mapping[str, Array]) -> Points:
    columns = np.meshgrid(*axes.values(), indexing="ij")
    return {name: column.ravel() for name, column in zip(axes, columns, strict=True)}


def outcomes_of(sweep: Sweep, points: Points) -> Generator[float, None, Outcomes]:
    """Yields the share of the runs that are done."""
    count, width = len(next(iter(points.values()))), len(sweep.start)
    status, steps, within = (np.full(count, -1) for _ in range(3))
    end = np.empty((count, width if width <= MOST_ENDS else 0))
    outcomes = Outcomes(status, np.empty(count), steps, within, np.zeros(count), end)
    sizes = points.get("batch", np.zeros(count))
    for size in np.unique(sizes).tolist():
        runs, group = np.flatnonzero(sizes == size), sweep.at({"batch": size})
        if sweep.training.needs_rate and len(runs) >= FEWEST:
            most = max(1, _BLOCK // weight(group))
            blocks = np.array_split(runs, -(-len(runs) // most))
            works = [_side_by_side(group, points, block, outcomes) for block in blocks]
        else:
            works = [_one_by_one(group, points, runs, outcomes)]
        for turn, _ in enumerate(_in_parallel(works)):
            if not turn % 16:
                share = float(np.mean(status >= 0))
            yield share
    np.copyto(outcomes.pace, np.where(within < 0, np.minimum(outcomes.pace, steps), within))
    outcomes.pace[status != CONVERGED] = np.nan
    return outcomes


def _in_parallel(works: list[Work[None]]) -> Iterator[None]:
    """Threads take turns at the works. Unless this is resumed, the helpers soon stop by themselves,
    so pausing and cancelling need no signal."""
    waiting, helpers, until = deque(works), list[Future[None]](), 0.0
    # Once glibc has freed a block this large, it keeps freed memory for reuse. Otherwise it hands
    # each stretch's arrays back to the system, and the threads queue to fault them in again.
    np.empty(30_000_000, np.uint8)

    def turn(extra: float) -> None:
        while time.monotonic() < until + extra:
            try:
                work = waiting.popleft()
            except IndexError:
                return
            for _ in work:
                if time.monotonic() >= until + extra:
                    waiting.appendleft(work)
                    break

    with ThreadPoolExecutor(_THREADS) as pool:
        try:
            while helpers or waiting:
                until = time.monotonic() + _TURN
                wanted = min(_THREADS - len(helpers), len(waiting)) - 1
                helpers += [pool.submit(turn, _TURN) for _ in range(wanted)]
                turn(0)
                done, going = wait(helpers, until - time.monotonic())
                helpers = [*going]
                for helper in done:
                    helper.result()
                yield
        finally:
            until = 0


def _one_by_one(sweep: Sweep, points: Points, runs: Indices, into: Outcomes) -> Work[None]:
    for run in runs.tolist():
        path, verdict = yield from sweep.at({k: v[run] for k, v in points.items()}).run()
        first = verdict.first_within_1pct
        into.status[run] = STATUSES.index(verdict.status)
        into.within[run] = -1 if first is None else first
        into.loss[run], into.steps[run] = path.loss[-1], path.steps
        recorded = sampled_steps(sweep.training.steps)
        into.pace[run] = _levelled(sweep, recorded, path.loss.take(recorded, mode="clip"))
        into.end[run] = path.params[-1, : into.end.shape[1]]


def _side_by_side(sweep: Sweep, points: Points, runs: Indices, into: Outcomes) -> Work[None]:
    limit = sweep.training.steps
    points, recorded = _some(points, runs), sampled_steps(limit)
    flock = yield from _flown(sweep, points, recorded)
    samples = flock.samples
    if flock.steps.min() < limit:
        np.copyto(samples, flock.loss, where=recorded[:, None] >= flock.steps)
    status = yield from _judged(flock, points, np.arange(len(runs)), samples.T)
    elsewhere = np.flatnonzero(flock.within < 0)  # the others' pace is their first step within 1%
    into.pace[runs[elsewhere]] = _levelled(sweep, recorded, samples[:, elsewhere])

    # A run that stopped early, away from any minimum, is judged by a trend whose steps could not
    # be known beforehand. Such runs are taken again.
    early = (flock.steps < limit) & (status != CONVERGED) & ~overflowed(flock.end, flock.loss)
    again = np.flatnonzero(early)[np.argsort(flock.steps[early])]
    most = max(256, 2_000_000 // (flock.steps[again].max(initial=0) + 1))
    for at in range(0, len(again), most):
        some = again[at : at + most]
        wanted = {end: sampled_steps(end) for end in set(flock.steps[some].tolist())}
        recorded = np.unique(np.concatenate(list(wanted.values())))
        record = (yield from _flown(sweep, _some(points, some), recorded)).samples
        rows = [wanted[end] for end in flock.steps[some].tolist()]
        lengths = np.array([len(row) for row in rows])
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            trends = record[np.searchsorted(recorded, [rows[i] for i in alike]), alike[:, None]]
            status[some[alike]] = yield from _judged(flock, points, some[alike], trends)

    into.status[runs], into.loss[runs] = status, flock.loss
    into.steps[runs], into.within[runs] = flock.steps, flock.within
    into.end[runs] = flock.end[:, : into.end.shape[1]]


def _levelled(sweep: Sweep, recorded: Indices, losses: Array) -> Indices:
    """The first recorded step within 1% of a run's own last loss: its pace at a local minimum."""
    near = losses <= target(sweep.objective, losses[-1], losses[0])
    return np.asarray(recorded[near.argmax(axis=0)])


def _some(points: Points, runs: Indices) -> Points:
    return {name: values[runs] for name, values in points.items()}


def _flown(sweep: Sweep, points: Points, recorded: Indices) -> Work[Flock]:
    flock = Flock(sweep, points, recorded)
    while len(flock.going):
        flock.advance()
        yield
    return flock


def _judged(flock: Flock, points: Points, runs: Indices, samples: Array) -> Work[Indices]:
    sweep, objective, status = flock.sweep, flock.sweep.objective, []
    most = max(1, _BLOCK // (len(sweep.start) * 2 * weight(sweep)))  # each may need a Hessian
    for at in range(0, len(runs), most):
        some = runs[at : at + most]
        start, end, theory = flock.start[some], flock.end[some], np.zeros(len(some), np.intp)
        if sweep.stability and sweep.stability.kind == "exact":
            theirs, slopes = _some(points, some), objective.slope(end)[1]
            stability, rates = sweep.stability_at(theirs), sweep.rates_at(theirs)
            theory = stability.theory(rates, slopes, flock.steps[some] > 0)
        trends, cut_short = samples[at : at + most], not sweep.training.steps
        status.append(judge(objective, sweep.optimum, start, end, trends, theory, cut_short))
        yield
    return np.concatenate(status)
