"""Still pictures: PNG, SVG and PDF."""

from pathlib import Path
from typing import BinaryIO

from gdstudio.export.lettering import house_style
from gdstudio.export.options import Options
from gdstudio.export.sheet import Sheet
from gdstudio.figures.scene import Scene
from gdstudio.work import Work

_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_image(file: Path | BinaryIO, kind: str, scene: Scene, options: Options) -> Work[None]:
    sheet = Sheet(options.grounded(scene), options.figure, options.inches)
    yield from write_sheet(file, kind, sheet, options)


def write_sheet(file: Path | BinaryIO, kind: str, sheet: Sheet, options: Options) -> Work[None]:
    page = yield from sheet.draw(sheet.scene.view.playhead)
    yield
    with house_style():
        page.savefig(
            file,
            format=kind,
            dpi=options.resolution,
            transparent=options.ground == "transparent",
            metadata=_UNDATED.get(kind),
        )
