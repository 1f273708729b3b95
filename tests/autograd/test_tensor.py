import gc

import numpy as np
import pytest

from gdstudio.autograd import Tensor, hessian


def test_a_learners_own_loop_matches_pytorch():
    x, y = np.array([2.0, 5, 8, 12]), np.array([11.0, 21, 28, 42])
    w, b = Tensor(0.0), Tensor(0.0)
    rows = np.arange(4)
    for _ in range(2000):
        loss = ((w * x[rows] + b - y[rows]) ** 2).mean()
        for p in (w, b):
            p.grad = np.zeros_like(p.data)
        loss.backward()
        for p in (w, b):
            p.data = p.data - 0.01 * p.grad
    assert [w.item(), b.item()] == pytest.approx([3.041151762117785, 4.972114197865398], rel=1e-12)


def test_a_reused_node_collects_every_share():
    x = Tensor(3.0)
    y = x * x
    (y * y + y).backward()
    assert (x.grad, y.grad) == (4 * 27 + 6, 2 * 9 + 1)


def test_backward_accumulates_until_the_gradient_is_zeroed():
    x = Tensor([1.0, 2.0])
    loss = (x**2).sum()
    loss.backward()
    loss.backward()
    assert x.grad.tolist() == [4, 8]
    x.grad = None
    loss.backward()
    assert x.grad.tolist() == [2, 4]


def test_arrays_work_on_either_side_and_numpy_functions_apply():
    x, a = Tensor([1.0, 2.0]), np.array([3.0, 4.0])
    ((a * x).sum() + a @ x + (a - x).sum() + (a / x).sum() + np.exp(x).sum()).backward()
    np.testing.assert_allclose(x.grad, 2 * a - 1 - a / x.data**2 + np.exp(x.data))
    assert (np.array([1.0, 3.0]) >= x).data.tolist() == [1, 1]
    assert (np.array([1.0, 3.0]) > x).data.tolist() == [0, 1]


def test_a_graph_100_000_deep_is_differentiated_and_freed_without_the_collector():
    gc.collect()
    x = y = Tensor(1.0)
    for _ in range(100_000):
        y = y + x
    y.backward()
    assert x.grad == 100_001
    del y
    assert gc.collect() == 0


def test_the_hessian_of_rosenbrock_is_exact():
    x, y = Tensor(-1.5), Tensor(2.0)
    loss = (1 - x) ** 2 + 100 * (y - x**2) ** 2
    assert hessian(loss, [x, y]).tolist() == [[2 - 400 * 2 + 1200 * 2.25, 600], [600, 200]]


def test_updating_in_place_leaves_the_callers_array_alone():
    start = np.zeros(2)
    p = Tensor(start)
    p.data -= 1
    assert (start.tolist(), p.data.tolist()) == ([0, 0], [-1, -1])


def test_no_gradient_flows_through_a_detached_value():
    x = Tensor(3.0)
    (x * x.detach()).backward()
    assert x.grad == 3


def test_backward_from_an_array_says_what_to_do():
    with pytest.raises(ValueError, match=r"\.mean\(\)"):
        Tensor([1.0, 2.0]).backward()
