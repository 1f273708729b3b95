import numpy as np
import pytest
from numpy.testing import assert_allclose

from gdstudio.data.scaling import Scaling, centre_and_spread


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_the_spread_is_the_population_standard_deviation_at_any_size(unit):
    column = np.array([[2, 4, 4, 4, 5, 5, 7, 9]]).T * unit
    assert_allclose(centre_and_spread(column), [[5 * unit], [2 * unit]])


@pytest.mark.parametrize("rows", [1, 3, 100_001])
@pytest.mark.parametrize("value", [0.0, 0.1, -1e90])
def test_a_constant_column_becomes_zeros_rather_than_magnified_rounding(value, rows):
    x = np.full((rows, 2), value)
    scaling = Scaling.of(x)
    assert not scaling.apply(x).any()
    assert scaling.spread.tolist() == [1, 1]


def test_small_changes_in_large_values_are_kept():
    x = 1e12 + np.array([[-1.0], [1.0]])
    assert_allclose(Scaling.of(x).apply(x), [[-1], [1]], rtol=1e-3)


def test_a_whole_path_converts_to_the_datas_units_and_back():
    scaling = Scaling.of(np.array([[3.0], [7.0]]))  # z = (x − 5) / 2
    trained, own = np.array([[4.0, 1.0], [0.0, 6.0]]), np.array([[2.0, -9.0], [0.0, 6.0]])
    assert_allclose(scaling.to_own(trained), own)
    assert_allclose(scaling.to_trained(own), trained)


def test_a_diverged_point_converts_without_a_warning():
    scaling = Scaling.of(np.array([[3.0], [7.0]]))
    assert not np.isfinite(scaling.to_own(np.array([np.inf, np.inf]))).any()
