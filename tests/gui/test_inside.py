"""Stepping through the loop in the window."""

import numpy as np
import pytest

from gdstudio.diagnosis.inside.step import Phase
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.view import View
from gdstudio.figures.marks import Text
from gdstudio.gui.session import Document
from gdstudio.problems.problem import Surface
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training

RIDES = lesson("four-rates")[0].problem


def begin(user, *trainings, problem=RIDES, **view):
    made = Experiment(problem, tuple(map(Run, trainings or [Training(rate=0.01, steps=5)])))
    user.session.open("Open", made, View(**{"playhead": 0.0} | view), Document(made))
    user.press("Ctrl+I")
    return user.window.step_dock


def told(user, name):
    return user.find(name).accessibleDescription()


def labels(user):
    marks = user.canvas("landscape").overlays["inside"]
    return [mark.text.split(" ×")[0] for mark in marks if isinstance(mark, Text)]


def test_the_phases_fill_in_the_numbers_and_then_move_the_playhead(user):
    begin(user)
    # At w = b = 0 the errors are the targets: the loss is mean(y²), and w's gradient −2·mean(x·y).
    assert "loss = mean(error²): value 777.5\n" in told(user, "Computation graph") + "\n"
    assert user.find("Forward").isChecked() and not labels(user)
    user.press("Alt+Right", 2)
    assert "w: value 0, gradient −427.5" in told(user, "Computation graph")
    assert (told(user, "Update rule"), labels(user)) == ("w ← w − η·g", ["gradient"])
    user.click("Next")
    assert told(user, "Update rule") == "w ← w − η·g = 0 − 0.01·(−427.5) = 4.275"
    user.choose("Parameter", "b")
    assert told(user, "Update rule") == "b ← b − η·g = 0 − 0.01·(−51) = 0.51"
    assert labels(user) == ["gradient", "step"]

    user.press("Alt+Right")
    assert user.session.view.playhead == 1 and user.find("Forward").isChecked()
    assert "w: value 4.275, gradient −427.5" in told(user, "Computation graph")
    user.click("Zero")
    assert "w: value 4.275, gradient 0\n" in told(user, "Computation graph")
    user.press("Alt+Left", 2)
    assert user.session.view.playhead == 0 and user.find("Update").isChecked()
    user.press("Ctrl+I")
    assert not user.canvas("landscape").overlays["inside"]


def test_stepping_stops_at_both_ends_of_the_run(user):
    dock = begin(user, Training(steps=1))
    user.press("Alt+Left")
    assert (user.session.view.playhead, dock.phase) == (0, Phase.FORWARD)
    user.press("Alt+Right", 12)
    assert (user.session.view.playhead, dock.phase) == (1, Phase.UPDATE)
    assert dock.panel.caption.text().startswith("The run ended here.")


def test_every_optimizers_rule_is_drawn_and_lands_where_its_run_did(user):
    runs = [Training(name, 0.001, "cosine", steps=4, tolerance=0) for name in OPTIMIZERS]
    begin(user, *runs, problem=Surface("rosenbrock"), playhead=2.0)
    user.click("Update")
    for _ in runs:
        line = next(x for x in told(user, "Update rule").split("\n")[::-1] if x.startswith("x ←"))
        shown = float(line.rpartition("= ")[2].replace("−", "-"))
        assert shown == pytest.approx(user.session.result.trajectory.params[3, 0], rel=1e-3)
        image = user.find("Update rule").grab().toImage()
        assert len(np.unique(np.array(image.constBits()))) > 20
        user.press("Ctrl+Down")


def test_a_question_keeps_the_landing_to_itself(user):
    dock = begin(user, concealed=True)
    user.click("Update")
    assert told(user, "Update rule").endswith("= ?") and labels(user) == ["gradient"]
    assert "4.275" not in dock.panel.caption.text()


def test_the_dock_catches_up_with_a_fast_playhead_and_with_edits(user):
    dock = begin(user, Training(rate=0.01, steps=200, batch=2))
    for position in range(100):
        user.session.seek(float(position))
    user.wait()
    user.qtbot.waitUntil(lambda: dock.panel.title.text().startswith("Step 99 → 100"))
    assert labels(user) == ["Dashed: this batch's loss"]
    user.choose("Optimizer", "adam")
    assert told(user, "Update rule").startswith("m ← β1·m")


def test_a_dock_left_open_is_filled_at_the_next_launch(new_user):
    first = new_user()
    first.press("Alt+Right")
    first.window.close_now()
    assert told(new_user(), "Update rule") == "w ← w − η·g"
