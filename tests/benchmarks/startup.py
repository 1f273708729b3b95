"""Whole processes. The window's rows need a display."""

import compileall
import subprocess
import sys
from pathlib import Path

from timing import best

import gdstudio

BARE = """
import os, numpy, PySide6, pyqtgraph as pg
app = pg.mkQApp(); plot = pg.plot(numpy.arange(9)); plot.resize(1400, 860); plot.grab()
app.processEvents(); os._exit(0)
"""
OURS = """
import os
from gdstudio.gui.launch import application
app = application()
from gdstudio.gui.window import MainWindow
window = MainWindow(); window.show()
while not window.plots.pages["landscape"].canvas.relief:
    app.processEvents()
window.grab(); os._exit(0)
"""


def seconds(*arguments):
    return best(
        lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 7
    )[0]


def rows():
    compileall.compile_dir(Path(gdstudio.__file__).parent, quiet=1)  # as an install does
    numpy = {"`import numpy`": seconds("-c", "import numpy")}
    yield (
        "`gdstudio run --lesson four-rates`",
        seconds("-m", "gdstudio", "run", "--lesson", "four-rates"),
        numpy,
    )
    api = "import gdstudio; gdstudio.lesson('four-rates').run()"
    yield "The same through `import gdstudio`", seconds("-c", api), numpy
    yield (
        "Launch to the first drawn experiment",
        seconds("-c", OURS),
        {"bare pyqtgraph": seconds("-c", BARE)},
    )
