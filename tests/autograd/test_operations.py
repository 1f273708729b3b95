"""Every rule is held to central differences, to second order, over broadcast shapes."""

import dataclasses

import numpy as np
import pytest

from gdstudio.autograd import Tensor, gradients, hessian, minimum, stack
from gdstudio.autograd.operations import OPERATIONS
from gdstudio.autograd.tensor import apply

ELEMENTWISE = [name for name, operation in OPERATIONS.items() if operation.on_floats]
SHAPES = [((), (), ()), ((3,), (3,), ()), ((2, 1), (3,), (2, 3)), ((), (2, 2), (1, 2))]


def differences(function, point, h=1e-5):
    shifts = np.eye(len(point)) * h
    return np.array([(function(point + s) - function(point - s)) / (2 * h) for s in shifts])


def check_derivatives(function, shapes):
    sizes = [int(np.prod(shape)) for shape in shapes]
    point = np.random.default_rng(0).uniform(0.1, 0.9, sum(sizes))

    def build(flat):
        pieces = np.split(flat, np.cumsum(sizes)[:-1])
        inputs = [Tensor(piece.reshape(shape)) for piece, shape in zip(pieces, shapes, strict=True)]
        out = function(*inputs)
        weights = np.arange(1, out.data.size + 1).reshape(out.shape)
        return (out * weights).sin().sum(), inputs

    def gradient(flat):
        return np.concatenate([g.data.ravel() for g in gradients(*build(flat))])

    first = differences(lambda flat: build(flat)[0].item(), point)
    np.testing.assert_allclose(gradient(point), first, rtol=1e-4, atol=1e-6)
    second = differences(gradient, point)
    np.testing.assert_allclose(hessian(*build(point)), second, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("shapes", SHAPES)
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_elementwise_rules_match_differences(name, shapes):
    check_derivatives(lambda *xs: apply(name, *xs), shapes[: len(OPERATIONS[name].rules)])


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda a, b: a @ b, [(2, 3), (3, 2)]),
        (lambda a, b: a @ b, [(3,), (3,)]),
        (lambda a, b: a @ b, [(2, 3), (3,)]),
        (lambda a, b: a @ b, [(3,), (2, 3, 2)]),
        (lambda a, b: a @ b, [(2, 1, 3), (3, 2)]),
        (lambda a: a.sum(), [(2, 3)]),
        (lambda a: a.sum(axis=0), [(2, 3)]),
        (lambda a: a.mean(axis=-1, keepdims=True), [(2, 3)]),
        (lambda a: a.mean(axis=(0, 2)), [(2, 3, 2)]),
        (lambda a: a.reshape(3, 2).T, [(2, 3)]),
        (lambda a: a.T, [(2, 3, 2)]),
        (lambda a: a[1:, ::2], [(3, 3)]),
        (lambda a: a[[0, 0, 2]], [(3,)]),
        (lambda a: a**3 + a**4 + a**-1.5 + 2**a, [(3,)]),
        (lambda a, b: np.stack([a, b]) if isinstance(a, np.ndarray) else stack([a, b]), [(2,)] * 2),
        (lambda a, b: np.minimum(a, b), [(3,), (3,)]),
    ],
)
def test_array_operations_match_numpy_and_differences(function, shapes):
    arrays = [np.random.default_rng(i).uniform(1, 2, shape) for i, shape in enumerate(shapes)]
    result, expected = function(*map(Tensor, arrays)), function(*arrays)
    assert result.shape == expected.shape
    np.testing.assert_allclose(result.data, expected, rtol=1e-14)
    check_derivatives(function, shapes)


def test_the_checker_catches_a_wrong_rule(monkeypatch):
    wrong = dataclasses.replace(OPERATIONS["tanh"], rules=(lambda g, out, x: g * (1 - out),))
    monkeypatch.setitem(OPERATIONS, "tanh", wrong)
    with pytest.raises(AssertionError):
        check_derivatives(Tensor.tanh, [(3,)])


def test_powers_have_zero_slope_where_they_are_constant():
    x, k = Tensor(0.0), Tensor(1.5)
    assert gradients(x**0, [x])[0].item() == 0
    assert [g.item() for g in gradients(x**k, [x, k])] == [0, 0]
    assert hessian(x**1, [x]).item() == 0


def test_sigmoid_and_softplus_survive_huge_inputs():
    x = Tensor([-800.0, 0.0, 800.0])
    x.softplus().sum().backward()
    np.testing.assert_allclose(x.softplus().data, [0, np.log(2), 800])
    np.testing.assert_allclose(x.grad, [0, 0.5, 1])


def test_kinks_take_the_slope_that_pytorch_takes():
    x = Tensor([-1.0, 0.0, 2.0])
    assert gradients(x.relu().sum(), [x])[0].data.tolist() == [0, 0, 1]
    assert gradients(abs(x).sum(), [x])[0].data.tolist() == [-1, 0, 1]
    assert minimum(x, 1).data.tolist() == [-1, 0, 1]
