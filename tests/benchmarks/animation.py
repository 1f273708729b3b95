"""Writing 200 frames at 720p, against matplotlib's FuncAnimation.save on the same picture.

Our time is the whole export. The peer's leaves out the layout, the landscape and the making of
every frame's artists, which are done for it beforehand. Even pacing makes every frame different.
"""

import shutil
import tempfile
import time
from pathlib import Path

from matplotlib.animation import FuncAnimation
from msgspec.structs import replace

from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.export.film import Film
from gdstudio.export.lettering import house_style
from gdstudio.export.options import FRAME_RATE, Options
from gdstudio.export.writing import export
from gdstudio.figures.scene import Scene
from gdstudio.work import complete


def ours(path, scene, options):
    began = time.perf_counter()
    complete(export(path, scene, options))
    return time.perf_counter() - began


def peer(path, scene, options):
    film = Film(scene, options)
    complete(film.prepare())
    sheet, shown = film.sheet, []
    with house_style():
        frames = [
            [(panel.axes, artist) for panel in sheet.panels for artist in panel.moving(at)]
            + [(sheet.page, sheet.caption(at))]
            for at in film.playheads
        ]

        def update(frame):
            while shown:
                shown.pop().remove()
            shown.extend(owner.add_artist(artist) for owner, artist in frame)

        writer = "pillow" if path.suffix == ".gif" else "ffmpeg"
        began = time.perf_counter()
        FuncAnimation(sheet.page, update, frames).save(path, writer, FRAME_RATE, options.resolution)
        return time.perf_counter() - began


def rows(tries=2):
    experiment, view = lesson("four-rates")
    scene = Scene(study_of(experiment), replace(view, concealed=False))
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("gif", "mp4")[: 1 + bool(shutil.which("ffmpeg"))]:
            for figure in ("overview", "loss"):
                options = Options(figure, "slide", animate=True, pacing="even")
                assert (options.frames, options.pixels) == (200, (1280, 720))
                given = Path(folder, f"film.{kind}"), scene, options
                times = [(ours(*given), peer(*given)) for _ in range(tries)]
                mine, theirs = map(min, zip(*times, strict=True))
                work = f"{kind.upper()} of the {figure}, 200 frames at 720p"
                found.append((work, mine, {"FuncAnimation": theirs}))
    return found
