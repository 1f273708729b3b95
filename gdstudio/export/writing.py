"""One call for every export. The file's ending says what kind it is."""

from pathlib import Path

from gdstudio.errors import InputError, check_choice
from gdstudio.export.options import Options
from gdstudio.export.tables import TABLES, write_csv
from gdstudio.figures.plots import OVERVIEW, PLOTS
from gdstudio.figures.scene import Scene
from gdstudio.files import check_writable, replacing
from gdstudio.work import Work

IMAGES = ("png", "svg", "pdf")
KINDS = (*IMAGES, "csv")


def check_export(path: Path, options: Options) -> str:
    """Refuse what cannot be written, before anything is computed. Returns the kind of file."""
    kind = path.suffix[1:].lower()
    if kind not in KINDS:
        endings = ", ".join(f".{kind}" for kind in KINDS)
        raise InputError(f"Cannot export to {path}: its name must end in one of {endings}.")
    check_choice(options.figure, [OVERVIEW, *PLOTS, *TABLES], "figure")
    if options.figure in TABLES and kind != "csv":
        raise InputError(f"Cannot export to {path}: {options.figure} is a table, so use .csv.")
    check_writable(path)
    return kind


def export(path: Path, scene: Scene, options: Options) -> Work[None]:
    """If this fails or is abandoned, a file that was at `path` stays as it was."""
    kind = check_export(path, options)
    if options.figure == "data" and not scene.study.objective.rows:
        raise InputError("A surface has no data to export.")
    with replacing(path) as draft:
        if kind == "csv":
            yield from write_csv(draft, TABLES.get(options.figure, TABLES["steps"])(scene.study))
        else:
            from gdstudio.export.images import write_image  # matplotlib is slow to import

            yield from write_image(draft, kind, scene, options)
