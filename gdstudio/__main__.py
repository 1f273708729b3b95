"""Chooses the door: the command line or the window."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path

from gdstudio.errors import InputError

USAGE = """Watch gradient descent, step through it frame by frame, and export the plots.

  gdstudio [FILE]                open the window, on an experiment or a data file if given
  gdstudio run [FILE] [options]  compute without a window; see gdstudio run --help
  gdstudio map [FILE] [options]  the same, over a grid of one or two settings
  gdstudio --version"""


def main(arguments: list[str] | None = None) -> int:
    first, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    if arguments is None:
        gc.set_threshold(100_000)  # importing and training make many objects, and almost no cycles
        atexit.register(gc.freeze)  # nor need they be searched for cycles as the process ends
        # Our products of matrices are too small to gain from threads. Theirs spin while they wait,
        # which makes a step several times slower whenever another core is in use.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would otherwise refuse "∞"
    try:
        if first == "run":
            from gdstudio.cli.run import run

            run(rest)
        elif first == "map":
            from gdstudio.cli.map import map_command

            map_command(rest)
        elif first in ("-h", "--help"):
            print(USAGE)
        elif first == "--version":
            from importlib.metadata import version

            print("gdstudio", version("gdstudio"))
        elif rest or first.startswith("-"):
            raise InputError(f"The window takes one file and no options.\n\n{USAGE}")
        else:
            from gdstudio.gui.launch import launch

            return launch(Path(first) if first else None)
        sys.stdout.flush()
    except InputError as error:
        print(f"gdstudio: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`; without this Python complains again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


if __name__ == "__main__":
    sys.exit(main())
