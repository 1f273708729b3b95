"""On a small screen nothing that matters is out of sight."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QToolButton

from gdstudio.experiment.experiment import Bookmark
from gdstudio.experiment.lessons import LESSONS
from gdstudio.gui.column_widths import fitted
from gdstudio.gui.dialogs.race import RaceDialog
from gdstudio.gui.docks.labels import Hint


@pytest.mark.parametrize("name", ["mini-batches", "two-rates", "race"])
def test_the_table_shows_every_run_and_column_of_a_lesson(user, name):
    user.window.resize(1280, 700)
    user.choose("Lesson", name)
    table = user.window.runs
    assert table.horizontalScrollBar().maximum() == table.verticalScrollBar().maximum() == 0
    assert "Widen" not in table.toolTip()
    assert table.horizontalHeader().length() == table.viewport().width()


@pytest.mark.parametrize("name", ["four-rates", "mini-batches", "race"])
def test_beside_the_step_neither_the_table_nor_any_tabs_scroll(user, name):
    user.window.resize(1280, 700)
    user.choose("Lesson", name)
    left = user.window.run_dock.width()
    user.press("Ctrl+I")
    assert user.window.run_dock.width() == left
    table = user.window.runs
    assert table.horizontalScrollBar().maximum() == 0 and user.window.width() == 1280
    assert "Widen the table for" in table.toolTip()
    for group in user.window.plots.groups.values():
        bar = group.tabBar()
        assert group.isHidden() or bar.width() >= bar.sizeHint().width()
    user.press("Ctrl+I")
    assert "Widen" not in table.toolTip()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 200), min_size=5, max_size=5), st.integers(0, 1200))
def test_columns_fill_their_room_exactly_unless_the_essential_ones_exceed_it(needs, room):
    widths = fitted(dict(enumerate(needs)), [[2], [3, 4]], room)
    assert sum(widths.values()) == max(room, needs[0] + needs[1])
    assert all(width >= needs[place] for place, width in widths.items())
    assert (3 in widths) == (4 in widths) and (len(widths) == 5) == (sum(needs) <= room)


def test_the_fields_of_a_dock_line_up_in_small_type_and_in_large(user):
    def edges(*names):
        return {user.find(name).mapTo(user.window, QPoint()).x() for name in names}

    user.click("Settings, schedule, mistakes")
    assert len(edges("Optimizer", "Learning rate", "Batch", "Weight decay", "Schedule")) == 1
    user.press("F5")
    assert len(edges("Learning rate", "Batch")) == 1


def test_the_buttons_of_the_file_chooser_have_room_for_their_icons(user):
    user.menu("open")
    up = user.dialog(QDialog).findChild(QToolButton, "toParentButton")
    image = up.grab().toImage()
    across = {image.pixel(x, up.height() // 2) for x in range(3, up.width() // 2 - 2)}
    assert len(across) > 1


def test_many_bookmarks_scroll_within_the_window(user):
    marks = tuple(Bookmark(float(step), "") for step in range(40))
    user.session.edit("Bookmarks", replace(user.session.experiment, bookmarks=marks))
    user.press("Ctrl+K")
    dialog = user.dialog(QDialog)
    assert dialog.height() < user.window.height()
    assert not user.find("Bookmark 41", dialog).visibleRegion().isEmpty()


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


def test_no_lesson_squeezes_a_field_or_a_hint(user):
    user.window.resize(1280, 720)
    for name in LESSONS:
        user.choose("Lesson", name)
        user.wait()
        for field in filter(QLineEdit.isVisible, user.window.findChildren(QLineEdit)):
            assert field.height() >= field.minimumSizeHint().height(), name
        for hint in filter(Hint.isVisible, user.window.findChildren(Hint)):
            text = hint.fontMetrics().boundingRect(hint.rect(), Qt.TextWordWrap, hint.text())
            assert hint.height() >= text.height(), name


def test_docks_that_are_pulled_out_are_not_resized(user, qtlog):
    window = user.window
    user.menu("inside")
    for dock in window.problem_dock, window.run_dock, window.step_dock:
        dock.setFloating(True)
        dock.setGeometry(0, 0, 330, 300)
    user.choose("Lesson", "network")
    for on in True, False:
        window.presentation.switch(on)
        window.step_dock.setFloating(True)
        window.step_dock.hide()
        window.step_dock.show()
        user.wait()
    assert not [record for record in qtlog.records if "resizeDocks" in record.message]
