"""A copy of unsaved work, which the next launch opens if this one never closed."""

import secrets
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from gdstudio.errors import InputError
from gdstudio.experiment.storage import SUFFIX, load, save
from gdstudio.gui.session import Document, Session
from gdstudio.gui.worker import Job, Priority

_RECOVERED = "This is unsaved work from last time. Save it to keep it."


def data_folder() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation))


def _lock(path: Path) -> QLockFile | None:
    """A lock is free once its process is gone, so another open window's copy is left alone."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Recovery(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.folder = session, data_folder() / "unsaved"
        self.path = self.folder / f"{secrets.token_hex(6)}{SUFFIX}"
        self._lock: QLockFile | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep)
        session.edited.connect(self._soon)

    def recover(self) -> None:
        for path in sorted(self.folder.glob(f"*{SUFFIX}")):
            if lock := _lock(path):
                with suppress(InputError):  # such as a copy from a newer release, which stays
                    self.session.open("Recover unsaved work", *load(path), Document(None))
                    self.session.said.emit(_RECOVERED)
                    self.path, self._lock = path, lock
                    return
                lock.unlock()

    def keep(self) -> None:
        session = self.session
        session.worker.cancel("recovery")
        with suppress(OSError):
            if session.unsaved:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._lock = self._lock or _lock(self.path)
                work = save(self.path, session.experiment, session.view)
                session.worker.submit("recovery", Job(work, Priority.EXTRAS))
            else:
                self.path.unlink(missing_ok=True)

    def discard(self) -> None:
        """Call this once the worker has stopped, on a close that the user has agreed to."""
        self._timer.stop()
        with suppress(OSError):
            self.path.unlink(missing_ok=True)
        if self._lock:
            self._lock.unlock()

    def _soon(self) -> None:
        if not self._timer.isActive():  # large data takes seconds to write, so it waits longer
            self._timer.start(2000 + self.session.objective.rows // 20)
