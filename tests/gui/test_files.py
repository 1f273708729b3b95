import csv
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QDialog

from gdstudio.gui import faults
from gdstudio.gui.dialogs.importing import ImportDialog
from gdstudio.gui.worker import Job, Priority

RIDES = "km;minutes\n2,0;11\n5,0;21\n8,0;28\n12,0;42\n"
BEST = [3.0410958904109573, 4.972602739726041]


def export(user, what, path, kind=None):
    user.press("Ctrl+E")
    dialog = user.dialog(QDialog)
    user.choose("What", what, dialog)
    if kind:
        user.choose("Format", kind, dialog)
    user.click("Export…", dialog)
    user.pick_file(path)
    return dialog


def test_the_overview_is_exported_at_the_playhead(user, tmp_path):
    user.press("Right")
    export(user, "overview", tmp_path / "plot.svg", "svg")
    assert "step 15 of 2,000" in (tmp_path / "plot.svg").read_text("utf-8")


def test_a_plot_is_exported_as_a_picture_and_copied(user, tmp_path):
    export(user, "loss", tmp_path / "loss")
    with Image.open(tmp_path / "loss.png") as image:
        assert image.size == (7 * 192, 5 * 192)
    user.press("Ctrl+C")
    assert QApplication.clipboard().image().width() == 7 * 192


def test_an_export_waits_for_the_runs(user, tmp_path):
    user.choose("Lesson", "mini-batches")
    user.type("Steps", "60000", wait=False)
    user.window.export_dialog.write(tmp_path / "steps.csv")
    user.wait()
    with (tmp_path / "steps.csv").open() as file:
        assert sum(row["run"] == "batch 16" for row in csv.DictReader(file)) == 60_001


def test_a_cancelled_export_leaves_the_old_file_and_no_other(user, tmp_path):
    user.choose("Lesson", "standardize")
    user.type("Steps", "1000000")
    (path := tmp_path / "out" / "steps.csv").parent.mkdir()
    path.write_text("old")
    user.window.export_dialog.write(path)
    user.qtbot.waitUntil(user.window.status.cancel.isVisible)
    user.click("Cancel")
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [
        ("steps.csv", "old")
    ]


def test_a_folder_that_cannot_be_written_is_named_and_the_choices_stay(user, tmp_path):
    user.press("Ctrl+E")
    dialog = user.dialog(QDialog)
    dialog.write(tmp_path / "no" / "plot.png")
    assert "does not exist" in user.errors(dialog)[0]
    assert dialog.isVisible()


def test_a_missing_experiment_gets_one_message(user, tmp_path):
    user.window.documents.open(tmp_path / "gone.gdstudio")
    assert "gone.gdstudio" in user.answer("Ok")
    assert user.cell(1, "Within 1% at") == "step 721"


def test_a_file_opened_with_the_defaults_ends_at_the_answer_with_its_names(user, tmp_path):
    (tmp_path / "rides.csv").write_text(RIDES)
    user.click("Open data…")
    user.pick_file(tmp_path / "rides.csv")
    user.click("Open", user.dialog(ImportDialog))
    assert user.session.result.trajectory.own_params[-1] == pytest.approx(BEST)
    figure = user.canvas("fit").figure
    assert (figure.x.label, figure.y.label) == ("km", "minutes")


def test_a_dropped_file_is_opened_with_the_columns_that_are_chosen(user, tmp_path):
    (tmp_path / "cars.csv").write_text(
        "mpg,power,year,name\n30,1,70,a\n21,2,71,b\n?,3,70,c\n9,4,72,d\n6,5,70,e\n"
    )
    offer = QMimeData()
    offer.setUrls([QUrl.fromLocalFile(str(tmp_path / "cars.csv"))])
    user.window.dropEvent(
        QDropEvent(QPointF(9, 9), Qt.CopyAction, offer, Qt.LeftButton, Qt.NoModifier)
    )
    user.wait()
    dialog = user.dialog(ImportDialog)
    user.choose("Predict", "mpg", dialog)
    assert dialog.data.inputs == ("power",)
    user.wait()
    assert "line 4" in dialog.report.text()
    user.click("Open", dialog)
    user.choose("Model", "poly")
    assert user.session.result.trajectory.own_params[-1] == pytest.approx([-12, 1, 41], rel=1e-5)
    user.click("Choose other columns…")
    again = user.dialog(ImportDialog)
    assert (again.data.target, again.data.inputs) == ("mpg", ("power",))
    again.reject()


def test_pasted_text_with_an_ambiguous_date_gets_a_question(user):
    QApplication.clipboard().setText("day\theight\n01/02/2024\t1\n02/02/2024\t3\n03/02/2024\t5\n")
    user.press("Ctrl+V")
    dialog = user.dialog(ImportDialog)
    assert "01/02/2024" in user.errors(dialog)[0]
    assert not dialog.go.isEnabled()
    user.click(dict(dialog.question.choices)["dmy"], dialog)
    user.click("Open", dialog)
    assert user.session.study.optimum.own == pytest.approx([2, 1])
    assert user.session.unsaved  # pasted data is nowhere else


def test_saved_work_reopens_with_the_same_numbers_and_view(new_user, tmp_path):
    user = new_user()
    user.type("Batch", "2")
    user.press("Right")
    user.press("Ctrl+S")
    user.pick_file(tmp_path / "mine")
    before = user.session.result.trajectory.loss
    assert user.window.close()

    user = new_user()
    user.window.documents.open(user.window.documents.recent[0])
    user.wait()
    np.testing.assert_array_equal(user.session.result.trajectory.loss, before)
    assert user.session.view.playhead == 15


def test_closing_with_unsaved_changes_asks_first(user, tmp_path):
    user.type("Learning rate", "0.002")
    user.window.close()
    user.answer("Cancel")
    assert user.window.isVisible()
    user.window.close()
    user.answer("Save")
    user.pick_file(tmp_path / "kept.gdstudio")
    assert not user.window.isVisible()
    assert "0.002" in (tmp_path / "kept.gdstudio").read_text("utf-8")


def test_unsaved_work_is_recovered_after_a_crash_but_not_taken_from_a_live_window(new_user):
    first = new_user()
    first.type("Learning rate", "0.002")
    first.window.recovery.keep()
    first.wait()
    second = new_user()
    second.window.recovery.recover()
    assert not second.session.unsaved
    first.window.recovery._lock.unlock()  # as the death of its process would
    second.window.recovery.recover()
    second.wait()
    assert (second.cell(3, "Run"), second.session.unsaved) == ("rate 0.002", True)


def test_ones_own_formula_is_asked_about_before_a_lesson_replaces_it(user):
    user.choose("Minimize", "typed")
    user.type("Formula", "x^4 + y^2")
    user.choose("Lesson", "saddle")
    assert "Save the changes" in user.answer("Cancel")
    assert user.session.experiment.problem.formula == "x^4 + y^2"


def test_an_unexpected_error_is_shown_and_logged_and_the_work_is_kept(user, tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "data_folder", lambda: tmp_path / "state")
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # put back afterwards
    faults.report_faults(user.window)
    user.type("Learning rate", "0.002")
    user.session.worker.submit("faulty", Job((1 / zero for zero in [0]), Priority.RUNS))
    assert "ZeroDivisionError" in user.answer("Ok")
    assert "Traceback" in (tmp_path / "state" / "errors.log").read_text("utf-8")
    assert "0.002" in user.window.recovery.path.read_text("utf-8")
    user.type("Learning rate", "0.01")
    assert user.cell(3, "Verdict") == "Converged"
