import numpy as np
import pytest
from numpy.testing import assert_allclose

from gdstudio.errors import InputError
from gdstudio.problems.curvature import curvature_at
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Surface
from gdstudio.problems.surfaces import GALLERY


@pytest.mark.parametrize("name", GALLERY)
def test_the_listed_minima_are_lower_than_their_neighbours_and_the_whole_window(name):
    objective, classic = objective_of(Surface(name)), GALLERY[name]
    low, high = np.transpose(classic.window)
    rng = np.random.default_rng(0)
    lowest = objective.loss(rng.uniform(low, high, (20_000, len(low)))).min()
    for minimum in np.array(classic.minima):
        around = minimum + rng.normal(0, 1e-5, (200, len(low)))
        assert objective.loss(minimum) < min(lowest, objective.loss(around).min())
    for point in (*classic.minima, classic.start):
        assert ((low < point) & (point < high)).all()


@pytest.mark.parametrize(
    ("name", "point", "height"),
    [
        ("rosenbrock", (-1.2, 1), 24.2),
        ("himmelblau", (0, 0), 11**2 + 7**2),
        ("beale", (1, 1), 1.5**2 + 2.25**2 + 2.625**2),
        ("rastrigin", (0.5, 1), 21.25),
        ("ackley", (1, 1), 20 - 20 * np.exp(-0.2)),
    ],
)
def test_the_classics_have_their_textbook_heights(name, point, height):
    assert objective_of(Surface(name)).loss(np.array(point, float)) == pytest.approx(height)


def test_the_bowl_has_the_stretch_and_rotation_asked_for():
    curvature = curvature_at(objective_of(Surface("bowl", stretch=50, rotation=60)), np.ones(2))
    assert_allclose(curvature.eigenvalues, [1, 50])
    along_x, along_y = curvature.directions[:, 0]
    assert along_y / along_x == pytest.approx(3**0.5)


@pytest.mark.parametrize("text", ["x² + y²", "ln(-x) + y", "sqrt(x - 500)", "asin(x) + 1/y"])
def test_a_typed_surface_starts_where_it_has_a_slope(text):
    objective = objective_of(Surface(text))
    loss, gradient = objective.slope(objective.initial(0))
    assert np.isfinite([loss, *gradient]).all()


@pytest.mark.parametrize(("text", "words"), [("rosenbrok", "rosenbrock"), ("2π", "no parameter")])
def test_a_surface_with_nothing_to_descend_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        objective_of(Surface(text))
