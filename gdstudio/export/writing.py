"""One call for every export. The file's ending says what kind it is.

Whatever needs matplotlib is imported only once it is used, since that is slow.
"""

import math
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec.structs

from gdstudio.errors import InputError, check_choice
from gdstudio.export.numbered import check_unused, drafting
from gdstudio.export.options import IMAGES, KINDS, MOVIES, Options, Progress
from gdstudio.export.tables import TABLES, write_table
from gdstudio.export.video import find_ffmpeg, write_video
from gdstudio.figures.plots import OVERVIEW, PLOTS
from gdstudio.figures.scene import Scene
from gdstudio.files import check_writable, replacing

_MOST_GIF_SECONDS = 30
_MOST_PIXELS = {"gif": 2_100_000, "mp4": 8_300_000}  # 1920 × 1080 and 3840 × 2160
_MOST_STILL_PIXELS = 25_000_000


def check_export(path: Path, options: Options) -> str:
    """Refuse what cannot be written, before anything is computed. Returns the kind of file."""
    kind = path.suffix[1:].lower()
    if kind not in KINDS:
        endings = ", ".join(f".{kind}" for kind in KINDS)
        raise InputError(f"Cannot export to {path}: its name must end in one of {endings}.")
    check_choice(options.figure, [OVERVIEW, *PLOTS, *TABLES], "figure")
    if options.figure in TABLES and kind != "csv":
        raise InputError(f"Cannot export to {path}: {options.figure} is a table, so use .csv.")
    check_kind(kind, options)
    check_writable(path)
    if kind in IMAGES and (options.bookmarks or options.animate):
        check_unused(path)
    return kind


def check_kind(kind: str, options: Options) -> None:
    """Refuse choices that this kind of file cannot hold."""
    if kind not in (*IMAGES, *MOVIES):
        return
    options = replace(options, animate=options.animate or kind in MOVIES)
    if options.animate and kind in ("svg", "pdf"):
        raise InputError(f"An animation is written as .gif, .mp4 or .png frames, not as .{kind}.")
    if kind in MOVIES and options.ground == "transparent":
        raise InputError(f"A transparent ground needs PNG frames. {kind.upper()} is light or dark.")
    if kind == "gif" and options.seconds > _MOST_GIF_SECONDS:
        raise InputError(f"A GIF lasts at most {_MOST_GIF_SECONDS} seconds. Use MP4 or frames.")
    most = _MOST_PIXELS.get(kind, _MOST_STILL_PIXELS)
    if math.prod(options.pixels) > most:
        dpi = int(math.sqrt(most / math.prod(options.inches)))
        raise InputError(f"At this size, the resolution of {kind.upper()} can be at most {dpi}.")
    if kind == "mp4":
        find_ffmpeg()


def export(path: Path, scene: Scene, options: Options) -> Progress:
    """If this fails or is abandoned, it leaves no file, and one that was there stays as it was."""
    kind = check_export(path, options)
    # To ask for these is to ask for the paths ahead.
    revealed = replace(scene, view=msgspec.structs.replace(scene.view, concealed=False))
    if kind in MOVIES or (kind == "png" and options.animate):
        yield from _animation(path, kind, revealed, replace(options, animate=True))
    elif kind in IMAGES and options.bookmarks:
        yield from _bookmarks(path, kind, revealed, options)
    else:
        with replacing(path) as draft:
            yield from _single(draft, kind, scene, options)


def _single(draft: Path, kind: str, scene: Scene, options: Options) -> Progress:
    if kind == "csv":
        table = options.figure if options.figure in TABLES else "steps"
        yield from write_table(draft, table, scene.study)
    elif kind == "py":
        from gdstudio.export.scripts import script_of

        draft.write_text(script_of(scene.study, options.script), "utf-8")
    else:
        from gdstudio.export.sheet import Sheet

        yield from Sheet.of(scene, options).save(draft, kind)


def _bookmarks(path: Path, kind: str, scene: Scene, options: Options) -> Progress:
    from gdstudio.export.bookmarks import deck_of
    from gdstudio.export.sheet import Sheet

    deck = yield from deck_of(scene, options)
    with drafting(path, len(deck)) as drafts:
        for index, draft in enumerate(drafts):
            yield from Sheet(deck, options, index).save(draft, kind)
            yield (index + 1) / len(deck)


def _animation(path: Path, kind: str, scene: Scene, options: Options) -> Progress:
    from PIL import Image

    from gdstudio.export.film import Film
    from gdstudio.export.gif import write_gif

    film = Film(scene, options)
    yield from film.prepare()
    if kind in MOVIES:
        with replacing(path) as draft:
            yield from (write_gif if kind == "gif" else write_video)(draft, film)
        return
    with drafting(path, options.frames) as drafts:
        for pixels, (first, *again) in film.shots():
            Image.fromarray(pixels).save(drafts[first], "png", compress_level=3)
            yield (first + 1) / len(drafts)
            for frame in again:
                shutil.copyfile(drafts[first], drafts[frame])
                yield (frame + 1) / len(drafts)
