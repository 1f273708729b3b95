import pytest
from msgspec.structs import replace
from PIL import Image
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QLineEdit


@pytest.fixture
def dialog(user):
    user.press("Ctrl+E")
    return user.dialog(QDialog)


def rows(dialog):
    fields = (*dialog.findChildren(QComboBox), *dialog.findChildren(QLineEdit))
    return {field.accessibleName() for field in fields if field.isVisible()}


def test_only_the_rows_that_apply_are_shown_and_the_preview_follows(user, dialog):
    still = {"What", "Show", "Format", "Size", "Ground"}
    assert rows(dialog) == {*still, "Resolution"}
    user.choose("What", "loss", dialog)
    user.choose("Format", "pdf", dialog)
    user.choose("Ground", "dark", dialog)
    assert rows(dialog) == still
    assert dialog.preview.pixmap().toImage().pixelColor(0, 0).name() == "#181c24"
    user.choose("Show", "animate", dialog)
    assert rows(dialog) == {*still, "Resolution", "From", "To", "Seconds", "Pacing"}
    assert user.find("Ground", dialog).findData("transparent") < 0
    user.choose("What", "steps", dialog)
    assert rows(dialog) == {"What"}
    assert "777.5" in dialog.preview.text()


def test_a_range_of_steps_is_exported_as_a_gif(user, dialog, tmp_path):
    user.choose("What", "loss", dialog)
    user.choose("Show", "animate", dialog)
    for name, text in ("From", "2"), ("To", "5"), ("Resolution", "40"):
        user.type(name, text, dialog, wait=False)
    user.click("Export…", dialog)
    user.pick_file(tmp_path / "film")
    with Image.open(tmp_path / "film.gif") as gif:
        assert (gif.n_frames, gif.size) == (4, (280, 200))


def test_a_missing_ffmpeg_is_told_before_a_file_is_asked_for(user, dialog, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    user.choose("What", "loss", dialog)
    user.choose("Show", "animate", dialog)
    user.choose("Format", "mp4", dialog)
    assert "ffmpeg" in user.errors(dialog)[0]
    user.click("Export…", dialog)
    assert not dialog.findChildren(QFileDialog)


def test_every_bookmark_is_exported(user, dialog, tmp_path):
    user.choose("What", "loss", dialog)
    user.choose("Format", "svg", dialog)
    user.choose("Show", "bookmarks", dialog)
    user.click("Export…", dialog)
    user.pick_file(tmp_path / "talk")
    marks = user.session.experiment.bookmarks
    for file, mark in zip(sorted(tmp_path.glob("talk*")), marks, strict=True):
        assert mark.text in file.read_text("utf-8")
    assert "talk-1.svg to" in user.window.status.currentMessage()


def test_bookmarks_that_have_gone_since_they_were_chosen_are_refused(user, dialog, tmp_path):
    user.choose("Show", "bookmarks", dialog)
    user.session.edit("Forget", replace(user.session.experiment, bookmarks=()))
    dialog.write(tmp_path / "talk.png")
    assert "no bookmarks" in user.answer("Ok")
    assert not list(tmp_path.glob("talk*"))


def test_a_script_is_exported_for_the_chosen_library(user, dialog, tmp_path):
    user.choose("What", "script", dialog)
    user.choose("Library", "torch", dialog)
    assert rows(dialog) == {"What", "Library"}
    user.click("Export…", dialog)
    user.pick_file(tmp_path / "train")
    assert "import torch" in (tmp_path / "train.py").read_text("utf-8")


def test_nothing_that_lies_ahead_is_offered_while_a_question_is_open(user, dialog):
    user.choose("What", "steps", dialog)
    user.click("Close", dialog)
    user.choose("Lesson", "standardize", reveal=False)
    user.press("Ctrl+E")
    what = user.find("What", dialog)
    assert what.currentData() == "overview"
    assert what.findData("steps") == what.findData("script") == -1
    assert "Show" not in rows(dialog)
