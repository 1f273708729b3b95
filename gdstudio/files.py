"""Finding the files that ship with the program, and writing the user's files safely."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
        draft = target.with_name(f".{os.urandom(6).hex()}.part")
        draft.touch(exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
