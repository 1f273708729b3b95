"""Finding the files that ship with the program, and writing the user's files safely."""

import os
import secrets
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
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft file that takes the place of `path` only once it is complete."""
    try:
        check_writable(path)
        target = path.resolve()  # write through a link rather than over it
        draft = target.with_name(f".{secrets.token_hex(6)}.part")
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
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
