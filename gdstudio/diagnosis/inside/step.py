"""The numbers of one step, from the same stepper and the same lines that made the run."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.autograd.tensor import lift
from gdstudio.diagnosis.inside.graph import Node, Numbers, graph_of
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Batch, Objective
from gdstudio.training.rules import Line
from gdstudio.training.settings import Training
from gdstudio.training.steppers import Carry, Replayer
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work


class Phase(IntEnum):
    FORWARD = 0
    ZERO = 1
    BACKWARD = 2
    UPDATE = 3


class Worked(NamedTuple):
    """A line of the update, for one parameter."""

    line: Line
    given: dict[str, float]
    result: float


@dataclass(frozen=True, eq=False)
class Step:
    """The update that follows entry `number`. Vectors are in the space trained in."""

    objective: Objective
    training: Training  # before a branch, its parent's
    number: int
    last: bool  # the run ended here, so this update was never made
    rows: Indices
    batch: Batch | None  # None if the step sees the whole landscape
    nodes: list[Node]
    before: Array
    after: Array
    loss: float  # on the batch, as are the gradients
    gradient: Array
    left_over: Array  # what the last backward pass left in the parameters' gradients
    coasting: Array | None  # the move that a gradient of zero would give, if it has momentum
    chosen: int  # the parameter that `worked` is for
    worked: list[Worked]
    state: dict[str, tuple[float, float]]  # before and after
    evaluations: int
    reached: float  # the batch's loss after the update

    @property
    def zeroed(self) -> bool:
        return self.training.mistake != "not-zeroed"

    @property
    @np.errstate(all="ignore")
    def move(self) -> Array:
        return self.after - self.before

    @np.errstate(all="ignore")
    def held(self, phase: Phase) -> Array:
        """The parameters' gradients once a phase is over."""
        kept = np.zeros_like(self.before) if phase and self.zeroed else self.left_over
        return kept + self.gradient if phase >= Phase.BACKWARD else kept

    def gradient_of(self, node: Node, phase: Phase) -> Numbers | None:
        if node.role.parameters is not None:
            return Numbers.of(self.held(phase)[node.role.parameters])
        return node.gradient if phase >= Phase.BACKWARD else None


def step_of(run: Trajectory, number: int, chosen: int = 0) -> Work[Step]:
    stepper, carry = run.moment(number)
    batches, before = stepper.batches, run.params[number]
    objective, left_over = batches.objective, np.zeros_like(before)
    yield
    if number:
        earlier = run.batches_at(number - 1).at(number - 1)
        left_over = objective.slope(run.params[number - 1], earlier)[1]
        yield
    batch = seen = batches.at(number)
    if isinstance(objective, FitObjective) and not batches.random:
        seen = (objective.x, objective.data.y, batch[2])  # `whole` may only stand in for the rows
    nodes = yield from graph_of(objective, before, seen)

    with np.errstate(all="ignore"):
        stretch, carried = stepper.take(carry, number, 1)
        after, loss, gradient = np.array(carried[0]), stretch.loss[0], stretch.gradient[0]
        coasting, worked, state = None, [], _remembered(carry, carried)
        if isinstance(stepper, Replayer):
            values, later = stepper.values(carry) | {"loss": loss}, stepper.values(carried)
            state = {n: (values[n][chosen], later[n][chosen]) for n in stepper.state}
            left_over, coasting = values.get("stale", left_over), _coasting(stepper, values, before)
            values["g"] = gradient
            if stepper.update.one_by_one:  # the parameters before this one have already moved
                values["theta"] = np.append(after[:chosen], before[chosen:])
                values["loss"], values["g"] = objective.slope(values["theta"], batch)
            worked = _worked(stepper, values, chosen)
    return Step(
        objective=objective,
        training=stepper.training,
        number=number,
        last=number == run.steps and bool(run.ending),
        rows=batches.rows_at(number),
        batch=batch if batches.random else None,
        nodes=nodes,
        before=before,
        after=after,
        loss=float(loss),
        gradient=gradient,
        left_over=left_over,
        coasting=coasting,
        chosen=chosen,
        worked=worked,
        state=state,
        evaluations=1 if stretch.evaluations is None else int(stretch.evaluations[0]),
        reached=float(objective.loss(after, batch)),
    )


def _coasting(stepper: Replayer, values: dict[str, Array], before: Array) -> Array | None:
    if not stepper.state.keys() & {"velocity", "m", "stale"}:
        return None
    return _apply(stepper, values | {"g": np.zeros_like(before)})[-1]["theta"] - before


def _worked(stepper: Replayer, values: dict[str, Array], chosen: int) -> list[Worked]:
    stages = [
        {name: float(value[chosen] if value.ndim else value) for name, value in stage.items()}
        for stage in _apply(stepper, values)
    ]
    lines = enumerate(stepper.update.lines)
    return [Worked(line, stages[i], stages[i + 1][line.target]) for i, line in lines]


def _apply(stepper: Replayer, values: dict[str, Array]) -> list[dict[str, Array]]:
    """Every name's value before the first line, and after each."""
    tensors = {name: lift(value) for name, value in values.items()}
    results = stepper.update.apply(tensors)
    stages = [{name: tensor.data for name, tensor in tensors.items()} | values]
    for line, result in zip(stepper.update.lines, results, strict=True):
        stages.append(stages[-1] | {line.target: result.data})
    return stages


def _remembered(*carries: Carry) -> dict[str, tuple[float, float]]:
    """The one number of a search's memory that means something alone, where it has one."""
    old, new = (getattr(carry[1], "damping", None) for carry in carries)
    return {"damping": (old, new)} if old and new else {}
