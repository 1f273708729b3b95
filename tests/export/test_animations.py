import gc
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from gdstudio.__main__ import main
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Bookmark, Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.view import View
from gdstudio.export.film import Film, playheads_of
from gdstudio.export.options import Options
from gdstudio.export.writing import export
from gdstudio.figures.scene import Scene
from gdstudio.problems.generated import Pattern
from gdstudio.problems.problem import Fit
from gdstudio.training.settings import Training
from gdstudio.work import complete

SMALL = {"size": "column", "dpi": 70, "seconds": 0.2, "pacing": "even", "last": 8}  # 0, 2, ... 8
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def pixels(path):
    with Image.open(path) as image:
        return np.array([frame.convert("RGBA") for frame in ImageSequence.Iterator(image)], int)


@pytest.fixture(scope="module")
def frames(rides, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    complete(export(folder / "f.png", rides(), Options("landscape", animate=True, **SMALL)))
    return np.concatenate([pixels(folder / f"f-{n}.png") for n in range(1, 6)])


@given(
    st.integers(0, 100), st.integers(0, 150), st.floats(0.2, 9), st.sampled_from(["early", "even"])
)
def test_frames_run_through_the_range_in_order(rides, first, more, seconds, pacing):
    options = Options(first=first, last=first + more, seconds=seconds, pacing=pacing)
    at = playheads_of(rides(), options)
    assert (len(at), at[0], at[-1]) == (round(25 * seconds), first, min(first + more, 100))
    assert at == sorted(at) and all(step == int(step) for step in at)


def test_the_default_pacing_lingers_on_the_early_steps(rides):
    at = playheads_of(rides(), Options())
    assert set(range(30)) <= set(at) and at[100] < 20


def test_a_frame_is_the_still_of_its_step(rides, write, frames):
    still = write("a.png", rides(view=View(playhead=6)), "landscape", "column", 70)
    np.testing.assert_array_equal(frames[3], pixels(still)[0])
    assert (frames[3] != frames[2]).any()


def test_a_backdrop_moves_too_on_a_transparent_ground(write, tmp_path):
    runs = (Run(Training(rate=0.5, steps=8)),)
    study = study_of(Experiment(Fit(Pattern(), "logistic", "log-loss"), runs))
    write("f.png", Scene(study, View()), "fit", animate=True, ground="transparent", **SMALL)
    still = pixels(write("a.png", Scene(study, View()), "fit", "column", 70, "transparent"))
    last = pixels(tmp_path / "f-5.png")
    assert last[0, 0, 0, 3] == 0
    np.testing.assert_array_equal(last[..., :3] * last[..., 3:], still[..., :3] * still[..., 3:])


def test_a_gif_has_true_colours_and_does_not_flicker(rides, write, frames):
    gif = pixels(write("a.gif", rides(), "landscape", **SMALL))
    assert np.abs(gif - frames).mean() < 1
    for colour in ("ffffffff", "009e73ff"):
        exact = (frames == list(bytes.fromhex(colour))).all(axis=-1)
        assert exact.any() and (gif[exact] == frames[exact]).all()
    unmoved = (frames[1:] == frames[:-1]).all(axis=-1)
    assert (gif[1:][unmoved] == gif[:-1][unmoved]).all()


@pytest.mark.parametrize("steps", [0, 3])
def test_a_gif_loops_after_its_length_and_a_rest(rides, write, steps):
    with Image.open(write("a.gif", rides(steps=steps), "loss", dpi=40, seconds=2)) as gif:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
        assert (len(delays), sum(delays), gif.info["loop"]) == (steps + 1, 3000, 0)


@needs_ffmpeg
def test_a_video_plays_back_the_frames(rides, write, frames):
    video = write("a.mp4", rides(), "landscape", **SMALL)
    command = ["ffmpeg", "-i", video, "-f", "rawvideo", "-pix_fmt", "rgba", "-"]
    raw = subprocess.run(command, capture_output=True, check=True).stdout
    played = np.frombuffer(raw, np.uint8).reshape(5, 224, 244, 4)  # 245 is odd
    errors = np.abs(played[:, None] - frames[:, :, :244]).mean(axis=(2, 3, 4))
    assert errors.argmin(axis=1).tolist() == [0, 1, 2, 3, 4] and errors.diagonal().max() < 3


@needs_ffmpeg
def test_a_failure_of_ffmpeg_is_told_and_keeps_the_old_file(rides, write, tmp_path, monkeypatch):
    monkeypatch.setattr("gdstudio.export.video._OUTPUT", "-f no-such-format")
    (tmp_path / "a.mp4").write_text("old")
    with pytest.raises(InputError, match=r"ffmpeg could not.*no-such-format"):
        write("a.mp4", rides(), "loss", **SMALL)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.gif", "animate"),
        pytest.param("a.mp4", "animate", marks=needs_ffmpeg),
        ("a.png", "animate"),
        ("a.png", "bookmarks"),
    ],
)
def test_cancelling_half_way_leaves_nothing(rides, tmp_path, name, how):
    (tmp_path / name).write_text("old")
    scene = rides(bookmarks=(Bookmark(1), Bookmark(2)))
    work = export(tmp_path / name, scene, Options("loss", **SMALL, **{how: True}))
    assert next(share for share in work if share and share >= 0.5) < 1
    work.close()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_frames_that_cannot_all_be_moved_into_place_are_taken_back(
    rides, write, tmp_path, monkeypatch
):
    def rename(source, target, move=Path.rename):
        if target.name == "f-3.png":
            raise OSError("the disk is full")
        return move(source, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(InputError, match="the disk is full"):
        write("f.png", rides(), "loss", animate=True, **SMALL)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("late", [False, True])
def test_frames_are_never_mixed_with_others(rides, tmp_path, late):
    work = export(tmp_path / "f.png", rides(), Options("loss", animate=True, **SMALL))
    if late:
        next(share for share in work if share)
    (tmp_path / "f-077.png").write_text("old")
    with pytest.raises(InputError, match=r"f-077\.png"):
        complete(work)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_drawing_more_frames_takes_no_more_memory(rides):
    film = Film(rides(), Options("landscape", "column", 40))
    complete(film.prepare())
    tracemalloc.start()
    try:
        for playhead in range(12):
            film.frame(playhead)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 3 * film.frame(0).nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--export a.mp4", "needs the program ffmpeg"),
        ("--export a.gif --seconds 31", "at most 30 seconds"),
        ("--export a.gif --dpi 300", "at most 193"),
        ("--export a.gif --ground transparent", "PNG frames"),
        ("--export a.gif --bookmarks", "not as an animation"),
        ("--export a.gif --from 9 --to 3", "end before it starts"),
        ("--export a.gif --pacing fast", "early, even"),
        ("--export a.pdf --animate", "not as .pdf"),
        ("--export a.py --script julia", "numpy, torch"),
        ("--bookmarks", "--export"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_data_is_read(
    tmp_path, monkeypatch, capsys, options, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["run", "--data", "missing.csv", *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_command_line_writes_frames_and_a_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = "--figure loss --animate --seconds 0.4 --to 1 --dpi 40 --script torch"
    assert main(f"run --surface x^2 --lr 0.1 --export f.png --export a.py {options}".split()) == 0
    assert sorted(p.name for p in tmp_path.glob("*.png")) == [f"f-{n:02}.png" for n in range(1, 11)]
    assert "import torch" in (tmp_path / "a.py").read_text("utf-8")
