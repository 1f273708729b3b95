"""A Program's lines as a Python function: one that runs them once, or one that loops over them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from gdstudio.arrays import Array
from gdstudio.autograd.operations import Shape
from gdstudio.autograd.program import Line, Program
from gdstudio.autograd.recycling import aligned, recycled

Compiled = Callable[..., tuple[Any, ...]]

_NAME = re.compile(r"\bv[0-9_]+")
_LONGEST = 150  # letters; Python refuses brackets that nest too deep

_FUNCTION = """
def replay({arguments}):
    {lines}
    return {results}
"""
# Python's floats raise where NumPy gives inf or NaN. The caller redoes that turn, and calls again.
_LOOP = """
def replay(keep, turns, {carry} {fixed}):
    try:
        {once}
        for [{turn}] in turns:
            {lines}
    except (ArithmeticError, ValueError):
        pass
    return {carry}
"""


def function_of(program: Program) -> Compiled:
    return _function(program, program.arguments, map(str, program.lines))


class Recycling:
    """For many runs: a `function` of some `spares`, and then of the program's arguments."""

    def __init__(self, program: Program, varied: Sequence[bool], carried: int) -> None:
        lines, self._kinds = recycled(program, varied, carried)
        self.function = _function(program, ["spares", *program.arguments], lines)

    def spares(self, runs: Shape) -> list[Array]:
        return [aligned(runs * varies + shape) for varies, shape in self._kinds]


def _function(program: Program, arguments: Sequence[str], lines: Iterable[str]) -> Compiled:
    source = _FUNCTION.format(
        arguments=_listed(arguments), lines="\n    ".join(lines), results=_listed(program.results)
    )
    return _compiled(source, program)


def loop_of(program: Program, carried: int, fixed: int) -> Compiled:
    """For `Replay.scan`: the arguments are those carried, those fixed, and those of one turn.

    What is carried or kept goes element by element, which spares making tuples on each turn.
    """
    arguments, results = program.arguments, program.results

    def elements(names: Sequence[str]) -> list[str]:
        return [element for name in names for element in program.elements[name]]

    carry, turn = elements(arguments[:carried]), arguments[carried + fixed :]
    tuples = {*results} - {*elements(results)}
    changing, once, lines = {*carry, *turn}, list[str](), list[Line]()
    for line in program.lines:
        if line.targets[0] in carry or line.targets[0] in tuples:
            continue
        if changing.isdisjoint(line.reads):  # the same on every turn
            once.append(str(line))
        else:
            lines.append(line)
            changing.update(line.targets)
    kept = _listed(elements([*results[:-carried], arguments[0]]))
    # One statement, so that a turn in which floats raise changes nothing.
    lines.append(Line(["kept", *carry], f"({kept}), {_listed(elements(results[-carried:]))}", []))
    source = _LOOP.format(
        carry=_listed(carry),
        fixed=_listed(arguments[carried : carried + fixed]),
        once="\n        ".join(once),
        turn=_listed(turn),
        lines="\n            ".join([*_nested(lines), "keep(kept)"]),
    )
    return _compiled(source, program)


def _nested(lines: Sequence[Line]) -> Iterator[str]:
    """Write a value that is used once where it is used. Python is a sixth faster for it."""
    uses = Counter(name for line in lines for name in _NAME.findall(line.expression))
    waiting: dict[str, str] = {}
    for line in lines:
        expression = _NAME.sub(lambda name: waiting.pop(name[0], name[0]), line.expression)
        if uses[line.targets[0]] == len(line.targets) == 1 and len(expression) < _LONGEST:
            waiting[line.targets[0]] = f"({expression})"
        else:
            yield str(line._replace(expression=expression))


def _listed(names: Sequence[str]) -> str:
    """With a comma after each, so that one name is a tuple too."""
    return " ".join(f"{name}," for name in names)


def _compiled(source: str, program: Program) -> Compiled:
    exec(source, program.names)
    function: Compiled = program.names.pop("replay")  # or it and its globals would be a cycle
    return function
