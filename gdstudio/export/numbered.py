"""Sets of numbered files, such as plot-001.png, which appear all together or not at all."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gdstudio.errors import InputError
from gdstudio.files import drafts_in, explained


def numbered(path: Path, count: int) -> list[Path]:
    digits = len(str(count))
    return [path.with_stem(f"{path.stem}-{n:0{digits}}") for n in range(1, count + 1)]


def check_unused(path: Path) -> None:
    """Two sets under one name would be taken for one."""
    pattern = re.compile(rf"{re.escape(path.stem)}-\d+{re.escape(path.suffix)}", re.IGNORECASE)
    if taken := sorted(p for p in path.parent.glob("*") if pattern.fullmatch(p.name)):
        raise InputError(
            f"Cannot export to {path}: {taken[0].name} is there already, and numbered files are "
            "never replaced. Choose another name or folder, or delete the old ones."
        )


@contextmanager
def drafting(path: Path, count: int) -> Iterator[list[Path]]:
    """Give drafts in a hidden folder, and move them out of it once all are complete."""
    with explained(path), drafts_in(path.parent) as folder, ExitStack() as undo:
        drafts = numbered(folder / path.name, count)
        yield drafts
        check_unused(path)
        for draft in drafts:
            undo.callback(draft.rename(path.with_name(draft.name)).unlink)
        undo.pop_all()
