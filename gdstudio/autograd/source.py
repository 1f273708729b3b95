"""A Program's lines as a Python function: one that runs them once, or one that loops over them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gdstudio.autograd.program import Line, Program

Compiled = Callable[..., tuple[Any, ...]]

_FUNCTION = """
def replay({arguments}):
    {lines}
    return {results}
"""
# Python's floats raise where NumPy gives inf or NaN. The caller redoes that turn, and calls again.
_LOOP = """
def replay(keep, turns, {arguments}):
    try:
        {once}
        for [{turn}] in turns:
            {lines}
            keep(({kept}))
            {carry} = {carried}
    except (ArithmeticError, ValueError):
        pass
    return {carry}
"""
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}


def function_of(program: Program) -> Compiled:
    lines = _sparing_memory(program) if program.many else map(str, program.lines)
    source = _FUNCTION.format(
        arguments=_listed(program.arguments),
        lines="\n    ".join(lines),
        results=_listed(program.results),
    )
    return _compiled(source, program)


def loop_of(program: Program, carried: int, fixed: int) -> Compiled:
    """For `Replay.scan`: the arguments are those carried, those fixed, and those of one turn."""
    carry, turn = program.arguments[:carried], program.arguments[carried + fixed :]
    changing, once, lines = {*carry, *turn}, list[str](), list[str]()
    for line in program.lines:
        if changing.isdisjoint(line.reads):  # the same on every turn
            once.append(str(line))
        else:
            lines.append(str(line))
            changing.update(line.targets)
    source = _LOOP.format(
        arguments=_listed(program.arguments[: carried + fixed]),
        once="\n        ".join(once),
        turn=_listed(turn),
        lines="\n            ".join(lines),
        kept=_listed([*program.results[:-carried], carry[0]]),
        carry=_listed(carry),
        carried=_listed(program.results[-carried:]),
    )
    return _compiled(source, program)


def _sparing_memory(program: Program) -> Iterator[str]:
    """Many runs make large arrays. Reusing or freeing each at its last use keeps them in cache."""
    last_use = {name: line for line in program.lines for name in line.reads}
    temporary = {name for line in program.lines for name in line.targets} - {*program.results}
    fresh = {line.targets[0] for line in program.lines if line.ufunc}  # others may be views
    for line in program.lines:
        spent = [n for n in dict.fromkeys(line.reads) if n in temporary and last_use[n] is line]
        yield _in_place(line, fresh.intersection(spent))
        if spent:
            yield f"del {', '.join(spent)}"


def _in_place(line: Line, spare: set[str]) -> str:
    """Write `c = a + b` as `c = a; c += b`, if the memory of an operand is to spare."""
    if sign := _SIGNS.get(line.ufunc):
        (target,), (a, b) = line.targets, line.reads
        if a in spare:
            return f"{target} = {a}; {target} {sign}= {b}"
        if b in spare and sign in "+*":
            return f"{target} = {b}; {target} {sign}= {a}"
    return str(line)


def _listed(names: Sequence[str]) -> str:
    """With a comma after each, so that one name is a tuple too."""
    return " ".join(f"{name}," for name in names)


def _compiled(source: str, program: Program) -> Compiled:
    exec(source, program.names)
    function: Compiled = program.names.pop("replay")  # or it and its globals would be a cycle
    return function
