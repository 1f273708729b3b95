"""Time gdstudio beside its peers: python tests/benchmarks/run.py [GROUP]...

Each group is a module here whose `rows()` gives (work, our seconds, {peer: seconds}). It runs in a
process of its own, so that one peer's threads and caches do not disturb the next group.
"""

import importlib
import subprocess
import sys

GROUPS = ("training", "landscapes", "maps", "animation", "tables", "startup", "window", "growth")


def show(group):
    for work, ours, peers in importlib.import_module(group).rows():
        beside = (
            f"{peer} {1e3 * time:,.1f} ms ({time / ours:.3g}×)" for peer, time in peers.items()
        )
        print(f"| {work} | {1e3 * ours:,.1f} ms | {'; '.join(beside)} |", flush=True)


if __name__ == "__main__":
    if len(groups := sys.argv[1:] or GROUPS) == 1:
        show(groups[0])
    else:
        print("| Work | gdstudio | Peer (its time ÷ ours) |\n|---|---|---|", flush=True)
        sys.exit(max(subprocess.call([sys.executable, __file__, group]) for group in groups))
