"""Labels keep off paths, symbols and each other, judged by plain geometry."""

from itertools import combinations

import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.figures.labels import Arrangement, beside
from gdstudio.figures.landscape import landscape
from gdstudio.figures.marks import Axis, Figure, Label, Line, Text
from gdstudio.figures.placing import place, strokes
from gdstudio.figures.scene import Scene
from gdstudio.figures.spread import spread
from gdstudio.figures.viewport import Viewport

LETTER, HEIGHT = 5.5, 9  # about the least that type takes


def arranged(figure, width=470, height=340):
    viewport = Viewport.of(figure, width, height)
    *_, relief = figure.field.survey(viewport, 2) if figure.field else [[]]
    paths = [strokes(trail.line, viewport) for trail in figure.trails]
    drawn = [part for mark in figure.marks for part in place(mark, viewport)]
    arrangement = Arrangement(figure, relief, viewport, [*paths, *drawn])
    labels = [m for m in (*relief, *figure.marks, *figure.moving(None)) if isinstance(m, Label)]
    return [text for label in labels for text in arrangement.place(label)], paths


def covers(text, points):
    own = (points - complex(text.x, text.y)) * np.exp(-1j * np.radians(text.angle))
    along = own.real / (LETTER * len(text.text)) + text.align
    return ((along > 0) & (along < 1) & (np.abs(own.imag) < HEIGHT / 2)).any()


def middle_line(text):
    along = (np.linspace(0, 1, 30) - text.align) * LETTER * len(text.text)
    return complex(text.x, text.y) + along * np.exp(1j * np.radians(text.angle))


@pytest.mark.parametrize("name", ["four-rates", "two-rates", "saddle", "race", "bad-start"])
@pytest.mark.parametrize("curvature_axes", [False, True])
def test_no_label_of_a_landscape_lies_on_a_path_or_on_another(name, curvature_axes):
    experiment, view = lesson(name)
    view = replace(view, curvature_axes=curvature_axes)
    texts, paths = arranged(landscape(Scene(study_of(experiment), view)))
    x0, y0, x1, y1 = np.vstack([path.segments for path in paths]).T
    points = np.linspace(x0 + 1j * y0, x1 + 1j * y1, 200)
    assert len(texts) > 8 and "start" in [text.text for text in texts]
    assert not [text.text for text in texts if covers(text, points)]
    assert not any(covers(a, middle_line(b)) for a, b in combinations(texts, 2))


def test_with_no_room_a_name_stays_and_an_optional_label_goes():
    y = np.repeat(np.linspace(0, 1, 60), 2)
    hatching = Line(np.resize([0.0, 1.0], len(y)), y, "black")
    name = beside(Text(0.5, 0.5, "start", "black"), 12)
    extra = Label((Text(0.2, 0.2, "100", "black"),), optional=True)
    figure = Figure(Axis("", (0, 1)), Axis("", (0, 1)), marks=[hatching, name, extra])
    assert [text.text for text in arranged(figure)[0]] == ["start"]


def test_each_heading_of_many_starts_is_one_line_within_its_own_row():
    experiment, view = lesson("race")
    runs = [replace(r, starts=2, training=replace(r.training, steps=5)) for r in experiment.runs]
    texts, _ = arranged(
        spread(Scene(study_of(replace(experiment, runs=tuple(runs))), view)), 310, 120
    )
    assert sorted(int(text.y // 20) for text in texts) == list(range(6))
    assert all(HEIGHT / 2 < text.y % 20 < 20 - HEIGHT / 2 for text in texts)
