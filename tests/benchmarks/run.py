"""Time gdstudio beside its peers: python tests/benchmarks/run.py [GROUP]...

Each group is a module here whose `rows()` gives (work, our seconds, {peer: seconds}), or whose
`table()` gives lines. It runs in a process of its own, so that one peer's threads and caches do not
disturb the next group.
"""

import importlib
import os
import subprocess
import sys

GROUPS = (
    "training",
    "landscapes",
    "maps",
    "animation",
    "tables",
    "startup",
    "window",
    "growth",
    "features",
)


def show(group):
    if group in ("window", "features"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the program itself does
    from timing import milliseconds

    module = importlib.import_module(group)
    if hasattr(module, "table"):
        print(*module.table(), sep="\n")
        return
    print("| Work | gdstudio | Peer (its time ÷ ours) |\n|---|---|---|")
    for work, ours, peers in module.rows():
        beside = (
            f"{peer} {milliseconds(time)} ({time / ours:.3g}×)" for peer, time in peers.items()
        )
        print(f"| {work} | {milliseconds(ours)} | {'; '.join(beside)} |", flush=True)


if __name__ == "__main__":
    if len(groups := sys.argv[1:] or GROUPS) == 1:
        show(groups[0])
    else:
        sys.exit(max(subprocess.call([sys.executable, __file__, group]) for group in groups))
