"""On a small screen nothing that matters is out of sight."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gdstudio.gui.dialogs.race import RaceDialog


@pytest.mark.parametrize("name", ["mini-batches", "two-rates", "race"])
def test_the_table_shows_every_run_and_column_of_a_lesson(user, name):
    user.window.resize(1280, 700)
    user.choose("Lesson", name)
    table = user.window.runs
    assert table.horizontalScrollBar().maximum() == table.verticalScrollBar().maximum() == 0


def test_a_divider_stays_where_it_was_dragged(user):
    centre = user.window.centralWidget()
    before = centre.sizes()
    user.drag(centre.handle(1), QPoint(9, 2), QPoint(9, -60))
    dragged = centre.sizes()
    user.press("Ctrl+D", times=3)
    assert centre.sizes() == dragged != before


def test_a_long_axis_name_breaks_in_two_and_stays_within_its_plot(user):
    user.window.resize(1280, 660)
    user.choose("Lesson", "two-rates")
    user.canvas("holdout")
    canvas = user.canvas("loss")
    name = canvas.plot.getAxis("left").label
    assert name.toPlainText().split() == ["half", "sum", "of", "squares"]
    assert name.sceneBoundingRect().top() > -5  # its own margin


def test_a_tab_that_no_longer_applies_gives_way_to_the_first(user):
    user.choose("Lesson", "two-rates")
    user.canvas("holdout")
    user.choose("Lesson", "four-rates")
    assert user.window.plots.pages["fit"].isVisible()


def test_enter_in_a_dialog_presses_its_button_and_ticks_nothing(user):
    user.type("Steps", "20")
    user.click("Race…")
    box = user.dialog(RaceDialog).boxes["gd"]
    QTest.keyClick(box, Qt.Key.Key_Return)
    QApplication.processEvents()
    user.wait()
    assert sum(not run.hidden for run in user.session.experiment.runs) == 6
