import numpy as np
import pytest
from PySide6.QtTest import QTest

from gdstudio.figures.palette import LIGHT

X, Y = np.array([2.0, 5, 8, 12]), np.array([11.0, 21, 28, 42])


def by_hand(rate, steps):
    w = b = 0.0
    for _ in range(steps):
        error = w * X + b - Y
        w, b = w - rate * 2 * (error * X).mean(), b - rate * 2 * error.mean()
    return w, b


def test_the_first_screen_shows_the_finished_four_rates(user):
    verdicts, within = ([user.cell(i, t) for i in range(4)] for t in ("Verdict", "Within 1% at"))
    assert verdicts == ["Unfinished", "Converged", "Converged", "Diverged"]
    assert within == ["never", "step 721", "step 450", "never"]
    assert user.cell(3, "Final loss") == "1.852e72"
    for plot in ("loss", "fit"):  # a blank plot would pass every other test
        assert all(user.inked(plot, colour).sum() > 60 for colour in LIGHT.runs[:4])
    assert user.inked("landscape", LIGHT.runs[3]).sum() > 500


def test_the_arrow_keys_step_every_view(user):
    user.press("Home")
    user.press("Right", times=3)
    user.press("Left")
    assert user.window.transport.moment.text() == "step 2 of 2,000"
    w, b = by_hand(0.017, 2)
    assert [float(user.cell(3, c)) for c in ("w now", "b now")] == pytest.approx([w, b], rel=1e-3)
    assert user.cell(3, "Final loss") == "1.852e72"
    ball = user.spot("landscape", w, b)
    assert user.inked("landscape", LIGHT.runs[3])[ball.y() - 2 : ball.y() + 3, ball.x()].all()
    line = user.spot("fit", 10, 10 * w + b)
    assert user.inked("fit", LIGHT.runs[3])[line.y() - 2 : line.y() + 3, line.x()].any()


def test_a_frame_looks_the_same_however_it_was_reached(user):
    user.press("Home")
    user.press("Right", times=5)
    forwards = user.pixels("landscape")
    user.press("Right", times=9)
    user.pixels("landscape")
    user.press("Left", times=9)
    assert (np.abs(user.pixels("landscape") - forwards) > 60).mean() < 1e-4


def test_the_playhead_stops_at_both_ends(user):
    user.press("End")
    user.press("Right")
    assert user.window.transport.moment.text() == "step 2,000 of 2,000"
    user.click("First step")
    user.click("One step back")
    assert user.session.view.playhead == 0


def test_the_first_half_of_the_scrubber_holds_the_early_steps(user):
    user.slide("Playhead", 0.9, 0.05)
    assert user.session.view.playhead == 1
    user.slide("Playhead", 0.5)
    assert 50 < user.session.view.playhead < 100


def test_space_plays_and_pauses(user):
    user.press("Home")
    user.press("Space")
    user.qtbot.waitUntil(lambda: user.session.view.playhead >= 2)
    user.press("Space")
    paused = user.session.view.playhead
    QTest.qWait(300)
    assert (user.session.view.playhead, user.window.transport.play.text()) == (paused, "Play")


def test_keys_belong_to_a_field_while_it_is_typed_in(user):
    user.find("Steps").setFocus()
    user.press("Left")
    user.press("Space")
    assert (user.session.view.playhead, user.window.playback.playing) == (14, False)


def test_mini_batches_step_by_update_and_by_epoch(user):
    user.choose("Lesson", "mini-batches")
    user.press("Home")
    user.press("Shift+Right", times=2)
    assert [user.cell(i, "Loss now") for i in range(3)] == ["662.2", "3.771", "2.383"]
    user.press("Right")
    assert user.session.view.playhead == pytest.approx(2 + 1 / 15)
    user.menu("count-steps")
    assert user.window.transport.moment.text() == "step 31 of 2,400"
    assert user.cell(0, "Loss now") == "124.3"  # the finished run holds its last frame
    user.press("Shift+Left")
    assert user.session.view.playhead == 30


def test_the_loss_after_each_epoch_can_be_read(user):
    user.choose("Lesson", "mini-batches")
    table = user.window.plots.epochs
    user.window.plots.groups["time"].setCurrentWidget(table)
    model = table.model()
    first_epoch = [model.index(1, column).data() for column in range(4)]
    assert first_epoch == ["1", "817.071", "44.6111", "2.11297"]


def test_a_run_of_millions_of_steps_streams_in_and_can_be_stopped(user):
    user.choose("Lesson", "mini-batches")
    user.type("Steps", "9,000,000", wait=False)
    user.qtbot.waitUntil(lambda: user.cell(1, "Verdict") == "Training…")
    user.qtbot.waitUntil(user.window.status.cancel.isVisible)
    seen = user.session.result.trajectory.steps
    user.click("Cancel")
    assert seen <= user.session.result.trajectory.steps == user.session.training.steps < 9_000_000
    assert user.session.result.trajectory.loss[150] == pytest.approx(1.9963487366729915)


def test_the_window_closes_in_the_middle_of_a_long_run(user):
    user.choose("Lesson", "mini-batches")
    user.type("Steps", "9000000", wait=False)
    user.qtbot.waitUntil(lambda: user.cell(1, "Verdict") == "Training…")
    user.window.close()
    user.answer("Discard")
    assert user.session.worker.isFinished()
    assert not user.window.isVisible()
