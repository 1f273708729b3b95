"""The one thread that computes, so that the window only ever draws."""

import gc
import sys
import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from gdstudio.errors import InputError

_PATIENCE = 0.04  # seconds for which partial results are held back, in case the whole comes soon
_PAUSE = 0.1  # seconds between partial results
_HEAD_START = 0.05  # seconds, for each level of priority


class Priority(IntEnum):
    RUNS = 0
    LANDSCAPES = 1
    FILES = 2
    EXTRAS = 3


def _ignore(_: Any) -> None:
    pass


@dataclass(eq=False)
class Job:
    """Some work, and what to call in the window's thread as it goes."""

    work: Generator[Any, None, Any]
    priority: Priority
    partial: Callable[[Any], None] = _ignore  # with what it yields, unless that is None
    done: Callable[[Any], None] = _ignore  # with what it returns
    refused: Callable[[str], None] = _ignore  # with the message of an InputError
    cancelled: bool = False
    began: float = 0.0
    turn: float = 0.0  # the job with the earliest goes next
    due: float = 0.0
    latest: Any = None


class Worker(QThread):
    """Jobs run in lanes, and a lane's newest job replaces its older one.

    The older one still gets a moment to finish. Otherwise a drag that sends edits faster than they
    are computed would show nothing until the hand stops.

    Urgent work gets a head start and the larger share of the time, but no job is starved: neither
    by a long one, nor by one that keeps being replaced, as a landscape is while a run streams in.
    """

    _report = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._wake = threading.Condition()
        self._waiting: dict[Hashable, Job] = {}
        self._running: dict[Hashable, Job] = {}
        self._open: dict[Job, Hashable] = {}  # known to the window's thread: not yet reported over
        self._clock = 0.0  # the latest turn that has been served
        self._stopping = False
        self._free = threading.Event()
        self._free.set()
        self._report.connect(self._deliver)

        sys.setswitchinterval(1e-4)  # by default a busy thread keeps Python for 5 ms at a time
        # Python's collector runs in whichever thread trips it, and must not destroy a widget here.
        gc.disable()
        self._collector = QTimer(self, interval=1000)
        self._collector.timeout.connect(self._collect)
        self._collector.start()
        self.start()

    @property
    def idle(self) -> bool:
        return not self._open

    def submit(self, lane: Hashable, job: Job) -> None:
        with self._wake:
            if unstarted := self._waiting.get(lane):
                self._open.pop(unstarted, None)
            self._waiting[lane], self._open[job] = job, lane
            self._wake.notify()

    def cancel(self, lane: Hashable) -> None:
        """Nothing more is heard from the lane's jobs."""
        for job in [job for job, its_lane in self._open.items() if its_lane == lane]:
            job.cancelled = True

    @contextmanager
    def held(self) -> Iterator[None]:
        """Start no further work meanwhile. Painting gives up Python's lock hundreds of times, and
        would have to wait for it after each."""
        self._free.clear()
        try:
            yield
        finally:
            self._free.set()

    def stop(self) -> None:
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self.wait()
        self._open.clear()
        self._collector.stop()
        gc.enable()

    def run(self) -> None:
        while choice := self._next():
            lane, job = choice
            self._free.wait(0.1)
            if self._advance(job):
                del self._running[lane]
        for job in self._running.values():
            job.work.close()  # lets an export remove its draft

    def _next(self) -> tuple[Hashable, Job] | None:
        with self._wake:
            while not (self._waiting or self._running or self._stopping):
                self._wake.wait()
            if self._stopping:
                return None
            now = time.monotonic()
            for lane in list(self._waiting):
                old = self._running.get(lane)
                if old and now - old.began < _PATIENCE and not old.cancelled:
                    continue
                if old:
                    self._flush(old)
                    self._end(old, _ignore, None)
                job = self._running[lane] = self._waiting.pop(lane)
                job.began, job.due = now, now + _PATIENCE
                job.turn = self._clock - _HEAD_START * (max(Priority) - job.priority)
        lane, job = min(self._running.items(), key=lambda item: item[1].turn)
        self._clock = max(self._clock, job.turn)
        return lane, job

    def _advance(self, job: Job) -> bool:
        """Do a few milliseconds of a job, and say whether it is over."""
        if job.cancelled:
            return self._end(job, _ignore, None)
        before = time.monotonic()
        try:
            value = next(job.work)
        except StopIteration as end:
            if end.value is None:
                self._flush(job)
            return self._end(job, job.done, end.value)
        except InputError as error:
            return self._end(job, job.refused, str(error))
        except Exception as error:  # a fault of ours: report it where the window can show it
            self._report.emit((job, job.refused, "An unexpected error stopped this work.", False))
            return self._end(job, _raise, error)
        now = time.monotonic()
        job.turn += (now - before) * (1 + 2 * job.priority)
        job.latest = job.latest if value is None else value
        if now >= job.due:
            self._flush(job)
        return False

    def _flush(self, job: Job) -> None:
        if job.latest is not None:
            self._report.emit((job, job.partial, job.latest, False))
            job.latest, job.due = None, time.monotonic() + _PAUSE

    def _end(self, job: Job, callback: Callable[[Any], None], value: Any) -> bool:
        job.work.close()
        self._report.emit((job, callback, value, True))
        return True

    def _deliver(self, report: tuple[Job, Callable[[Any], None], Any, bool]) -> None:
        job, callback, value, over = report
        wanted = job in self._open and not job.cancelled
        if over:
            self._open.pop(job, None)
        if wanted:
            callback(value)

    def _collect(self) -> None:
        counts = gc.get_count()
        if counts[0] > 700:
            gc.collect(2 if counts[2] > 30 else 1 if counts[1] > 5 else 0)


def _raise(error: Exception) -> None:
    raise error
