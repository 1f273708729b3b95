"""How the worker shares its time, on a clock that each slice of work moves on by a millisecond."""

import threading
from types import SimpleNamespace

import pytest

from gdstudio.gui import worker as module
from gdstudio.gui.worker import Job, Priority, Worker


@pytest.fixture
def shop(qtbot, monkeypatch):
    slices, go = [], threading.Event()
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: len(slices) / 1000))

    def work(name, count, each=lambda done: None):
        go.wait()
        for done in range(count):
            slices.append(name)
            each(done)
            yield

    def finish():
        go.set()
        qtbot.waitUntil(lambda: worker.idle)
        return slices

    worker = Worker()
    yield worker, work, finish
    worker.stop()


def test_a_job_that_keeps_being_replaced_does_not_starve_a_long_run(shop):
    worker, work, finish = shop

    def streamed(done):
        if not done % 100:
            worker.submit("landscape", Job(work("landscape", 3000), Priority.LANDSCAPES))

    worker.submit("runs", Job(work("run", 3000, streamed), Priority.RUNS))
    slices = finish()
    until_done = len(slices) - slices[::-1].index("run")
    assert 3000 + 300 < until_done < 2 * 3000


def test_an_edit_goes_before_a_map_that_is_under_way(shop):
    worker, work, finish = shop

    def edited(done):
        if done == 500:
            worker.submit("runs", Job(work("run", 40), Priority.RUNS))

    worker.submit("map", Job(work("map", 600, edited), Priority.LANDSCAPES))
    assert finish()[501:541] == ["run"] * 40
