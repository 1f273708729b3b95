"""Trace a function of Tensors once, then repeat it without building a graph."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdstudio.arrays import Array
from gdstudio.autograd.operations import Shape
from gdstudio.autograd.program import Program, is_small
from gdstudio.autograd.source import Compiled, Recycling, function_of, loop_of
from gdstudio.autograd.tensor import Tensor

Packed = Any  # a float, a flat sequence of floats for a small tensor, or an array for a large one


def pack(value: ArrayLike) -> Packed:
    """Put a value in the form that `Replay.one` takes and returns."""
    array = np.asarray(value, dtype=np.float64)
    if not is_small(array.shape):
        return array
    return array.ravel().tolist() if array.ndim else float(array)


def pack_each(values: Array) -> Sequence[Packed]:
    """Pack every entry along the first axis, far faster than one by one."""
    if not is_small(values.shape[1:]):
        return list(values)
    packed: list[Packed] = (values.reshape(len(values), -1) if values.ndim > 1 else values).tolist()
    return packed


def _spread(values: Iterable[Packed]) -> list[Any]:
    """Packed values as one list, with each small tensor's elements in its place."""
    return [x for value in values for x in (value if isinstance(value, tuple | list) else [value])]


def _places(shapes: Sequence[Shape]) -> list[range]:
    """Where values of these shapes stand in such a list."""
    ends = accumulate((math.prod(shape) if is_small(shape) else 1 for shape in shapes), initial=0)
    return list(starmap(range, pairwise(ends)))


def pack_runs(array: Array, shape: Shape) -> Packed:
    """Pack a value of some shape that is either shared or has a leading axis for the runs.

    A small tensor becomes a sequence of its elements, each of them shared or over the runs.
    """
    if not (shape and is_small(shape)):
        return array
    elements = array.reshape(*array.shape[: array.ndim - len(shape)], math.prod(shape)).T
    return [elements[i, ...] for i in range(len(elements))]


def store_runs(array: Array, value: Packed) -> None:
    """Write a packed value into an array that has a leading axis for the runs."""
    if isinstance(value, tuple | list):
        for place, element in zip(pack_runs(array, array.shape[1:]), value, strict=True):
            place[:] = element
    else:
        array[:] = value


class Replay:
    """A traced function. `one` computes a single run; `many` computes thousands side by side.

    The function must not branch on its inputs' values, since only one branch would be traced:
    write choices with `where`. Overflow gives inf or NaN, and warns as `np.errstate` says.
    """

    def __init__(self, function: Callable[..., Sequence[Tensor]], shapes: Sequence[Shape]) -> None:
        self._inputs = [Tensor(np.ones(shape)) for shape in shapes]
        with np.errstate(all="ignore"):  # the values are placeholders
            self._outputs = list(function(*self._inputs))
        self.shapes = [node.shape for node in self._outputs]
        self._loops: dict[object, Compiled] = {}
        self._recyclings: dict[object, Recycling] = {}

    def one(self, *arguments: Packed) -> tuple[Packed, ...]:
        """The function on packed values. Its results can be passed straight back in."""
        try:
            return self._on_floats(*arguments)
        except (ArithmeticError, ValueError):
            return self._with_care(*arguments)

    def scan(
        self, carry: Sequence[Packed], fixed: Sequence[Packed], turns: Sequence[Sequence[Packed]]
    ) -> tuple[list[Array], Sequence[Packed]]:
        """Call `one(*carry, *fixed, *turn)` for each turn, with its last results as the new carry.

        Gives arrays with an entry for each turn: its other results, and then the first value that
        it was carried. Also gives the final carry. The loop is written into the program, which
        spares the calls.
        """
        split = carried, _ = len(carry), len(fixed)
        if split not in self._loops:
            self._loops[split] = loop_of(Program(self._inputs, self._outputs, floats=True), *split)
        carry_shapes = self.shapes[-carried:]
        shapes = [*self.shapes[:-carried], carry_shapes[0]]  # of what each turn keeps
        places, kept = _places(shapes), list[Any]()
        width = places[-1].stop
        while (done := len(kept) // width) < len(turns):
            flat = self._loops[split](kept.extend, turns[done:], *_spread(carry), *fixed)
            carry = [
                flat[at.start : at.stop] if shape and is_small(shape) else flat[at.start]
                for shape, at in zip(carry_shapes, _places(carry_shapes), strict=True)
            ]
            if (done := len(kept) // width) < len(turns):  # floats raised in this turn
                results = self._with_care(*carry, *fixed, *turns[done])
                kept += _spread([*results[:-carried], carry[0]])
                carry = results[-carried:]
        if all(map(is_small, shapes)):
            table = np.fromiter(kept, np.float64, len(kept)).reshape(-1, width)
            columns = [table[:, at.start : at.stop] for at in places]
        else:
            columns = [np.stack([kept[i::width] for i in at], axis=1) for at in places]
        return [a.reshape(-1, *shape) for a, shape in zip(columns, shapes, strict=True)], carry

    def _with_care(self, *arguments: Packed) -> tuple[Packed, ...]:
        """Python's floats raise where NumPy gives inf or NaN, so NumPy redoes such a call."""
        return tuple(map(pack, self._on_numpy(*arguments)))

    def many(self, *arguments: ArrayLike, block: int = sys.maxsize) -> list[Array]:
        """The function on arrays whose extra leading axes, broadcast together, count the runs.

        It takes at most `block` runs at a time.
        """
        arrays = [np.asarray(argument, dtype=np.float64) for argument in arguments]
        shapes = [node.shape for node in self._inputs]
        leading = [a.shape[: a.ndim - len(shape)] for a, shape in zip(arrays, shapes, strict=True)]
        runs, varied = np.broadcast_shapes(*set(leading)), tuple(map(bool, leading))
        count, recycling = math.prod(runs), self.recycling(varied, 0)
        arrays = [
            np.broadcast_to(array, runs + shape).reshape(count, *shape) if varies else array
            for array, shape, varies in zip(arrays, shapes, varied, strict=True)
        ]
        packed = list(map(pack_runs, arrays, shapes))
        totals = [np.empty((count, *shape)) for shape in self.shapes]
        for at in range(0, count, block):
            if not at or at + block > count:
                spares = recycling.spares((min(block, count - at),))
            some = slice(at, at + block)
            for i in np.flatnonzero(varied):
                packed[i] = pack_runs(arrays[i][some], shapes[i])
            for total, result in zip(totals, recycling.function(spares, *packed), strict=True):
                store_runs(total[some], result)
        return [total.reshape(runs + total.shape[1:]) for total in totals]

    def recycling(self, varied: tuple[bool, ...], carried: int) -> Recycling:
        """For values from `pack_runs`, of which those `varied` have an axis for the runs."""
        if (key := (varied, carried)) not in self._recyclings:
            program = Program(self._inputs, self._outputs, many=True)
            self._recyclings[key] = Recycling(program, *key)
        return self._recyclings[key]

    @cached_property
    def _on_floats(self) -> Compiled:
        return function_of(Program(self._inputs, self._outputs, floats=True))

    @cached_property
    def _on_numpy(self) -> Compiled:
        return function_of(Program(self._inputs, self._outputs))
