"""One step on the landscape: its gradient, momentum and move, and its batch's own bowl."""

import math

import numpy as np

from gdstudio.arrays import Array, grid
from gdstudio.diagnosis.inside.step import Phase, Step
from gdstudio.figures.extent import extent, span
from gdstudio.figures.marks import DASHED, DOTTED, Arrows, Line, Mark, Text
from gdstudio.figures.paths import corner_note
from gdstudio.figures.relief import contours
from gdstudio.figures.scale import roundest
from gdstudio.figures.scene import Scene
from gdstudio.notation import number
from gdstudio.problems.objective import Batch
from gdstudio.work import Work

_BUDGET = 4e6  # numbers handled for a batch's bowl
_PIXELS = 350  # about the size of a plot, to keep labels apart
_REACH = 0.16  # of the view: the gradient's arrow, and the least that a magnified step aims for


def step_marks(scene: Scene, step: Step) -> Work[dict[Phase, list[Mark]]]:
    """The marks that each phase adds to those of the phases before it."""
    box = scene.view.ranges.get("landscape")
    if len(step.before) == 1:
        ranges = np.array([box[0] if box else span(scene)])
    else:
        ranges = np.array(box or extent(scene))
    marks = _arrows(scene, step, ranges)
    if step.batch is not None:
        marks[Phase.FORWARD][:0] = yield from _bowl(scene, step, step.batch, ranges)
    return marks


@np.errstate(all="ignore")
def _arrows(scene: Scene, step: Step, ranges: Array) -> dict[Phase, list[Mark]]:
    palette, curve, spans = scene.palette, len(ranges) == 1, np.ptp(ranges, axis=1)
    basis = np.eye(1) if curve else scene.plane.basis
    at = np.append(step.before, step.loss) if curve else scene.plane.flatten(step.before)

    def share(vector: Array) -> float:
        return math.hypot(*(basis @ vector / spans))

    def flat(vector: Array) -> Array:
        return np.append(vector, 0.0) if curve else basis @ vector

    taken = [np.zeros(2)]  # where the ball and the labels are, in rough pixels from the ball

    def arrow(vector: Array, text: str, colour: str, width: float) -> list[Mark]:
        if not (0 < share(vector) < math.inf and np.isfinite(at).all()):
            return []
        (x, y), (dx, dy) = at[:, None], flat(vector)[:, None]
        way = flat(vector) * min(1, 0.3 / share(vector))  # a long arrow may leave the view
        if not curve and ((ranges[:, 0] < at) & (at < ranges[:, 1])).all():
            way = 0.98 * (np.clip(at + way, *ranges.T) - at)
        (left, low), down = (at + way).tolist(), _make_room(way / spans, taken)
        marks: list[Mark] = [
            Arrows(x, y, dx, dy, colour, width),
            Text(left, low, text, colour, 0.5, (0, down), halo=palette.ground),
        ]
        if width > 2:  # a backing parts the step from a dense trail of its own colour
            ends = np.append(x, x + dx), np.append(y, y + dy)
            marks.insert(0, Line(*ends, palette.ground, 7, opacity=0.7))
        return marks

    # A gradient has other units than the axes, so only its direction is drawn.
    gradient, move = step.held(Phase.BACKWARD), step.move
    uphill = gradient * np.divide(_REACH, share(gradient))
    marks = {phase: list[Mark]() for phase in Phase}
    marks[Phase.BACKWARD] = arrow(uphill, "gradient", palette.ink, 1.8)
    if scene.view.concealed:
        return marks

    coasting = np.zeros_like(move) if step.coasting is None else step.coasting
    longest, zoom = max(share(move), share(coasting)), 1.0
    if 1e-100 < longest < _REACH / 2:
        zoom = roundest(_REACH / longest / 1.3, 1.5 * _REACH / longest)
    move, coasting = zoom * move, zoom * coasting
    times = f" ×{number(zoom)}" if zoom > 1 else ""
    name = "step not taken" if step.last else "step"
    marks[Phase.UPDATE] = arrow(move, name + times, scene.selected.colour, 3.0)
    name = "momentum" if step.zeroed else "stale gradient"
    if drawn := arrow(coasting, name + times, palette.muted, 1.6):
        x, y = np.transpose([at + flat(coasting), at + flat(move)])  # what this gradient adds
        marks[Phase.UPDATE] += [*drawn, Line(x, y, palette.ink, 1.2, DOTTED)]
    return marks


def _make_room(tip: Array, taken: list[Array]) -> float:
    """How far below a tip, given in shares of the view, its label is clear of those `taken`."""
    pixels = tip * (_PIXELS, -_PIXELS)
    onwards = -1 if tip[1] > 0 else 1

    def is_clear(down: float) -> bool:
        gaps = np.abs(np.add(pixels, (0, down)) - taken)
        return bool(((gaps[:, 0] >= 110) | (gaps[:, 1] >= 14)).all())

    tries = [onwards * down for down in (14, -14, 34, -34, 54)]
    down = next(filter(is_clear, tries), tries[0])
    taken += [np.add(pixels, (0, down + edge)) for edge in (5, -5)]
    return down


def _bowl(scene: Scene, step: Step, batch: Batch, ranges: Array) -> Work[list[Mark]]:
    objective, colour = step.objective, scene.selected.colour
    count = min(120, math.isqrt(int(_BUDGET / objective.cost_of(batch))))
    if count < 20:
        return []
    # A plot may show more than its ranges, so the grid goes on beyond them, ever coarser.
    reach = np.sinh(np.linspace(-1.9, 1.9, count)) / 3
    x, *rest = (low / 2 + high / 2 + (high - low) * reach for low, high in ranges)
    text = "Dashed: this batch's loss" if objective.rows else "Dashed: with this step's noise"
    below_another = len(step.before) != 2  # a curve and a slice have notes of their own
    note = corner_note(text, colour, scene.palette.ground, line=int(below_another))
    if not rest:
        return [Line(x, objective.loss(x[:, None], batch), colour, 1.2, DASHED), note]
    parts, plane = [], scene.plane
    for y in np.array_split(rest[0], 4):
        with np.errstate(all="ignore"):
            parts.append(objective.loss(plane.lift(grid(x, y)), batch))
        yield
    heights = np.vstack(parts)
    heights[~(np.abs(heights) < 1e300)] = np.nan
    seen = heights[~np.isnan(heights)]
    if not len(seen):
        return []
    # One contour passes through the step's own point, unless that is off the grid's scale.
    low, least, most = np.quantile(seen, [0, 0.002, 0.9])
    rise = np.fmin(np.fmax(step.loss, least), most) - low
    levels = [low + rise * 4.0**k for k in range(-2, 4)]
    levels = [level for level in levels if least <= level <= most]
    lines = contours(x, rest[0], heights, levels)
    return [*(Line(line[:, 0], line[:, 1], colour, 1.0, (5, 4), 0.8) for line in lines), note]
