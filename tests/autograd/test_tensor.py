import copy
import gc
import pickle

import numpy as np
import pytest

from gdstudio.autograd import Tensor, gradients, hessian, stack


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


@pytest.mark.parametrize("total", [sum, np.sum, lambda t: 3 * np.mean(t, axis=0)])
def test_the_sums_of_python_and_numpy_keep_the_gradient(total):
    x = Tensor([1.0, 2.0, 3.0])
    total(x**2).backward()
    np.testing.assert_allclose(x.grad, [2, 4, 6])


def test_a_total_is_built_up_with_augmented_assignment():
    w, total = Tensor(3.0), Tensor(0.0)
    for x in (1.0, 2.0):
        total += w * x
    total /= 2
    total.backward()
    assert (total.item(), w.grad) == (4.5, 1.5)


def test_equality_compares_numbers_while_sets_tell_nodes_apart():
    predicted, labels = Tensor([0.2, 0.7, 0.9, 0.6]) > 0.5, np.array([0, 1, 1, 0])
    assert (predicted == labels).mean().item() == 0.75
    assert (labels != predicted).data.tolist() == [0, 0, 0, 1]
    assert Tensor(1.0) == 1 and not Tensor(1.0) != Tensor(1.0)  # noqa: SIM202
    assert len({Tensor(1.0), Tensor(1.0)}) == 2


def test_one_number_is_formatted_and_rounded_like_a_float():
    loss = Tensor(2.0) / 3
    assert (f"{loss:.3f}", round(loss, 1), f"{Tensor(1.5)}") == ("0.667", 0.7, "Tensor(1.5)")


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_a_copied_graph_is_differentiated_apart_from_its_original(twin):
    w = Tensor([1.0, 2.0])
    other, loss = twin((w, (w[::-1] ** 3).sum()))
    loss.backward()
    assert (other.grad.tolist(), w.grad.tolist()) == ([3, 12], [0, 0])


def test_a_copy_keeps_a_parameters_value_through_an_update():
    w = Tensor([1.0, 2.0])
    best = copy.copy(w)
    w.data -= 1
    assert best.data.tolist() == [1, 2]


def test_an_update_that_would_miss_the_parameter_is_refused():
    p = Tensor(2.0)
    (p * p).backward()
    with pytest.raises(TypeError, match=r"p\.data -="):
        p -= 0.1 * p.grad


def test_a_loss_from_before_an_update_gives_no_gradient():
    w = Tensor(2.0)
    loss = (w * w).exp()
    w.data -= 1
    for differentiate in (loss.backward, lambda: gradients(loss, [w])):
        with pytest.raises(ValueError, match="has changed"):
            differentiate()
    assert w.grad == 0


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda w: Tensor([w[0], w[1]]), r"stack\(\)"),
        (lambda w: np.dot(np.eye(2), w) + w, "a @ b"),
        (lambda w: w + None, "real numbers"),
        (lambda w: stack([w, w[0]]), "one shape"),
        (lambda w: hessian((w * w).sum(), w), "as a list"),
        (lambda w: w[w > 0], r"t\.data > 0"),
        (lambda w: w.sum(dim=0), "axis"),
        (lambda w: np.max(w), r"\.data"),
        (lambda w: setattr(w, "grad", np.zeros((2, 1))), "shape"),
    ],
)
def test_a_slip_is_refused_with_advice_rather_than_answered_wrongly(slip, advice):
    with pytest.raises((TypeError, ValueError, IndexError), match=advice):
        slip(Tensor([1.0, 2.0]))
