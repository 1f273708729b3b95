"""An update is a few lines of maths. The same lines are run, typeset and written into scripts.

A line may use `theta` (a parameter), `g` (its gradient), `rate`, `t` (this update's number, from
1), the rule's settings, and anything an earlier line set. Lines act on each parameter separately.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from gdstudio.problems.formula import Formula
from gdstudio.problems.parser import parse


class Setting(NamedTuple):
    default: float
    meaning: str
    low: float = 0.0
    high: float = 1e100


class Line(NamedTuple):
    target: str
    formula: Formula


@dataclass(frozen=True)
class Rule:
    title: str
    text: str = ""  # a line that ends in "if NAME" is left out while that setting is zero
    settings: Mapping[str, Setting] = field(default_factory=dict)
    state: Mapping[str, float] = field(default_factory=dict)  # kept between steps, with its start


@cache
def read_lines(text: str, zero: frozenset[str] = frozenset()) -> tuple[Line, ...]:
    """Parse a rule's text, given the names of the settings that are zero."""
    lines = []
    for line in filter(str.strip, text.splitlines()):
        assignment, _, condition = line.partition(" if ")
        target, _, formula = assignment.partition("=")
        if condition not in zero:
            lines.append(Line(target.strip(), parse(formula)))
    return tuple(lines)
