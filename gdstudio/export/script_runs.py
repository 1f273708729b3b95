"""A script's training loops, written from the lines that each run's update is assembled of."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.export.script_code import Writer
from gdstudio.export.script_loss import batch_names
from gdstudio.export.script_terms import Terms
from gdstudio.export.script_text import Names, block, comment, literal, vector, wrapped
from gdstudio.notation import counted
from gdstudio.training.mistakes import MISTAKES
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Training
from gdstudio.training.steppers import Carry, Replayer, Searcher
from gdstudio.training.trajectory import Trajectory

_RENAMED = {"steps": "planned_steps", "epoch": "steps_per_epoch"}
_ENDINGS = {
    "tolerance": "The app's stopping rule ended this run after {}, so that many are taken.",
    "overflow": "This run overflows after {}.",
    "": "This run was still being computed, and had taken {}.",
}


class _Leg(NamedTuple):
    """The steps of a run under one set of settings. Only a branch has several."""

    stepper: Replayer | Searcher
    carry: Carry  # the parameters and the optimizer's state at its beginning
    begin: int
    end: int


def legs_of(run: Trajectory) -> list[_Leg]:
    legs = [_Leg(*run.moment(run.branched), run.branched, run.steps)]
    while end := legs[0].begin:
        stepper, begin = run.moment(end - 1).stepper, 0
        if stepper.training.branch:
            begin = bisect_left(range(end), True, key=lambda s: run.moment(s).stepper is stepper)
        legs.insert(0, _Leg(*run.moment(begin), begin, end))
    return legs


class Loops:
    """Runs that differ only in their numbers share one function."""

    def __init__(self, library: str) -> None:
        self.library, self.names = library, Names()
        self.functions: dict[str, str] = {}  # each one's text after its name, and that name
        self.starts: dict[str, str] = {}  # likewise

    def calls(self, run: Trajectory) -> Iterator[str]:
        """The lines that leave the run's last parameters in `theta`."""
        legs = legs_of(run)
        training = legs[-1].stepper.training
        plain = len(legs) == 1 and training.needs_rate and training.mistake != "one-by-one"
        stops = plain and bool(training.tolerance)  # whether its loop tests the gradient
        if stops and run.ending == "tolerance":  # the script can find this end by itself
            legs = [legs[0]._replace(end=training.steps)]
        elif run.ending in _ENDINGS:
            yield comment(_ENDINGS[run.ending].format(counted(run.steps, "step")))
        for leg in legs:
            if leg.begin:
                yield f"# From step {leg.begin:,} it goes on with other settings."
            theta = "theta" if leg.begin else self._start(run.params[0])
            yield self._call(leg, theta, len(legs) > 1, stops)

    def _start(self, start: Array) -> str:
        text = vector(start, self.library)
        if text not in self.starts:
            self.starts[text] = self.names.fresh("start")
        return self.starts[text]

    def _call(self, leg: _Leg, theta: str, resumes: bool, stops: bool) -> str:
        """A function that `resumes` takes and returns the optimizer's state, for the next leg."""
        stepper, carry = leg.stepper, leg.carry
        training, batches = stepper.training, stepper.batches
        given = {"steps": str(leg.end - leg.begin)}
        if batches.random:
            given["batches"] = _batches(leg)
        batch = ["*batch"] if batches.random else batch_names(batches.objective)
        if isinstance(stepper, Searcher):
            given = {"search": stepper.search.__name__} | given
            if not batches.random:
                given["batches"] = f"itertools.repeat([{', '.join(batch)}])"
            given |= {"memory": "memory"} if carry[1] is not None else {}
            return wrapped("theta, memory = descend(", [theta, *_keywords(given)], ")")

        even = np.ptp(stepper.rate) == 0
        rate = literal(stepper.rate[0]) if even else vector(stepper.rate, self.library)
        given[_rate_name(stepper)] = rate
        given |= {_RENAMED.get(name, name): literal(v) for name, v in stepper.numbers.items()}
        if stops:
            given["tolerance"] = literal(training.tolerance or 0)
        name = self._function(stepper, list(given), batch, resumes, stops)
        if resumes:
            values = stepper.values(carry)
            given |= {"first": literal(float(values["t"]))} if values["t"] != 1 else {}
            given |= {n: n for n, fresh in stepper.state.items() if (values[n] != fresh).any()}
        return wrapped(f"{_results(stepper, resumes)} = {name}(", [theta, *_keywords(given)], ")")

    def _function(
        self, stepper: Replayer, given: list[str], batch: list[str], resumes: bool, stops: bool
    ) -> str:
        library, training, size = self.library, stepper.training, len(stepper.rate)
        state = {
            name: f"{library}.full(({size},), {value!r})" if value else f"{library}.zeros({size})"
            for name, value in stepper.state.items()
        }
        loop = [f"loss, g = loss_and_gradient({', '.join(['theta', *batch])})"]
        loop += [block("if (abs(g) < tolerance).all():", ["break"])] * stops
        loop += _update(stepper, library)
        if stepper.update.one_by_one:
            kept = ["theta", *state]
            loop = [f"old_{name} = {name}" for name in kept] + loop
            loop += [f"{name} = {library}.where(own, {name}, old_{name})" for name in kept]
            loop = [block(f"for own in {library}.eye({size}) == 1:  # one at a time", loop)]
        loop = ["batch = next(batches)"] * stepper.batches.random + loop

        steps = "first, first + steps" if resumes else "1, steps + 1"
        body = [
            f'"""{_about(training)}."""',
            *(f"{name} = {value}" for name, value in state.items() if not resumes),
            block(f"for t in range({steps}):", loop),
            f"return {_results(stepper, resumes)}",
        ]
        more = _keywords({"first": "1"} | state) if resumes else []
        text = block(wrapped("(", ["theta", *given, *more], "):"), body)
        if text not in self.functions:
            self.functions[text] = self.names.fresh(OPTIMIZERS[training.optimizer].title.lower())
        return self.functions[text]


def _results(stepper: Replayer, resumes: bool) -> str:
    return ", ".join(["theta", *stepper.state]) if resumes else "theta"


def _keywords(given: dict[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in given.items()]


def _batches(leg: _Leg) -> str:
    """The draws of the whole run, less those that earlier legs have used."""
    batches, seed = leg.stepper.batches, leg.stepper.training.seed
    if batches.noise:
        draws = f"noises({literal(batches.noise)}, seed={seed})"
    else:
        draws = f"mini_batches({batches.size}, seed={seed})"
    return f"itertools.islice({draws}, {leg.begin}, None)" if leg.begin else draws


def _about(training: Training) -> str:
    about = OPTIMIZERS[training.optimizer].title
    if training.schedule != "constant":
        about += f". Schedule: {SCHEDULES[training.schedule].title.lower()}"
    if training.mistake:
        about += f". Mistake: {MISTAKES[training.mistake].title.lower()}"
    return about


def _rate_name(stepper: Replayer) -> str:
    """A schedule assigns to `rate` on every step, so the given one needs another name."""
    return "base_rate" if any(line.target == "rate" for line in stepper.update.lines) else "rate"


def _update(stepper: Replayer, library: str) -> Iterator[str]:
    lines = stepper.update.lines
    used = set().union(*(line.formula.names for line in lines))
    if "before" in used:
        yield "before, gradient = theta, g"
    plain = {"t", *stepper.numbers}  # Python's own numbers, on which PyTorch's functions fail
    rate = _rate_name(stepper)
    for target, formula in lines:
        if "size" in formula.names:
            yield f"size = {library}.linalg.norm(g)"
        terms, spelled = Terms(), _RENAMED | {"rate": rate}
        values = {n: terms.name(spelled.get(n, n), plain=n in plain) for n in formula.names}
        term = terms[formula(values)]
        yield f"{target} = {Writer(library).expression(term)}"
        plain = plain | {target} if term.plain else plain - {target}
        rate = "rate" if target == "rate" else rate
