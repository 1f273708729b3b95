import numpy as np
from PySide6.QtWidgets import QDialog

from gdstudio.figures.palette import LIGHT


def test_a_question_hides_what_lies_ahead_until_it_is_revealed(user):
    user.choose("Lesson", "standardize", reveal=False)
    assert user.window.strip.notes.text().endswith("0.1, 0.5 or 0.9?")
    assert [user.cell(1, title) for title in ("Verdict", "Within 1% at", "Final loss")] == ["?"] * 3
    before = user.inked("loss", LIGHT.runs[2]).sum()
    user.press("Right")
    assert user.cell(1, "Loss now") == "0.6644"
    assert not user.inked("loss", LIGHT.runs[2])[:, 200:].any()
    user.click("Reveal")
    assert user.cell(1, "Within 1% at") == "step 1"
    assert user.inked("loss", LIGHT.runs[2]).sum() > before + 100


def test_a_presentation_walks_the_bookmarks_with_few_controls_in_large_type(user):
    size = user.window.runs.font().pointSizeF()
    user.press("F5")
    assert user.window.runs.font().pointSizeF() > 1.2 * size
    assert not (user.window.problem_dock.isVisible() or user.window.menuBar().isVisible())
    user.press("PgDown", times=3)
    user.press("PgUp")
    assert (user.session.view.playhead, user.session.selected) == (14, 3)
    user.type("Learning rate", "0.01")
    assert user.cell(3, "Verdict") == "Converged"
    user.press("Ctrl+I")
    step = user.window.step_dock
    assert step.x() < user.window.centralWidget().x()
    user.press("Esc")
    assert user.window.dockWidgetArea(step).name == "RightDockWidgetArea"
    assert user.window.problem_dock.isVisible() and "Esc" not in user.window.status.currentMessage()
    assert user.window.runs.font().pointSizeF() == size


def test_a_teachers_question_and_bookmark_come_back_with_the_file(user, tmp_path):
    user.choose("Minimize", "rosenbrock")
    user.press("Home")
    user.press("Right", times=3)
    user.press("Ctrl+K")
    dialog = user.dialog(QDialog)
    user.type("Question", "Is <b>this</b> fast?", dialog)
    user.type("Bookmark 1", "Look here", dialog)
    user.click("OK", dialog)
    assert user.window.strip.caption.text() == "Look here"
    user.window.documents.save_to(tmp_path / "mine.gdstudio")
    user.wait()
    user.window.documents.open(tmp_path / "mine.gdstudio")
    user.wait()
    assert user.window.strip.notes.text() == "Is <b>this</b> fast?"
    assert user.cell(0, "Verdict") == "?"
    user.press("PgDown")
    assert (user.session.view.playhead, user.window.strip.caption.text()) == (3, "Look here")


def test_ones_own_numbers_are_checked_and_drawn(user, tmp_path):
    x, y = np.array([2, 5, 8, 12]), np.array([11, 21, 28, 42])
    theta, rows = np.array([1.0, 2.0]), []
    for _ in range(20):
        rows.append(theta)
        error = theta[0] * x + theta[1] - y
        theta = theta - 0.017 * np.array([(error * x).mean(), error.mean()])  # the 2 is missing
    np.savetxt(tmp_path / "mine.csv", rows, delimiter=",", header="w,b", comments="")
    user.menu("compare")
    user.pick_file(tmp_path / "mine.csv")
    assert "factor of 2" in user.answer("Ok")
    assert user.session.result.trajectory.params[0].tolist() == [1, 2]
    ring = user.spot("landscape", *rows[1])
    inked = user.inked("landscape", LIGHT.ink)
    assert inked[ring.y() - 6 : ring.y() + 6, ring.x() - 6 : ring.x() + 6].any()


def test_a_branch_and_a_mistake_stand_beside_their_run(user):
    user.press("Ctrl+B")
    user.type("Learning rate", "0.01")
    old, new = (user.session.study.results[i].trajectory.params for i in (3, 4))
    assert (old[:15] == new[:15]).all()
    assert (user.cell(4, "Run"), user.cell(4, "Verdict")) == ("rate 0.01 from step 14", "Converged")
    user.click("Settings, schedule, mistakes")
    user.choose("Mistake", "wrong-sign")
    assert [user.cell(i, "Verdict") for i in (4, 5)] == ["Converged", "Diverged"]
