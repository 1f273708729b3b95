"""Frames of the real window at 1440×880, beside a bare pyqtgraph frame. This needs a display."""

import os
import resource
import sys
import tempfile
import time

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QEventLoop

from gdstudio.experiment.edits import with_start
from gdstudio.experiment.experiment import Run
from gdstudio.gui.launch import application
from gdstudio.gui.window import MainWindow
from gdstudio.training.settings import Training

MIXED = (0.0003, 0.001, 0.005, 0.01, 0.016, 0.017)
NEAR_THE_LIMIT = (0.0164, 0.0165, 0.0166, 0.01664, 0.01666, 0.01667)


def timed(app, frames, ready=lambda: True):
    """The time of each change, until its result has been painted."""
    times = []
    for frame in frames:
        began = time.perf_counter()
        frame()
        while not ready():
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        app.processEvents()
        app.processEvents()  # a scene notes a change on one turn, and paints on the next
        times.append(time.perf_counter() - began)
    return np.array(times)


def bare_frame(app):
    import pyqtgraph as pg

    rng, plot = np.random.default_rng(0), pg.PlotWidget()
    plot.addItem(pg.ImageItem(rng.random((400, 400))))
    paths = 200 + rng.normal(0, 6, (6, 2, 700)).cumsum(axis=2)
    curves = [plot.plot(pen=pg.mkPen(i, width=1), antialias=True) for i in range(6)]
    plot.setRange(xRange=(0, 400), yRange=(0, 400))
    plot.resize(1440, 880)
    plot.show()

    def frame(k):
        return lambda: [
            c.setData(*path[:, k : k + 500]) for c, path in zip(curves, paths, strict=True)
        ]

    times = timed(app, map(frame, range(200)))
    plot.close()
    return float(np.median(times[50:]))


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        app = application()
        window = MainWindow()
        window.resize(1440, 880)
        window.show()
        yield from measure(app, window, window.session)
        window.close_now()


def measure(app, window, session):
    def settle():
        for _ in range(3):
            timed(app, [lambda: None], lambda: session.worker.idle)

    def runs(rates, steps):
        made = (
            Run(Training(rate=r, steps=steps, tolerance=0), colour=i) for i, r in enumerate(rates)
        )
        session.edit("Runs", replace(session.experiment, runs=tuple(made)))

    def playback():
        places = [session.timeline.from_share(share) for share in np.linspace(0, 1, 300)]
        return float(
            timed(app, [lambda p=p: session.seek(p) for p in dict.fromkeys(places)]).mean()
        )

    def drag(edits):
        return float(np.quantile(timed(app, edits, lambda: session.settled), 0.95))

    def slide(rate):
        return lambda: session.edit_training("Rate", "drag", rate=float(rate))

    def move(w):
        return lambda: session.edit(
            "Start",
            with_start(session.experiment, 0, True, start={"w": float(w), "b": 1.0}),
            "move",
        )

    settle()
    first_screen, ranges = megabytes(), session.view.ranges
    rounds = []
    for _ in range(5):  # by turns, since the machine's speed drifts
        bare = bare_frame(app)
        rate = drag(map(slide, np.geomspace(0.001, 0.02, 200)))
        window.plots.pages["landscape"].hold_range()
        rounds.append((bare, rate, drag(map(move, np.linspace(-2, 8, 200)))))
        session.history.setIndex(0)
        session.look(ranges=ranges)
        settle()
    bare, rate, start = np.min(rounds, axis=0)
    bare = {"bare frame": bare}
    yield "Rate drag on the first screen, 95th percentile", rate, bare
    yield "Start drag on the first screen, 95th percentile", start, bare
    before = megabytes()
    drag(map(slide, np.resize(np.geomspace(0.001, 0.02, 201), 5000)))
    print(
        f"Peak memory: {first_screen:.0f} MB on the first screen; {before:.0f} MB before "
        f"5,000 edits and {megabytes():.0f} MB after",
        file=sys.stderr,
    )

    for name, rates, steps in (
        ("mixed rates", MIXED, 2000),
        ("near the limit", NEAR_THE_LIMIT, 2000),
        ("near the limit", NEAR_THE_LIMIT, 10**6),
    ):
        runs(rates, steps)
        settle()
        yield f"Playback frame, six runs of {steps:,} steps, {name}", playback(), bare
    runs(MIXED, 9 * 10**6)
    timed(app, [lambda: None], lambda: session.study.experiment is session.experiment)
    yield "Playback frame while six long runs stream in", playback(), bare
