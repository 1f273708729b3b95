import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.analysis.maps import outcomes_of
from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import LESSONS, lesson
from gdstudio.experiment.view import View
from gdstudio.figures import landscape, maps, series
from gdstudio.figures.coinciding import told_apart
from gdstudio.figures.labels import Arrangement
from gdstudio.figures.marks import DASHED, Label, Line, Text
from gdstudio.figures.palette import DARK, LIGHT
from gdstudio.figures.placing import Strokes, place
from gdstudio.figures.plots import PLOTS, available
from gdstudio.figures.residuals import residuals
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport
from gdstudio.problems.problem import Fit, Split, Surface
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training
from gdstudio.work import complete


def scene_of(name, **view):
    return Scene(study_of(lesson(name)[0]), View(**view))


def contour_texts(scene):
    figure = landscape.landscape(scene)
    *_, marks = figure.field.survey(Viewport.of(figure, 500, 400), 2)
    return [text for mark in marks if isinstance(mark, Label) for text in mark.choices]


def test_each_contour_label_stands_where_the_loss_has_that_value():
    x, y = np.array([2, 5, 8, 12]), np.array([11, 21, 28, 42])
    labels = contour_texts(scene_of("four-rates"))
    assert len(labels) > 6
    for label in labels:
        loss = ((label.x * x + label.y - y) ** 2).mean()
        assert float(label.text.replace(",", "")) == pytest.approx(loss, rel=0.05)


def test_a_landscape_divided_by_its_maximum_is_labelled_in_shares():
    texts = contour_texts(scene_of("two-rates", shading="relative"))
    assert texts and all(0 < float(text.text) <= 1 for text in texts)


def test_a_diverging_run_does_not_wreck_the_loss_axis_and_step_0_is_on_it():
    figure = series.loss(scene_of("four-rates"))
    assert figure.y.range[0] < 0.6644 and 777.5 < figure.y.range[1] < 1e5
    assert figure.x.range[0] < 0 and figure.x.scale.log


def test_curves_that_coincide_are_both_visible():
    marks = series.loss(scene_of("standardize", selected=1)).marks
    assert [bool(mark.dash) for mark in marks if isinstance(mark, Line)] == [False, True, False]


def inked(dash, at):
    """Whether a line of this pattern is drawn so many widths along."""
    return np.searchsorted(np.cumsum(dash), at % sum(dash)) % 2 == 0 if dash else at >= 0


@pytest.mark.parametrize("dash", [(), DASHED])
def test_lines_that_coincide_share_their_own_pattern_equally(dash):
    x, at = np.arange(5.0), np.arange(0.25, 420, 0.5)
    lines = told_apart([Line(x, x, "black", width, dash) for width in (1.4, 1.4, 2.2)])
    on_top = np.max([inked(line.dash, at) * i for i, line in enumerate(lines, 1)], axis=0)
    assert np.array_equal(on_top > 0, inked(dash, at))
    assert len(set(np.bincount(on_top)[1:])) == len({line.width for line in lines}) == 1


@pytest.mark.parametrize(("surface", "x"), [("curve", 3.0), ("curve", -9.0), ("bowl", 40.0)])
def test_a_start_at_or_beyond_the_end_of_a_classic_range_is_well_within_view(surface, x):
    experiment = Experiment(Surface(surface), (Run(Training(start={"x": x}, steps=0)),))
    low, high = landscape.landscape(Scene(study_of(experiment), View())).x.range
    assert 0.02 < (x - low) / (high - low) < 0.98


def test_residuals_have_room_for_where_the_run_ends_and_are_not_lost_in_rounding():
    stuck = scene_of("bad-start")
    data, (a, k) = stuck.study.objective.data, stuck.selected.trajectory.params[-1]
    worst = np.abs(data.y - a * (1 - np.exp(-k * data.x[:, 0]))).max()
    assert worst < residuals(stuck).y.range[1] < 2 * worst
    assert residuals(scene_of("overfitting")).y.range[1] > 0.1


def test_a_parameter_that_swings_out_of_view_for_good_does_not_blot_out_the_others():
    figure = series.parameters(scene_of("four-rates", selected=3))
    viewport = Viewport.of(figure, 300, 200)
    for line in figure.marks[-2:]:
        (strokes,) = place(line, viewport)
        assert strokes.segments[:, ::2].max() < viewport.to_pixels(100, 0)[0]


def test_the_ball_on_a_map_counts_steps_to_a_local_minimum_as_the_curve_does():
    scene = scene_of("local-minima")
    sweep, _ = maps.subject_of(scene)
    outcomes = complete(outcomes_of(sweep, {"lr": sweep.rates}))
    assert maps.map_of_runs(scene).marks[-1].y == outcomes.pace[0] < scene.selected.trajectory.steps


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
        view = replace(view, arrows=True, curvature_axes=True, shading="linear", plane="path")
        view = replace(view, log_values=False, unit="evaluation")
    scene = Scene(study_of(experiment), view)
    for name in set(available(scene.study)) - {"map", "3d"}:  # these two have their own tests
        for make in PLOTS[name].panels.values():
            figure = make(scene)
            viewport = Viewport.of(figure, 90, 80)
            assert viewport.ticks()[0] or figure.x.whole
            marks = [*figure.marks, *(trail.line for trail in figure.trails)]
            marks += [m for at in (0, 3, None) for m in (*figure.backdrop(at), *figure.moving(at))]
            passes = figure.field.survey(viewport, 4) if figure.field else ()
            relief = [mark for found in passes for mark in found or ()]
            paths = [part for mark in marks for part in place(mark, viewport)]
            labels = Arrangement(figure, relief, viewport, paths)
            for placed in (part for mark in (*marks, *relief) for part in labels.place(mark)):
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
