import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import LESSONS, lesson
from gdstudio.experiment.view import View
from gdstudio.figures import landscape, series
from gdstudio.figures.marks import Line, Text
from gdstudio.figures.palette import DARK, LIGHT
from gdstudio.figures.placing import Strokes, place
from gdstudio.figures.plots import PLOTS, available
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport
from gdstudio.problems.problem import Fit, Split, Surface
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training


def scene_of(name, **view):
    return Scene(study_of(lesson(name)[0]), View(**view))


def relief(figure):
    return [marks for marks in figure.field.survey(Viewport.of(figure, 500, 400), 2) if marks][-1]


def test_each_contour_label_stands_where_the_loss_has_that_value():
    x, y = np.array([2, 5, 8, 12]), np.array([11, 21, 28, 42])
    labels = [m for m in relief(landscape.landscape(scene_of("four-rates"))) if isinstance(m, Text)]
    assert len(labels) > 6
    for label in labels:
        loss = ((label.x * x + label.y - y) ** 2).mean()
        assert float(label.text.replace(",", "")) == pytest.approx(loss, rel=0.05)


def test_a_landscape_divided_by_its_maximum_is_labelled_in_shares():
    marks = relief(landscape.landscape(scene_of("two-rates", shading="relative")))
    assert all(0 < float(m.text) <= 1 for m in marks if isinstance(m, Text))


def test_a_diverging_run_does_not_wreck_the_loss_axis_and_step_0_is_on_it():
    figure = series.loss(scene_of("four-rates"))
    assert figure.y.range[0] < 0.6644 and 777.5 < figure.y.range[1] < 1e5
    assert figure.x.range[0] < 0 and figure.x.scale.log


def test_curves_that_coincide_are_both_visible():
    lines = [
        m for m in series.loss(scene_of("standardize", selected=1)).marks if isinstance(m, Line)
    ]
    assert [bool(line.dash) for line in lines] == [False, True, False]


def test_a_slice_says_so_and_gives_the_true_loss():
    scene = scene_of("overfitting", plane=("w1", "b"))
    figure = landscape.landscape(scene)
    (note,) = [m.text for m in figure.moving(0) if isinstance(m, Text) and m.in_corner]
    assert figure.title.startswith("Slice")
    assert f"True loss {(scene.study.objective.data.y**2).mean():.4g};" in note


def table(*rows):
    return Dataset("t", tuple("abc"[: len(rows[0]) - 1]), "y", Values(rows))


AWKWARD = [
    *(
        Experiment(Surface(f), (Run(Training(rate=r, steps=60)),))
        for f in ("x", "-x^2-y^2", "ln(x)+sqrt(y)", "exp(x*y*z)", "1e-200*(x^2+y^2)", "0*x*y")
        for r in (1e-3, 1e3)
    ),
    *(
        Experiment(Fit(table(*rows), standardize=on))
        for rows in (
            [(1, 2)],
            [(1, 4), (3, 4)],
            [(1, 1), (1, 3)],
            [(1e90, 0), (-1e90, 0)],
            [(1, 2, 3), (2, 4, 7), (3, 6, 8)],
        )
        for on in (False, True)
    ),
    Experiment(
        Fit(table((1, 2), (2, 5), (3, 5)), holdout=Split()), (Run(Training(rate=1e9), starts=3),)
    ),
    Experiment(Surface("ln(x)+y^2"), (Run(Training(start={"x": -1}, steps=0)),)),
    Experiment(Surface("bowl"), (Run(hidden=True),)),
]


@pytest.mark.parametrize("case", [*LESSONS, *range(len(AWKWARD))])
@pytest.mark.parametrize("plain", [True, False])
def test_every_plot_of_any_experiment_stays_within_its_frame(case, plain):
    experiment, view = lesson(case) if isinstance(case, str) else (AWKWARD[case], View())
    if not plain:
        view = replace(
            view,
            arrows=True,
            curvature_axes=True,
            log_values=False,
            shading="linear",
            unit="evaluation",
            plane="path",
        )
    scene = Scene(study_of(experiment), view)
    for name in set(available(scene.study)) - {"map", "3d"}:  # these two have their own tests
        for make in PLOTS[name].panels.values():
            figure = make(scene)
            viewport = Viewport.of(figure, 90, 80)
            assert viewport.ticks()[0] or figure.x.whole
            marks = [*figure.marks, *(trail.line for trail in figure.trails)]
            marks += [m for at in (0, 3, None) for m in (*figure.backdrop(at), *figure.moving(at))]
            marks += (
                [m for found in figure.field.survey(viewport, 4) for m in found or ()]
                if figure.field
                else []
            )
            for placed in (placed for mark in marks for placed in place(mark, viewport)):
                if isinstance(placed, Strokes):
                    assert (np.abs(placed.segments - 45) < 51).all()


@pytest.mark.parametrize("name", ["fit", "residuals"])
def test_a_run_that_is_far_off_the_plot_leaves_pointers_at_its_edge(name):
    figure = PLOTS[name].panels[name](scene_of("four-rates", selected=3))
    viewport = Viewport.of(figure, 300, 200)
    placed = [part for mark in figure.moving(500.0) for part in place(mark, viewport)]
    assert any(getattr(part, "symbol", "") == "pointer" and len(part.x) for part in placed)


def test_a_pointer_over_time_stays_at_its_step_even_at_the_last():
    figure = series.loss(scene_of("four-rates", selected=3))
    viewport = Viewport.of(figure, 200, 100)
    (pointer,) = place(figure.moving(None)[-1], viewport)
    assert pointer.x[0] == pytest.approx(viewport.to_pixels(2000, 1)[0], abs=10)


def test_a_note_that_is_wider_than_its_plot_is_broken_into_lines():
    viewport = Viewport.of(series.loss(scene_of("four-rates")), 150, 100)
    text = "True loss 0.01482; on this slice 0.02166, which holds 99.0% of the path"
    lines = place(Text(0, 0, text, "black", offset=(8, 13), in_corner=True), viewport)
    assert " ".join(line.text for line in lines) == text
    assert max(len(line.text) for line in lines) < 24
    assert len({line.y for line in lines}) == len(lines)


def test_an_axis_has_two_ticks_however_short_it_is():
    rng = np.random.default_rng(0)
    for low, span in zip(rng.uniform(-50, 50, 200), rng.uniform(1, 90, 200), strict=True):
        assert len(Scale().ticks(low, low + span, 1.0, False)) >= 2


def test_a_race_of_all_optimizers_has_a_colour_for_each():
    for palette in (LIGHT, DARK):
        assert len(set(map(palette.run, range(len(OPTIMIZERS))))) == len(OPTIMIZERS)


def test_a_caption_names_the_step_only_where_it_matters():
    scene = scene_of("four-rates")
    assert scene.caption(14) == "Four learning rates: step 14 of 2,000"
    assert scene.caption(14, PLOTS["map"].panels["map"](scene).timed) == "Four learning rates"
