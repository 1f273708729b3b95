"""Drawing a map's outcomes: a curve for one axis, and coloured cells for two."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gdstudio.analysis.maps import CONVERGED, DIVERGED, STALLED, UNFINISHED, Outcomes, grid_points
from gdstudio.analysis.sweep import Sweep
from gdstudio.arrays import Array, Indices
from gdstudio.experiment.dials import Dial
from gdstudio.experiment.view import Range
from gdstudio.figures.marks import DASHED, Axis, Image, Line, Mark, Points, Text
from gdstudio.figures.palette import Palette
from gdstudio.figures.relief import contours
from gdstudio.figures.scale import Scale
from gdstudio.figures.viewport import Viewport
from gdstudio.notation import counted, number

Colours = NDArray[np.float64]  # red, green and blue along the last axis, from 0 to 255

_PACE = ("#fde725", "#7ad151", "#22a884", "#2a788e", "#414487")  # from viridis: quick to slow
_PACES = Scale(log=True, knee=1.0)
_KEY = 0.08  # the share of the height that the colour key has to itself, above the runs


def with_room_for_key(axis: Axis) -> Axis:
    return _stretched(axis, 1 / (1 - _KEY))


def below_key(axis: Axis) -> Axis:
    return _stretched(axis, 1 - _KEY)


def _stretched(axis: Axis, by: float) -> Axis:
    low, high = axis.scale.forward(axis.range)
    return replace(axis, range=(axis.range[0], float(axis.scale.inverse(low + by * (high - low)))))


def in_view(dial: Dial, axis: Axis) -> Range:
    """The part of an axis that runs can be on."""
    room = 0.5 * dial.whole
    return max(axis.range[0], dial.allowed[0] - room), min(axis.range[1], dial.allowed[1] + room)


def spread(axis: Axis, ends: Range, count: int) -> Array:
    """Values that lie evenly on an axis."""
    low, high = axis.scale.forward(ends)
    return axis.scale.inverse(np.linspace(low, high, count))


def _rgb(*colours: str) -> Colours:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], float)


def failures(palette: Palette) -> dict[int, str]:
    """The colours of runs that did not converge: quiet ones, unlike any that stand for a pace."""
    ground = _rgb(palette.ground)[0]
    tints = {
        UNFINISHED: (palette.muted, 0.14),
        STALLED: (palette.muted, 0.5),
        DIVERGED: ("#e0483a", 0.3),
    }
    return {
        status: "#" + (ground + share * (_rgb(tint)[0] - ground)).astype(np.uint8).tobytes().hex()
        for status, (tint, share) in tints.items()
    }


@dataclass(frozen=True)
class Chart:
    dials: tuple[Dial, ...]
    viewport: Viewport
    palette: Palette

    @cached_property
    def box(self) -> tuple[Range, Range]:
        x, y = self.axes
        return in_view(self.dials[0], x), in_view(self.dials[1], y) if self.dials[1:] else y.range

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        """The part of the plot that is mapped."""
        x, y = self.viewport.x, self.viewport.y
        return x, below_key(y) if self.dials[1:] else y

    def note(self, text: str) -> Text:
        ink, ground = self.palette.ink, self.palette.ground
        return Text(0.5, _KEY, text, ink, 0.5, (0, 13), halo=ground, small=True, in_corner=True)

    def marks(
        self, sweep: Sweep, values: dict[str, Array], outcomes: Outcomes, basins: Indices | None
    ) -> list[Mark]:
        pace, done = outcomes.pace, outcomes.status == CONVERGED
        table = failures(self.palette) | {CONVERGED: self.palette.ground}
        colours = _rgb(*(table[status] for status in sorted(table))).astype(np.uint8)[
            outcomes.status
        ]
        if basins is not None and basins.max() < 1 and not (sweep.optimum and sweep.optimum.twins):
            basins = None  # one minimum is better shown by pace alone
        over: list[Mark] = []
        if len(values) == 1:
            over += self._curve(values[self.dials[0].name], pace, basins)
        else:
            # With no optimum to reach, as for a network, few runs ever count as converged.
            by_loss = not sweep.optimum and done.mean() < 0.5
            shown, scale = (outcomes.status != DIVERGED, Scale()) if by_loss else (done, _PACES)
            if shown.any():
                measure = (outcomes.loss if by_loss else pace)[shown]
                scale = Scale(log=True) if by_loss and measure.min() > 0 else scale
                some = measure[:: 1 + len(measure) // 5000]
                ends = np.quantile(some, [0.01, 0.99], method="nearest")
                (low, high), hues = scale.forward(ends), None if by_loss else basins
                with np.errstate(all="ignore"):
                    shares = np.nan_to_num((scale.forward(measure) - low) / (high - low)).clip(0, 1)
                colours[shown] = self._shade(shares, None if hues is None else hues[shown])
                title = "final loss" if by_loss else "steps to converge"
                over += self._key(title, ends, hues is not None)
        return [self._cells(values, colours), *self._limit(sweep), *over]

    def _shade(self, shares: Array, basins: Indices | None, hues: tuple[str, ...] = ()) -> Colours:
        if basins is None:
            stops = np.linspace(0, 1, len(_PACE))
            return np.column_stack([np.interp(shares, stops, part) for part in _rgb(*_PACE).T])
        hue = _rgb(*hues or self.palette.runs[:7]).take(basins, axis=0, mode="wrap")
        light, dark = 255 - 0.4 * (255 - hue), 0.6 * hue
        return np.asarray(light + shares[:, None] * (dark - light))

    def _cells(self, values: dict[str, Array], colours: NDArray[np.uint8]) -> Image:
        grid = colours.reshape(len(values[self.dials[0].name]), -1, 3)
        for i, (dial, axis) in enumerate(
            zip(self.dials, (self.viewport.x, self.viewport.y), strict=False)
        ):
            if dial.whole:  # its values are uneven, so each strip takes the nearest
                sizes = values[dial.name]
                strips = spread(axis, self.box[i], 400)
                grid = grid.take(np.searchsorted((sizes[1:] + sizes[:-1]) / 2, strips), axis=i)
        return _image(grid.transpose(1, 0, 2)[::-1], self.box)

    def _curve(self, x: Array, pace: Array, basins: Indices | None) -> list[Mark]:
        ink, ground = self.palette.ink, self.palette.ground
        if np.isnan(pace).all():
            return [Text(0.5, 0.5, "No run converges here", ink, 0.5, halo=ground, in_corner=True)]
        marks: list[Mark] = [Line(x, pace, ink, 1.6)]
        gaps = np.pad(np.isnan(pace), 1, constant_values=True)
        alone = (gaps[:-2] & gaps[2:]) | self.dials[0].whole
        marks.append(Points(x[alone], pace[alone], ink, 6 if self.dials[0].whole else 3))
        if basins is not None:
            hues = self.palette.runs[:7]
            marks += [
                Points(x[basins % 7 == i], pace[basins % 7 == i], hue, 5)
                for i, hue in enumerate(hues)
            ]
        if self.dials[0].name.startswith("start."):
            return marks  # the best start is the minimum itself
        ties = np.flatnonzero(pace == np.nanmin(pace))
        best = ties[len(ties) // 2]
        text = f"best {number(x[best], 3)}: {counted(int(pace[best]), 'step')}"
        marks.append(Points(x[best], pace[best], ink, 15, "star", ground))
        return [*marks, Text(x[best], pace[best], text, ink, 1, (-6, 18), halo=ground)]

    @np.errstate(all="ignore")
    def _limit(self, sweep: Sweep) -> list[Mark]:
        """Where the load on the stiffest direction reaches 1."""
        if not sweep.stability or len(sweep.start) > 30:
            return []
        count = 80 if len(sweep.start) < 3 else 24
        x, y = (
            spread(self.viewport.x, self.box[0], count),
            spread(self.viewport.y, self.box[1], count),
        )
        values = {dial.name: dial.nearest(v) for dial, v in zip(self.dials, (x, y), strict=False)}
        load = sweep.stiffest(grid_points(values))[0]
        if not load.ndim:
            return []
        (line,) = contours(x, y, np.broadcast_to(load.reshape(count, -1), (count, count)).T, [1])
        x, y = line.T
        ink, ground = self.palette.ink, self.palette.ground
        marks: list[Mark] = [Line(x, y, ground, 3.5, opacity=0.6), Line(x, y, ink, 1.5, DASHED)]
        if len(x) and len(values) == 1:
            top = self.viewport.y.range[1] * (1 - 1e-9)
            marks.append(Text(x[0], top, f"limit {number(x[0])}", ink, 0, (8, 32), halo=ground))
        return marks

    def _key(self, title: str, ends: Array, by_basin: bool) -> list[Mark]:
        """A bar of the colours, between the values at its ends."""
        ink, width, middle = self.palette.ink, self.viewport.width, _KEY * self.viewport.height / 2
        length, end = min(150, width / 4), width - 80
        x, y = self.viewport.to_data([end - length, end], [middle + 4, middle - 4])
        colours = self._shade(
            np.linspace(0, 1, 100), np.zeros(100, np.intp) if by_basin else None, ("#909090",)
        )

        def words(text: str, at: float, align: float) -> Text:
            return Text(1, _KEY / 2, text, ink, align, (at - width, 0), small=True, in_corner=True)

        return [
            _image(colours[None], ((x[0], x[1]), (y[0], y[1]))),
            words(f"{title}:  ≤ {number(ends[0], 3)}", end - length - 6, 1),
            words(f"≥ {number(ends[1], 3)}", end + 6, 0),
        ]


def _image(colours: Colours | NDArray[np.uint8], box: tuple[Range, Range]) -> Image:
    pixels = np.full((*colours.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = colours
    return Image(pixels, box, smooth=False)
