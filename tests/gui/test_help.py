"""Every control says what it is, and Help lists every shortcut."""

import re

import pytest
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QDockWidget,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QSlider,
    QTabBar,
    QTextEdit,
    QWidget,
)

from gdstudio.figures.plots import PLOTS
from gdstudio.gui.actions import MENUS
from gdstudio.gui.plotting.tabs import TIPS

CONTROLS = (
    QAbstractButton | QAbstractItemView | QComboBox | QLineEdit | QPlainTextEdit | QProgressBar
    | QSlider | QTabBar | QTextEdit
)  # fmt: skip


def controls(within):
    """Hidden ones too, but not the parts that Qt builds into its own widgets."""

    def built_in(widget):
        owner = widget.parent()
        return (
            isinstance(widget, QHeaderView)
            or isinstance(owner, QAbstractItemView | QTabBar | QDockWidget)
            or isinstance(owner.parent(), QComboBox)
            or (widget.objectName().startswith("qt_") and not isinstance(widget, QTabBar))
        )

    return [w for w in within.findChildren(QWidget) if isinstance(w, CONTROLS) and not built_in(w)]


def undescribed(widgets):
    return [w for w in widgets if not (w.accessibleName() and re.sub("</?qt>", "", w.toolTip()))]


def test_every_control_of_the_window_has_a_name_and_a_tooltip(user):
    user.choose("Lesson", "two-rates")
    for fold in ("Start", "Settings, schedule, mistakes"):  # their rows are built on first sight
        user.click(fold)
    user.press("Ctrl+I")
    user.press("F5")
    found = controls(user.window)
    assert {"Range of w", "Weight decay", "Parameter", "Runs"} < {w.accessibleName() for w in found}
    assert undescribed(found) == []
    assert {plot.title for plot in PLOTS.values()} <= set(TIPS)


@pytest.mark.parametrize("action", ["paste", "export", "race", "bookmark", "shortcuts"])
def test_every_control_of_a_dialog_has_a_name_and_a_tooltip(user, action):
    QApplication.clipboard().setText("x,y\n1,2\n2,5\n3,7\n")
    user.menu(action)
    found = controls(user.dialog(QDialog))
    assert len(found) >= 2
    assert undescribed(found) == []


def test_help_lists_every_shortcut_without_scrolling(user):
    owners = user.window.findChildren(QAction)
    bound = {keys.toString() for action in owners for keys in action.shortcuts()} - {""}
    assert {"Ctrl+Y", "Esc", "Alt+Right"} < bound and not user.window.findChildren(QShortcut)
    user.press("F1")
    page = user.find("Shortcuts")
    listed = set(re.split(r"\n| or ", page.toPlainText()))
    assert bound - listed == set()
    assert {"W, A, S, D", "+ and −", "F2", *(title.replace("&", "") for title in MENUS)} < listed
    assert page.verticalScrollBar().maximum() == page.horizontalScrollBar().maximum() == 0
