"""Still pictures: PNG, SVG and PDF."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib

from gdstudio.export.options import Options
from gdstudio.export.sheet import Sheet
from gdstudio.figures.scene import Scene
from gdstudio.work import Work


@contextmanager
def text_as_text() -> Iterator[None]:
    """Keep labels editable in vector files, and quiet about letters that the font lacks."""
    settings: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "text.usetex": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def write_image(file: Path | BinaryIO, kind: str, scene: Scene, options: Options) -> Work[None]:
    with text_as_text():
        sheet = Sheet(options.grounded(scene), options.figure, options.inches)
    page = yield from sheet.draw(scene.view.playhead)
    with text_as_text():
        page.savefig(
            file, format=kind, dpi=options.dpi, transparent=options.ground == "transparent"
        )
