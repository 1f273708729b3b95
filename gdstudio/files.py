"""Finding the files that ship with the program, and writing the user's files safely."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gdstudio.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel holds the resources inside the package; a checkout holds them beside it.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the file {path}: {error.strerror}.") from error


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination before any work is spent on it."""
    with explained(path):
        if not path.parent.is_dir():
            raise OSError(f"the folder {path.parent} does not exist")
        if path.is_dir():
            raise OSError("it is a folder")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise OSError(f"the {'file' if path.exists() else 'folder'} is read-only")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a message that is fit to show."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft file that takes the place of `path` only once it is complete."""
    check_writable(path)
    with explained(path):
        target = path.resolve()  # write through a link rather than over it
        with drafts_in(target.parent) as folder:
            yield (draft := folder / "draft")
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def drafts_in(parent: Path) -> Iterator[Path]:
    """Give a hidden folder for unfinished files, and remove those that killed writers have left.

    A writer holds a lock in its folder, which the system releases however the process ends.
    """
    for other in parent.glob(".gdstudio-*.part/lock"):
        with suppress(OSError):  # its writer is alive
            if other.stat().st_size:
                with other.open("rb+") as lock:
                    _claim(lock)
                other.unlink()
                shutil.rmtree(other.parent)
    folder = parent / f".gdstudio-{os.urandom(6).hex()}.part"
    folder.mkdir()
    try:
        with (folder / "lock").open("wb", buffering=0) as lock:
            with suppress(OSError):  # some network drives have no locks
                _claim(lock)
            lock.write(b"claimed")  # while it is empty, others leave it alone
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _claim(lock: BinaryIO) -> None:
    if sys.platform != "win32":  # there, being open is what keeps a file from being deleted
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
