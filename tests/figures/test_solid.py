import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image as Picture

from gdstudio.__main__ import main
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import LESSONS, lesson
from gdstudio.experiment.view import View
from gdstudio.figures.camera import Camera, Still
from gdstudio.figures.marks import Axis, Points, Text
from gdstudio.figures.mesh import TALL, Mesh, meshes
from gdstudio.figures.palette import LIGHT
from gdstudio.figures.placing import Strokes, place
from gdstudio.figures.scene import Scene
from gdstudio.figures.solid import Plan, solid
from gdstudio.figures.viewport import Viewport
from gdstudio.problems.problem import Surface
from gdstudio.training.settings import Training

SQUARE = {"landscape": ((-2.0, 2.0), (-2.0, 2.0))}


def scene_of(formula="x^2 + y^2", rate=0.1, steps=20, **view):
    training = Training(rate=rate, steps=steps, tolerance=0.0, start={"x": 1.5, "y": -1.0})
    study = study_of(Experiment(Surface(formula), (Run(training),)))
    return Scene(study, View(**{"ranges": SQUARE, "shading": "linear"} | view))


def mesh_of(scene):
    plan = Plan(scene)
    return list(meshes(plan.field, plan.top.box))[-1]


def seen_at(point, azimuth, elevation):
    """Turn the world about the vertical until the eye is on the x axis, then tip it."""
    turned = complex(*point[:2]) * np.exp(-1j * math.radians(azimuth))
    tip = math.radians(elevation)
    return turned.imag, point[2] * math.cos(tip) - turned.real * math.sin(tip)


def picture(field, size=80):
    viewport = Viewport(Axis("", (-2, 2)), Axis("", (-2, 2)), size, size)
    return list(field.survey(viewport, 1.5))[-1][0].pixels


def test_heights_are_the_loss_and_contours_lie_at_the_losses_that_name_them():
    mesh = mesh_of(scene_of())
    x = np.linspace(-2, 2, len(mesh.z))
    assert mesh.z == pytest.approx(TALL * (x**2 + x[:, None] ** 2) / 8)
    assert len(mesh.contours) > 4
    for line, (_, text) in zip(mesh.contours, mesh.ticks, strict=True):
        x, y, z = line[np.isfinite(line[:, 0])].T
        assert 4 * (x**2 + y**2) == pytest.approx(float(text), abs=0.01)
        assert z == pytest.approx(TALL * float(text) / 8)


def test_a_logarithmic_scale_gives_equal_ratios_equal_heights():
    ticks = mesh_of(scene_of("exp(4*x) + 0*y", shading="log")).ticks[-4:]
    z, losses = np.array([(z, float(text.replace(",", ""))) for z, text in ticks]).T
    rises = np.diff(z) / np.diff(np.log(losses))
    assert rises == pytest.approx(rises[0], rel=0.01)


@settings(max_examples=15)
@given(st.floats(-180, 180), st.floats(5, 90), st.integers(0, 20))
def test_the_ball_and_the_trail_are_on_the_surface_at_the_playhead(azimuth, elevation, step):
    figure = solid(scene_of(camera=(azimuth, elevation, 1.0)))
    x, y = np.array([1.5, -1.0]) * 0.8**step
    expected = seen_at((x / 2, y / 2, TALL * (x**2 + y**2) / 8), azimuth, elevation)
    ball = figure.moving(step)[-1]
    assert (ball.x[0], ball.y[0]) == pytest.approx(expected, abs=1e-3)
    heads = [(t.line.x[t.step_at(step)], t.line.y[t.step_at(step)]) for t in figure.trails]
    assert np.hypot(*(np.array(heads) - expected).T).min() < 0.01


@settings(max_examples=12)
@given(st.sampled_from([-180, -90, -60, 0, 17, 45, 133]), st.sampled_from([10, 35, 70, 90]))
def test_the_still_shows_the_nearest_point_of_the_surface_at_each_pixel(azimuth, elevation):
    def height(x, y):
        return 0.4 + 0.4 * np.sin(3 * x) * np.cos(2 * y)

    x, y = np.meshgrid(*[np.linspace(-1, 1, 90)] * 2)
    colours = np.dstack([127 * (x + 1), 127 * (y + 1), 0 * x, 0 * x + 255]).round()
    mesh = Mesh(height(x, y), colours.astype(np.uint8), [], [])
    pixels = picture(Still(mesh, Camera(azimuth, elevation, 1)), 40)

    # March a ray from the eye through each pixel, until it crosses the surface.
    across = np.linspace(-1.95, 1.95, 40)[:, None]
    up, near, tip = -across[..., None], np.linspace(2, -2, 800), math.radians(elevation)
    ground = near * math.cos(tip) - up * math.sin(tip) + 1j * across
    ground *= np.exp(1j * math.radians(azimuth))
    inside = np.maximum(abs(ground.real), abs(ground.imag)) <= 1
    above = near * math.sin(tip) + up * math.cos(tip) > height(ground.real, ground.imag)
    crosses = (above[..., 1:] != above[..., :-1]) & inside[..., 1:] & inside[..., :-1]
    hit = np.take_along_axis(ground, crosses.argmax(-1)[..., None], -1)[..., 0]
    covered = pixels[..., 3] == 255
    assert (covered != crosses.any(-1)).mean() < 0.005
    shown = pixels[..., 0] / 127 - 1 + 1j * (pixels[..., 1] / 127 - 1)
    assert (abs(shown - hit)[covered] < 0.04).mean() > 0.97


def test_steps_behind_a_hill_are_faint():
    def opacities(azimuth):
        figure = solid(scene_of("-x^2 + 0*y", 0.005, camera=(azimuth, 10.0, 1.0)))
        return [trail.line.opacity for trail in figure.trails]

    assert opacities(0.0) == [1.0]
    assert max(opacities(180.0)) < 0.5


def test_where_the_loss_has_no_value_there_is_no_surface():
    mesh = mesh_of(scene_of("sqrt(x) + y^2"))
    covered = picture(Still(mesh, Camera(-90, 90, 1)))[..., 3] > 0
    assert covered[22:58, 42:58].all() and not covered[:, :39].any()
    vertices, faces = mesh.triangles()
    assert vertices[faces, 0].min() == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("rate", "steps"), [(0.999999, 200_000), (5.0, 2000), (0.1, 0)])
def test_paths_are_thinned_and_stay_over_the_floor(rate, steps):
    figure = solid(scene_of(rate=rate, steps=steps, camera=(-90.0, 90.0, 1.0)))
    ball = figure.moving(None)[-1]
    assert ball.symbol == ("pointer" if rate > 1 else "circle")
    points = np.hstack([[part.x, part.y] for part in (ball, *(t.line for t in figure.trails))])
    assert points.shape[1] < 3000 and np.nanmax(abs(points)) <= 1 + 1e-9


def test_nothing_beyond_the_playhead_is_drawn_while_it_is_concealed():
    figure = solid(scene_of(concealed=True, playhead=2, camera=(-90.0, 90.0, 1.0)))
    assert min(np.nanmin(trail.line.x) for trail in figure.trails) == pytest.approx(0.75 * 0.8**2)


def test_a_floor_axis_whose_round_values_fall_on_its_corners_still_has_a_scale():
    figure = solid(scene_of(ranges={"landscape": ((-0.9, 0.9), (1000.0, 1100.0))}))
    words = [mark.text for mark in figure.marks if isinstance(mark, Text)]
    assert sum(word.startswith("1,0") and len(word) == 5 for word in words) >= 2


def scenes():
    for name in LESSONS:
        experiment = lesson(name)[0]
        runs = [replace(run, training=replace(run.training, steps=30)) for run in experiment.runs]
        if len(experiment.checked().names) > 1:
            yield Scene(study_of(replace(experiment, runs=tuple(runs))), View(shading="relative"))
    yield from map(scene_of, ["0*x*y", "sqrt(-1 - x^2 - y^2)", "exp(300*x*y)", "1/(x*y)"])


def test_every_kind_of_problem_has_named_axes_and_finite_marks():
    for scene in scenes():
        figure = solid(scene)
        viewport = Viewport.of(figure, 500, 400)
        assert picture(figure.field, 20).shape == (20, 20, 4)
        marks = [*figure.marks, *figure.moving(3), *(trail.line for trail in figure.trails)]
        placed = [part for mark in marks for part in place(mark, viewport)]
        texts = [mark.text for mark in placed if isinstance(mark, Text)]
        for name in scene.plane.labels:
            assert any(text.startswith(name[:20]) for text in texts)
        assert all(np.isfinite(m.segments).all() for m in placed if isinstance(m, Strokes))
        assert any(isinstance(m, Points) and len(m.x) for m in placed)


def test_it_exports_without_a_display(tmp_path):
    path = tmp_path / "a.png"
    options = ["--figure", "3d", "--dpi", "96", "--export", str(path)]
    assert main(["run", "--lesson", "four-rates", *options]) == 0
    with Picture.open(path) as image:
        pixels = np.array(image.convert("RGB"), int)
    assert (pixels.max(axis=-1) < 235).mean() > 0.12
    orange = list(bytes.fromhex(LIGHT.run(3)[1:]))
    assert (abs(pixels - orange).max(axis=-1) < 40).sum() > 300
