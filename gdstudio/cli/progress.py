"""Progress on a terminal."""

import sys
import time
from collections.abc import Generator

from gdstudio.experiment.study import Study
from gdstudio.work import T, complete


def watched(work: Generator[object, None, T]) -> T:
    """Complete some work, showing its progress if it takes long and someone is watching."""
    if not sys.stderr.isatty():
        return complete(work)
    due = time.monotonic() + 0.5
    try:
        while True:
            latest = next(work)
            if time.monotonic() > due:
                due = time.monotonic() + 0.1
                done = latest.progress if isinstance(latest, Study) else latest
                share = f" {done:.0%}" if isinstance(done, float) else ""
                print(f"\rWorking…{share}  ", end="", file=sys.stderr, flush=True)
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        work.close()
        print("\r" + " " * 16 + "\r", end="", file=sys.stderr)
