"""What is said about a step: its loop, each phase in a sentence, and its rule with numbers."""

import math
from typing import NamedTuple

import numpy as np

from gdstudio.diagnosis.inside.maths import Piece, numeral, signed, symbol, typeset, variable, word
from gdstudio.diagnosis.inside.step import Phase, Step, Worked
from gdstudio.notation import counted, listed
from gdstudio.training.rules import read_lines

_MEANINGS = {
    "rate": "η is the rate",
    "g": "g the gradient",
    "momentum": "μ the momentum",
    "weight_decay": "λ the weight decay",
    "t": "t the update's number",
    "size": "size the whole gradient's length",
}
_SEARCHES = {
    "line-search": "Go straight downhill, halving or doubling the rate while the loss falls.",
    "barzilai-borwein": "Go straight downhill at a rate of 1 / the last move's curvature.",
    "newton": "Jump to the bottom of the bowl that has this slope and this curvature.",
    "bfgs": "Take Newton's step, with a curvature learnt from how the gradient has changed.",
    "levenberg-marquardt": "Take Newton's step, shortened and turned downhill by the damping.",
}
_MISTAKES = {
    "not-zeroed": "The stale gradient joins in, like momentum that never fades.",
    "wrong-sign": "The sign is wrong, so the step goes uphill.",
    "one-by-one": "Each g is taken after the parameters before it have moved.",
    "uncorrected": "The means start at 0, and nothing corrects them for it.",
}


class Equation(NamedTuple):
    target: Piece
    symbols: Piece
    numbers: Piece
    result: Piece


def loop(step: Step) -> list[str]:
    forward = "loss = L(model(x), y)" if step.objective.rows else "loss = L(parameters)"
    zero = "optimizer.zero_grad()" if step.zeroed else "# optimizer.zero_grad()"
    return [forward, zero, "loss.backward()", "optimizer.step()"]


def setting(step: Step) -> str:
    """What the step sees, and in which units."""
    count, rows = len(step.rows), step.objective.rows
    if not rows:
        return "" if step.batch is None else "On the surface, tilted by this step's noise."
    some = listed(step.rows + 1, 3)
    seen = f"{counted(count, 'row')}: {some}" if count > 1 else f"Row {some}"
    seen = f"All {counted(rows, 'row')}" if step.batch is None else seen
    return seen + ("  ·  standardized units" if step.objective.scaling else "")


def caption(step: Step, phase: Phase, concealed: bool) -> str:
    name = step.objective.names[step.chosen]
    old, new = (signed(vector[step.chosen]) for vector in (step.left_over, step.gradient))
    if phase == Phase.FORWARD:
        text = f"Values flow down the graph, to a loss of {signed(step.loss)}."
        return f"{text} The gradients are left from the last step." if step.number else text
    if phase == Phase.ZERO:
        if not step.zeroed:
            return f"This line is missing, so {name} keeps its stale gradient of {old}."
        if not step.number:
            return "Backward adds to each gradient, so each must begin at 0. Here they still are."
        return f"Backward adds to each gradient, so each is first cleared: {old} → 0 for {name}."
    if phase == Phase.BACKWARD:
        added = f"{new} is added to {name}'s stale {old}."
        slope = f"The loss changes by {new} per unit of {name}."
        return "The chain rule carries gradients back up. " + (slope if step.zeroed else added)
    if concealed:
        return "Where does it land? The next phase shows."
    subject = f"The run ended here. {name} would move" if step.last else f"{name} moves"
    loss = "loss" if step.batch is None else "batch’s loss"
    change = f"from {signed(step.loss)} to {signed(step.reached)}"
    return f"{subject} by {signed(step.move[step.chosen])}, and the {loss} {change}."


def equations(step: Step, concealed: bool = False) -> list[Equation]:
    return [_equation(step, worked, concealed) for worked in step.worked or [_searched(step)]]


def _equation(step: Step, worked: Worked, concealed: bool) -> Equation:
    (target, formula), given, result = worked

    def named(name: str) -> Piece:
        return variable(step.objective.names[step.chosen]) if name == "theta" else symbol(name)

    def valued(name: str) -> Piece:
        if concealed and not step.worked and name in ("rate", "step"):
            return word("?")
        exact = name in step.training.available or name in ("t", "steps", "epoch", "delay")
        return numeral(given[name], 10 if exact else 4)  # a beta of 0.99999 must not read as 1

    answer = word("?") if concealed and target == "theta" else numeral(result)
    return Equation(named(target), typeset(formula, named), typeset(formula, valued), answer)


def _searched(step: Step) -> Worked:
    """A search has no lines, but what it found can be written as one."""
    i, turn = step.chosen, _turn(step)
    given = {"theta": step.before[i], "g": step.gradient[i], "step": step.move[i]}
    if straight := turn < 1e-3 and step.training.optimizer in ("line-search", "barzilai-borwein"):
        given["rate"] = math.hypot(*step.move) / math.hypot(*step.gradient)
    (line,) = read_lines("theta = theta - rate*g" if straight else "theta = theta + step")
    return Worked(line, given, step.after[i])


@np.errstate(all="ignore")
def _turn(step: Step) -> float:
    """The angle in degrees between the move and straight downhill. NaN if either is zero."""
    move, slope = (vector / math.hypot(*vector) for vector in (step.move, step.gradient))
    return float(np.degrees(np.arccos(np.clip(-move @ slope, -1, 1))))


def notes(step: Step, phase: Phase, concealed: bool) -> str:
    """The optimizer's state, and what the rule's letters or its search mean."""
    done = phase == Phase.UPDATE and not (concealed and not step.worked)
    state = [
        f"{name} {signed(old)} → {signed(new)}" if done else f"{name} {signed(old)}"
        for name, (old, new) in step.state.items()
    ]
    lines = ["State: " + ",  ".join(part.replace(" ", "\xa0") for part in state)] if state else []
    if step.worked:
        used = set().union(*(worked.line.formula.names for worked in step.worked))
        lines.append(", ".join(text for name, text in _MEANINGS.items() if name in used) + ".")
    else:
        lines.append(_SEARCHES[step.training.optimizer])
        if done:
            turn = _turn(step)
            found = f"a step {turn:.0f}° off straight downhill" if turn >= 0 else "no better point"
            lines.append(f"In {counted(step.evaluations, 'evaluation')} it found {found}.")
    return "\n".join([*lines, _MISTAKES.get(step.training.mistake, "")]).strip()
