"""Lines for many runs at once, rewritten so that they reuse a few spare arrays.

Such lines spend their time moving memory. So each result is written over an operand that has no
further use, or else into the array that fell free last, which is still in the cache:

    v1 = square(a0, s0)
    v2 = add(v1, a1, v1)

With nothing to allocate, a line also holds Python's lock only briefly, and threads can overlap.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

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
    varying = {name for name, varies in zip(program.arguments, varied, strict=True) if varies}
    for line in program.lines:
        if not varying.isdisjoint(line.reads):
            varying.update(line.targets)
    # Shared lines are too quick to give up Python's lock. Together they stall other threads once.
    lines = sorted(
        _dividing_less(program.lines, varying) if carried else program.lines,
        key=lambda line: line.targets[0] in varying,
    )
    kinds = {x.targets[0]: (x.targets[0] in varying, x.shape) for x in lines if x.kind == "ufunc"}
    memory = _Memory(lines)
    exchanges, escaping = _carry(program, carried, kinds, varying, memory)
    last_use = {root: line for line in lines for name in line.reads for root in memory[name]}
    lasting = {root for name in program.results for root in memory[name]}

    pool, texts = _Pool({old: kinds[new] for old, new in exchanges.items()}), []
    for line in lines:
        roots = dict.fromkeys(root for name in reversed(line.reads) for root in memory[name])
        spent = [name for name in roots if last_use[name] is line and name not in lasting]
        foreign = [name for name in spent if not pool.release(name) and name.startswith("v")]
        if (target := line.targets[0]) in kinds and target not in escaping:
            texts.append(_written_into(line, pool.claim(target, kinds[target])))
        else:
            texts.append(str(line))
        if foreign:
            texts.append(f"del {', '.join(foreign)}")
    first = f"[{', '.join(pool.spares)}] = spares"
    last = f"spares[:] = [{', '.join(pool.handed_back(exchanges.values()))}]"
    return [first, *texts, last], list(pool.spares.values())


def _written_into(line: Line, out: str) -> str:
    # By position it is a little faster, but NumPy has deprecated that for one function.
    keyword = "out=" if line.expression.startswith("maximum(") else ""
    return f"{str(line).removesuffix(')')}, {keyword}{out})"


class _Pool:
    """Which of the arrays that may be written over are in use. Each goes by its latest name."""

    def __init__(self, in_use: dict[str, Kind]) -> None:
        self.spares: dict[str, Kind] = {}
        self._in_use, self._free = in_use, defaultdict[Kind, list[str]](list)

    def claim(self, name: str, kind: Kind) -> str:
        self._in_use[name] = kind
        if self._free[kind]:
            return self._free[kind].pop()
        self.spares[spare := f"s{len(self.spares)}"] = kind
        return spare

    def release(self, name: str) -> bool:
        """Whether the name stood for one of these arrays."""
        if kind := self._in_use.pop(name, None):
            self._free[kind].append(name)
        return kind is not None

    def handed_back(self, carried: Collection[str]) -> list[str]:
        """The arrays that serve as the spares of the next call."""
        for name in [name for name in self._in_use if name not in carried]:
            self.release(name)
        return [self._free[kind].pop() for kind in self.spares.values()]


def _dividing_less(lines: Sequence[Line], varying: set[str]) -> Iterator[Line]:
    """A division takes as long as three products, so a shared divisor that is itself worked
    out, such as Adam's correction, is inverted once. That can change a result's last digit."""
    computed, inverted = {line.targets[0] for line in lines if line.kind == "ufunc"}, set()
    for line in lines:
        if line.expression.startswith("divide(") and not line.shape:
            top, bottom = line.reads
            if top in varying and bottom not in varying and bottom in computed:
                inverse = f"{bottom}_inverse"
                if inverse not in inverted:
                    inverted.add(inverse)
                    yield Line([inverse], f"np.reciprocal({bottom})", [bottom], "ufunc")
                line = Line(line.targets, f"multiply({top}, {inverse})", [top, inverse], "ufunc")
        yield line


def _carry(
    program: Program, carried: int, kinds: dict[str, Kind], varying: set[str], memory: "_Memory"
) -> tuple[dict[str, str], set[str]]:
    """The carried arrays that may be written over, each with the one that goes out in exchange for
    it; and the others that go out, which need new memory."""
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
    return pairs, set(holders) - set(pairs.values())


class _Memory(dict[str, list[str]]):
    """For each name, itself and the names whose memory it may share, and so keeps in use."""

    def __init__(self, lines: Sequence[Line]) -> None:
        for line in lines:
            if line.kind == "view":
                roots = dict.fromkeys(root for name in line.reads for root in self[name])
                self.update({target: [target, *roots] for target in line.targets})

    def __missing__(self, name: str) -> list[str]:
        return [name]
