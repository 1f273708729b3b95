"""Scales, ticks and thinning, against plain geometry."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdstudio.figures.marks import Axis, Line, Points
from gdstudio.figures.placing import place
from gdstudio.figures.scale import Scale
from gdstudio.figures.thinning import ink, thin
from gdstudio.figures.viewport import Viewport

VIEW = Viewport(Axis("", (0, 400)), Axis("", (0, 400)), 400, 400)


def line(x, y):
    return Line(np.array(x, float), np.array(y, float), "black")


def distances(points, segments):
    a, way = segments[:, :2], segments[:, 2:] - segments[:, :2]
    along = ((points[:, None] - a) * way).sum(-1) / np.maximum((way**2).sum(-1), 1e-12)
    nearest = a + np.clip(along, 0, 1)[..., None] * way
    return np.linalg.norm(nearest - points[:, None], axis=-1).min(axis=1)


@given(
    scale=st.sampled_from([Scale(), Scale(True), Scale(True, 1.0)]),
    power=st.integers(-200, 200),
    width=st.floats(-9, 30),
)
def test_ticks_lie_in_range_and_their_labels_read_back_as_their_values(scale, power, width):
    low = 1.37 * 10.0**power
    high = low * (1 + 10**width)
    ticks = scale.ticks(low, high, 6, whole=False)
    assert 1 <= len(ticks) <= 20
    for value, text in ticks:
        assert low <= value * (1 + 1e-12) and value * (1 - 1e-12) <= high
        assert float(text.replace(",", "")) == pytest.approx(value, abs=(high - low) / 500)


def test_zero_and_negative_values_have_a_place_on_a_logarithmic_axis():
    scale, values = Scale(True, 0.1), np.array([-50, -0.01, 0, 0.01, 1e6])
    assert (np.diff(scale.forward(values)) > 0).all()
    assert scale.inverse(scale.forward(values)) == pytest.approx(values)


@given(st.integers(0, 1000))
def test_a_thinned_path_passes_within_a_few_pixels_of_every_point(seed):
    x, y = 200 + np.random.default_rng(seed).normal(0, 3, (2, 600)).cumsum(axis=1)
    points = np.column_stack([x, 400 - y])
    inside = ((points > 0) & (points < 400)).all(axis=1)
    segments, ends = thin(line(x, y), VIEW)
    assert distances(points[inside], segments).max() < 4
    assert (np.diff(ends) > 0).all()


def test_a_million_steps_of_zigzag_take_little_ink_and_keep_their_one_spike():
    x, y = 200 + 150 * (-1.0) ** np.arange(1_000_000), np.linspace(50, 300, 1_000_000)
    y[777_777] = 390
    segments, ends = thin(line(x, y), VIEW)
    assert ink(segments) < 150_000
    assert segments[ends == 777_777][0, 2:] == pytest.approx([50, 10])


def test_a_point_at_1e130_keeps_its_direction():
    (segment,), _ = thin(line([100, 2e130, np.nan], [100, 1e130, 5]), VIEW)
    assert segment == pytest.approx([100, 300, 404, 300 - 304 / 2])


def test_a_ball_out_of_view_waits_at_the_edge_and_points_the_way():
    (marker,) = place(Points(-np.inf, 200, "black", 10, pinned=True), VIEW)
    assert (marker.x[0], marker.y[0], marker.symbol, abs(marker.angle)) == (10, 200, "pointer", 180)
