"""Lines that lie on top of each other take turns, so that every colour shows."""

from dataclasses import replace

import numpy as np

from gdstudio.figures.marks import Dash, Line

_TURN = 7  # line widths, about, for which one colour shows
_SAMPLES = np.linspace(0, 1, 12)  # the shares of their points at which lines are compared


def told_apart(lines: list[Line]) -> list[Line]:
    """Together they look like one line, of their own pattern, in alternating colours."""
    samples = np.empty((len(lines), 2 * len(_SAMPLES)))
    for sample, line in zip(samples, lines, strict=True):
        some = (_SAMPLES * (len(line.x) - 1)).astype(int)
        np.concatenate([line.x[some], line.y[some]], out=sample)
    with np.errstate(all="ignore"):
        close = np.abs(samples[:, None] - samples) <= 2e-3 * np.abs(samples)
    same = np.asarray(close.all(axis=-1))

    told = list(lines)
    for i in np.flatnonzero(same.sum(axis=1) > 1):
        group = np.flatnonzero(same[i])
        below = int((group < i).sum())
        dash = _in_turns(lines[i].dash, on=len(group) - below, off=below)
        # Patterns are measured in widths, so only lines of one width stay in step.
        told[i] = replace(lines[i], dash=dash, width=max(lines[j].width for j in group))
    return told


def _in_turns(dash: Dash, on: int, off: int) -> Dash:
    """The pattern for so many turns, and then nothing for so many."""
    if not off:
        return dash
    if not dash:
        return on * _TURN, off * _TURN
    turn = dash * max(1, round(_TURN / sum(dash)))
    *lengths, gap = turn * on
    return *lengths, gap + off * sum(turn)
