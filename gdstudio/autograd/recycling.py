"""Lines for many runs at once, rewritten so that they reuse a few spare arrays.

Such lines spend their time moving memory. So each result is written over an operand that has no
further use, or else into the array that fell free last, which is still in the cache:

    v1 = square(a0, s0)
    v2 = add(v1, a1, v1)

With nothing to allocate, a line also holds Python's lock only briefly, and threads can overlap.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd.operations import Shape
from gdstudio.autograd.program import Line, Program

Kind = tuple[bool, Shape]  # whether an array has an entry for each run, and one entry's shape


def aligned(shape: Shape) -> Array:
    """An empty array that begins a 64-byte cache line, where vector instructions are faster."""
    memory = np.empty(math.prod(shape) + 7)
    return memory[-memory.ctypes.data % 64 // 8 :][: len(memory) - 7].reshape(shape)


def recycled(
    program: Program, varied: Sequence[bool], carried: int
) -> tuple[list[str], list[Kind]]:
    """The lines, and the kinds of array that they expect in a list called `spares`.

    `varied` says which arguments have an entry for each run. The last `carried` results come back
    as the first arguments, and are then written over. The others last until the next call.
    """
    lines = program.lines
    varying = {name for name, varies in zip(program.arguments, varied, strict=True) if varies}
    for line in lines:
        if not varying.isdisjoint(line.reads):
            varying.update(line.targets)
    if carried:
        lines = list(_dividing_less(lines, varying))
    # Shared lines are too quick to give up Python's lock. Together they stall other threads once.
    lines = sorted(lines, key=lambda line: line.targets[0] in varying)
    kinds = {x.targets[0]: (x.targets[0] in varying, x.shape) for x in lines if x.kind == "ufunc"}
    memory = _Memory(lines)
    owned, exchanged, escaping = _carry(program, carried, kinds, varying, memory)
    needed_until = {
        root: at for at, line in enumerate(lines) for name in line.reads for root in memory[name]
    }
    needed_until |= {root: len(lines) for name in program.results for root in memory[name]}

    free, spares, texts = defaultdict[Kind, list[str]](list), dict[str, Kind](), []
    for at, line in enumerate(lines):
        roots = dict.fromkeys(root for name in line.reads[::-1] for root in memory[name])
        spent = [name for name in roots if needed_until[name] == at]
        dropped = [name for name in spent if name not in owned and name[0] == "v"]
        for name in filter(owned.__contains__, spent):
            free[owned.pop(name)].append(name)
        if (kind := kinds.get(target := line.targets[0])) and target not in escaping:
            if not free[kind]:
                free[kind].append(f"s{len(spares)}")
                spares[free[kind][-1]] = kind
            keyword = "out=" * line.expression.startswith("maximum")  # no other ufunc needs it
            texts.append(f"{str(line)[:-1]}, {keyword}{free[kind].pop()})")
            owned[target] = kind
        else:
            texts.append(str(line))
        if dropped:
            texts.append(f"del {', '.join(dropped)}")

    for name in [name for name in owned if name not in exchanged]:
        free[owned[name]].append(name)
    again = [free[kind].pop() for kind in spares.values()]
    texts = [f"[{', '.join(spares)}] = spares", *texts, f"spares[:] = [{', '.join(again)}]"]
    return texts, list(spares.values())


def _dividing_less(lines: Sequence[Line], varying: set[str]) -> Iterator[Line]:
    """A division takes as long as three products, so a shared divisor that is itself worked
    out, such as Adam's correction, is inverted once. That can change a result's last digit."""
    inverted = set()
    for line in lines:
        if line.expression.startswith("divide(") and not line.shape:
            top, bottom = line.reads
            if top in varying and bottom not in varying and bottom[0] == "v":
                inverse = f"{bottom}_inverse"
                if inverse not in inverted:
                    inverted.add(inverse)
                    yield Line([inverse], f"np.reciprocal({bottom})", [bottom], "ufunc")
                line = Line(line.targets, f"multiply({top}, {inverse})", [top, inverse], "ufunc")
        yield line


def _carry(
    program: Program, carried: int, kinds: dict[str, Kind], varying: set[str], memory: "_Memory"
) -> tuple[dict[str, Kind], set[str], set[str]]:
    """The arrays that come in and may be written over, those that go out in exchange for them, and
    the others that go out, which need new memory."""
    returning = program.results[len(program.results) - carried :]
    holders = Counter(
        root for result in returning for name in program.elements[result] for root in memory[name]
    )
    read = {name for line in program.lines for name in line.reads}
    pairs = {
        old: new
        for argument, result in zip(program.arguments, returning, strict=False)
        for old, new in zip(program.elements[argument], program.elements[result], strict=True)
        if old in read and new in kinds and (old in varying) == (new in varying)
        if (holders[old], holders[new]) == (0, 1)
    }
    exchanged = set(pairs.values())
    return {old: kinds[new] for old, new in pairs.items()}, exchanged, set(holders) - exchanged


class _Memory(dict[str, list[str]]):
    """For each name, itself and the names whose memory it may share, and so keeps in use."""

    def __init__(self, lines: Sequence[Line]) -> None:
        for line in lines:
            if line.kind == "view":
                roots = dict.fromkeys(root for name in line.reads for root in self[name])
                self.update({target: [target, *roots] for target in line.targets})

    def __missing__(self, name: str) -> list[str]:
        return [name]
