import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel

from gdstudio.figures.palette import DARK, LIGHT


def hints(user):
    return [label.text() for label in user.window.findChildren(QLabel) if label.isVisible()]


def wheel(widget, at, delta):
    event = QWheelEvent(
        QPointF(at),
        QPointF(widget.mapToGlobal(at)),
        QPoint(),
        QPoint(0, delta),
        Qt.NoButton,
        Qt.NoModifier,
        Qt.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)


def test_a_typed_rate_recomputes_and_keeps_the_playhead(user):
    user.type("Learning rate", "0,01")
    assert user.cell(3, "Within 1% at") == "step 721"
    assert user.session.view.playhead == 14
    user.press("Ctrl+Z")
    assert (user.cell(3, "Verdict"), user.find("Learning rate").text()) == ("Diverged", "0.017")
    user.press("Ctrl+Shift+Z")
    assert user.cell(3, "Verdict") == "Converged"


def test_the_sliders_mark_divides_converging_from_diverging_and_a_drag_is_one_undo(user):
    assert "Stable below 0.01666" in hints(user)
    mark = user.find("Learning rate slider").mark
    user.slide("Learning rate slider", 0.2, 0.5, mark - 0.01)
    assert user.cell(3, "Verdict") == "Converged"
    user.slide("Learning rate slider", mark + 0.01)
    assert user.cell(3, "Verdict") == "Diverged"
    user.press("Ctrl+Z", times=2)
    assert not user.session.unsaved


@pytest.mark.parametrize(
    ("field", "text", "words"),
    [
        ("Learning rate", "-1", "learning rate"),
        ("Steps", "1e12", "steps"),
        ("Batch", "two", "batch"),
    ],
)
def test_bad_input_is_explained_beside_its_field_and_changes_nothing(user, field, text, words):
    user.type(field, text)
    (message,) = user.errors()
    assert words in message
    assert not user.session.unsaved
    user.type(field, "2")
    assert user.errors() == []


def test_dragging_the_start_moves_every_path_and_is_one_undo(user):
    user.drag_on("landscape", (0, 0), (1, 1), (4, 2), (6, 4))
    for result in user.session.study.results:
        assert result.trajectory.params[0] == pytest.approx([6, 4], abs=0.05)
    user.press("Ctrl+Z")
    assert not user.session.unsaved


def test_a_start_dragged_on_standardized_axes_is_kept_in_own_units(user):
    user.choose("Lesson", "standardize")
    user.drag_on("landscape", (0, 0), (10, 10), (20, 40))
    x = np.array([2, 5, 8, 12])
    start = user.session.training.start
    trained = [start["w"] * x.std(), start["b"] + start["w"] * x.mean()]
    assert trained == pytest.approx([20, 40], abs=0.5)


def test_standardizing_makes_a_bowl_that_looks_round(user):
    user.click("Standardize inputs")
    viewport = user.canvas("landscape").layers.viewport
    assert np.ptp(viewport.x.range) / viewport.width == pytest.approx(
        np.ptp(viewport.y.range) / viewport.height
    )
    assert "Stable below 1" in hints(user)
    assert user.session.training.rate == 0.017


def test_runs_are_added_duplicated_hidden_and_removed(user):
    user.click("Duplicate")
    user.click("Add")
    assert [user.cell(i, "Run") for i in (4, 5)] == ["rate 0.017 (2)", "auto rate"]
    user.click("Remove")
    user.click("Remove")
    user.press("Ctrl+Shift+H")
    assert not user.inked("loss", LIGHT.runs[3]).any()
    user.press("Ctrl+Z", times=5)
    assert not user.session.unsaved
    assert user.inked("loss", LIGHT.runs[3]).any()


def test_clicking_a_run_brings_it_into_the_dock(user):
    table = user.window.runs
    QTest.mouseClick(
        table.viewport(), Qt.LeftButton, pos=table.visualItemRect(table.item(1, 1)).center()
    )
    assert user.find("Learning rate").text() == "0.01"


def test_zooming_recomputes_the_landscape_and_is_not_an_edit(user):
    canvas = user.canvas("landscape")
    for _ in range(6):
        wheel(canvas.viewport(), user.spot("landscape", 3.0411, 4.9726), 480)
    pixels = user.pixels("landscape")[20:-60, 90:-20]
    assert np.ptp(canvas.layers.viewport.x.range) < 0.5
    assert (np.abs(pixels - (164, 185, 213)).max(axis=-1) < 6).any()  # shaded anew up to the top
    assert not user.session.history.canUndo()


def test_the_wheel_does_not_edit(user):
    for name in ("Optimizer", "Learning rate slider"):
        wheel(user.find(name), QPoint(5, 5), -120)
    assert not user.session.unsaved


def test_undo_brings_back_edits_after_a_switch_of_lesson(user):
    user.type("Learning rate", "0.005")
    user.choose("Lesson", "standardize")
    user.press("Ctrl+Z")
    assert (user.cell(3, "Run"), user.session.view.playhead) == ("rate 0.005", 14)


def test_more_rows_break_a_summed_loss_and_a_mean_cures_it(user):
    user.choose("Lesson", "two-rates")
    assert "Stable below 0.2" in hints(user)  # b's curvature is the count, 10
    user.type("Count of rows", "41")
    assert user.cell(0, "Verdict") == "Diverged"
    user.choose("Loss", "half-mse")
    assert user.cell(0, "Verdict") == "Converged"


def test_re_rolled_and_many_starts_stay_within_their_ranges(user):
    user.choose("Lesson", "two-rates")
    before = user.session.result.trajectory.params[0]
    user.click("Start")
    user.click("Re-roll a random start")
    user.type("Many starts", "20")
    result = user.session.result
    starts = np.array([r.trajectory.params[0] for r in (result, *result.crowd)])
    assert len({*map(tuple, starts), tuple(before)}) == 21
    assert ((starts >= (-9, 1)) & (starts <= (9, 99))).all()
    assert user.inked("spread", LIGHT.runs[0]).sum() > 200


def test_the_stability_mark_says_how_far_it_can_be_trusted(user):
    user.choose("Optimizer", "momentum")
    assert "Stable below 0.03166" in hints(user)  # 2 × 1.9 / 120.044
    user.type("Batch", "2")
    assert "Full-batch limit 0.03166" in hints(user)
    user.choose("Optimizer", "adam")
    assert user.find("Learning rate slider").mark is None
    user.choose("Minimize", "rosenbrock")
    user.choose("Optimizer", "gd")
    assert "Local limit 0.001997" in hints(user)  # 2 / 1001.6


def test_a_formula_redraws_while_typed_and_a_mistake_keeps_the_picture(user):
    user.choose("Minimize", "typed")
    user.type("Formula", "(x-3)^2 + 2(y+1)^2")
    assert user.session.study.optimum.point == pytest.approx([3, -1])
    field = user.find("Formula")
    field.setFocus()
    field.end(False)
    QTest.keyClicks(field, " + )")
    user.wait()
    assert "▸)◂" in user.errors()[0]
    assert user.session.study.optimum.point == pytest.approx([3, -1])


def test_a_race_gives_six_optimizers_one_start_and_one_budget(user):
    user.choose("Minimize", "himmelblau")
    user.click("Race…")
    user.click("Race", within=user.dialog(QDialog))
    study = user.session.study
    racers = [study.results[i] for i in study.shown]
    assert len({r.training.optimizer for r in racers}) == 6
    terms = {(tuple(r.trajectory.params[0]), r.training.steps) for r in racers}
    assert terms == {((-0.5, -0.5), 1000)}
    assert all(r.trajectory.loss[-1] < 1e-2 for r in racers)


def test_points_are_edited_only_in_edit_mode(user):
    def rows():
        return user.session.objective.data.rows.array

    surface = user.canvas("fit").viewport()
    QTest.mouseClick(surface, Qt.LeftButton, pos=user.spot("fit", 10, -20))
    assert len(rows()) == 4
    user.press("Ctrl+P")
    QTest.qWait(500)  # or the next click would count as a double one
    QTest.mouseClick(surface, Qt.LeftButton, pos=user.spot("fit", 10, 0))
    user.drag_on("fit", (5, 21), (5, 10), (4, -10))
    QTest.mouseClick(surface, Qt.RightButton, pos=user.spot("fit", 2, 11))
    user.wait()
    assert rows() == pytest.approx(np.array([[4, -10], [8, 28], [12, 42], [10, 0]]), abs=1)
    assert user.session.study.optimum.own == pytest.approx(np.polyfit(*rows().T, 1))


def test_the_dark_theme_reaches_the_plots(user):
    user.menu("theme-dark")
    assert user.inked("loss", DARK.ground).mean() > 0.8
    assert user.inked("loss", DARK.runs[3]).sum() > 60


def test_retyping_a_formula_keeps_the_starts_of_the_parameters_that_return(user):
    user.choose("Lesson", "saddle")
    starts = [run.training.start for run in user.session.experiment.runs]
    user.type("Formula", "x^2 + 2y^2")
    assert [run.training.start for run in user.session.experiment.runs] == starts
    assert not user.window.status.speaking


def test_a_drag_that_outlives_its_data_or_its_run_changes_nothing(user):
    fit, landscape = user.canvas("fit"), user.canvas("landscape")
    user.press("Ctrl+P")
    fit.grabbed.emit(2)
    user.choose("Lesson", "mini-batches")
    before = user.session.experiment
    fit.dragged.emit(2, 1.0, 1.0)
    landscape.dragged.emit(50, 1.0, 1.0)
    assert user.session.experiment is before
    user.choose("Lesson", "saddle")
    before = user.session.experiment
    fit.grabbed.emit(0)
    fit.dragged.emit(0, 1.0, 1.0)
    assert user.session.experiment is before
