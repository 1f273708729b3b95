"""Each feature through each door, on a small and two large inputs. The window needs a display."""

import contextlib
import io
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from timing import best, cold, milliseconds

import gdstudio
from gdstudio.__main__ import main
from gdstudio.diagnosis.checking.printouts import read_history
from gdstudio.diagnosis.comparing import compare
from gdstudio.experiment.race import race
from gdstudio.gui.launch import application
from gdstudio.gui.window import MainWindow
from gdstudio.training.optimizers import COMMON


def inputs():
    """Each has a rate that leaves something to repair."""
    rng = np.random.default_rng(7)
    x = rng.normal(size=(100_000, 5))
    y = x @ rng.normal(size=5) + rng.logistic(size=len(x)) > 0
    yield "4 rows", gdstudio.lesson("four-rates").run(lr=0.017)
    yield "100,000 rows", gdstudio.fit(x, y * 1, "logistic").run(lr=0.002, steps=300)
    x = rng.uniform(-3, 3, 2000)
    yield "network", gdstudio.fit(x, np.sin(2 * x), "net:16,16").run("adam", lr=0.5, steps=500)


class Window:
    def __init__(self):
        self.app, self.window = application(), MainWindow()
        self.session = self.window.session
        self.window.resize(1440, 880)
        self.window.show()
        self.tick = QTimer(interval=1)  # ends each wait for events
        self.tick.start()
        self.timed(lambda: None)

    def timed(self, action, until=None):
        """The time until the result is painted, and the longest that the window did not answer."""
        began = last = time.perf_counter()
        action()
        stall, calm = 0.0, 0
        while calm < 3:  # painting a result may ask for more work
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            stall, last = max(stall, time.perf_counter() - last), time.perf_counter()
            calm = calm + 1 if (until() if until else self.session.worker.idle) else 0
        return f"{milliseconds(last - began)} ({milliseconds(stall)})"

    def features(self, saved, numbers, picture):
        window, session, plots = self.window, self.session, self.window.plots
        session.document.kept = session.experiment  # nothing to ask about
        before = session.document

        def ran():
            return session.document is not before and session.settled

        def perform(work):
            return self.timed(lambda: window.status.perform("", work, lambda _: None))

        yield "Run", self.timed(lambda: window.documents.open(saved), ran)
        self.timed(lambda: None)
        rate = session.training.rate * 1.01
        yield "Repair", self.timed(lambda: session.edit_training("Rate", rate=rate))
        session.history.undo()
        self.timed(lambda: None)
        yield "Compare", perform(compare(session.study, 0, read_history(numbers)))
        yield "Race", perform(race(session.study, 0, COMMON, 100))
        yield "Picture", self.timed(lambda: window.export_dialog.write(picture))
        yield "3D", self.timed(lambda: plots.bring_up("3d"))
        canvas = plots.pages["map"].canvas
        old = canvas.relief
        yield (
            "Map, first picture",
            self.timed(
                lambda: plots.bring_up("map"), lambda: canvas.relief and canvas.relief is not old
            ),
        )
        yield "Map", self.timed(lambda: None)
        plots.bring_up("landscape")
        window.step_dock.show()
        self.timed(lambda: None)
        time.sleep(0.1)
        yield "Inside this step", self.timed(lambda: session.seek(7.0))
        window.step_dock.hide()


def commands(saved, numbers, picture):
    for feature, options in {
        "Run": [],
        "Repair": ["--fix"],
        "Compare": ["--compare", numbers],
        "Race": ["--race", "--steps", 100],
        "Picture": ["--export", picture],
        "3D": ["--export", picture, "--figure", "3d"],
        "Map": ["--export", picture, "--figure", "map"],
    }.items():
        arguments = ["run", *map(str, [saved, *options])]
        with contextlib.redirect_stdout(io.StringIO()):
            seconds, status = best(cold(lambda arguments=arguments: main(arguments)), 1)
        assert status == 0
        yield feature, milliseconds(seconds)


def calls(saved, picture):
    seconds, results = best(cold(lambda: gdstudio.load(saved).run()), 1)
    yield "Run", milliseconds(seconds)
    for feature, figure in {"Picture": "overview", "3D": "3d", "Map": "map"}.items():
        seconds, _ = best(lambda figure=figure: results.export(picture, figure), 1)
        yield feature, milliseconds(seconds)


def table():
    yield "| Feature | Input | Window (longest stall) | Command line | Python |"
    yield "|---|---|---|---|---|"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        saved, numbers, picture = (Path(folder, n) for n in ("a.gdstudio", "a.csv", "a.png"))
        window = Window()
        for name, results in inputs():
            results.save(saved)
            results.export(picture)  # matplotlib is imported once, as in a session of work
            wrong = np.column_stack([np.arange(20), results.runs[0].losses[:40:2]])
            np.savetxt(numbers, wrong, "%.8g", ",", header="step,loss", comments="")
            shown = dict(window.features(saved, numbers, picture))
            others = dict(commands(saved, numbers, picture)), dict(calls(saved, picture))
            for feature, cell in shown.items():
                cells = [feature, name, cell, *(door.get(feature, "") for door in others)]
                yield f"| {' | '.join(cells)} |"
        window.window.close_now()
