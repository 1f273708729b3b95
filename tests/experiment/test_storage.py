import errno
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gdstudio.data.dataset import Dataset, Values
from gdstudio.errors import InputError
from gdstudio.experiment import storage
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import LESSONS, lesson
from gdstudio.experiment.view import View
from gdstudio.problems.problem import Fit
from gdstudio.work import complete

SAMPLE = Path(__file__).with_name("version-1.gdstudio")


def test_the_sample_of_version_1_opens_whole_and_gives_its_numbers():
    experiment, view = storage.load(SAMPLE)
    assert json.loads(b"".join(storage.encode(experiment, view))) == json.loads(SAMPLE.read_bytes())
    # What it leaves out must go on meaning the same: plain descent on the raw mean squared error.
    plain = study_of(experiment).results[0].trajectory
    assert plain.params[-1] == pytest.approx([3.041151762117785, 4.972114197865398], rel=1e-10)


@given(st.lists(st.tuples(*[st.floats(-1e99, 1e99)] * 2), min_size=1, max_size=5), st.text())
def test_any_numbers_and_words_come_back_exactly(rows, words):
    data = Dataset(words + '"rows": []', (words,), "y", Values(rows))
    experiment = Experiment(Fit(data, holdout=data), title=words)
    view = View(playhead=np.float64(0.1), selected=np.intp(0), ranges={"rows": ((0, 1), (2, 3))})
    assert storage.decode(b"".join(storage.encode(experiment, view)), "file") == (experiment, view)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_still_opens(encoding):
    text = SAMPLE.read_text("utf-8").replace("\n", "\r\n")
    assert storage.decode(text.encode(encoding), "file") == storage.load(SAMPLE)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda text: text.replace('"version": 1', '"version": 2, "new": 0'),
            "format version is 2",
        ),
        (lambda text: text[:300], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: text.replace("1,", "1;", 1), "line 2"),
        (lambda text: "[" * 100_000, "mine.gdstudio"),
        (lambda text: text.replace('"rate": 0.01', '"rate": -0.01'), "learning rate"),
        (lambda text: text.replace('"steps"', '"stpes"'), "stpes"),
        (lambda text: text.replace("[5.0,21.0]", "[5.0]"), "same number"),
        (lambda text: text.replace("[5.0,21.0]", "[5.0,null]"), r"only numbers.*data\.rows"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_with_the_reason(change, words, tmp_path):
    (path := tmp_path / "mine.gdstudio").write_text(
        text := change(SAMPLE.read_text("utf-8")), "utf-8"
    )
    with pytest.raises(InputError, match=words):
        storage.load(path)
    assert path.read_text("utf-8") == text


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


JUNK = st.sampled_from([None, [], {}, [[]], "", "x", "net:999,999", -1, 0, 1e308, 10**30, True])


@settings(max_examples=300)
@given(
    st.sampled_from([SAMPLE, *LESSONS.values()]), st.integers(0, 10**6), JUNK | st.text(max_size=9)
)
def test_any_changed_value_gives_an_experiment_or_a_refusal(path, where, junk):
    content = json.loads(path.read_bytes())
    spots = [(node, key) for node, key in places(content) if isinstance(node, dict) or key < 2]
    node, key = spots[where % len(spots)]
    node[key] = junk
    with suppress(InputError):
        experiment, _ = storage.decode(json.dumps(content).encode(), "file")
        assert experiment.checked().names


def test_a_full_disk_leaves_the_saved_file_as_it_was(tmp_path, monkeypatch):
    def fill(*_):
        yield b"{"
        raise OSError(errno.ENOSPC, "No space left on device")

    complete(storage.save(path := tmp_path / "mine.gdstudio", *lesson("race")))
    monkeypatch.setattr(storage, "encode", fill)
    with pytest.raises(InputError, match="No space left"):
        complete(storage.save(path, *lesson("saddle")))
    assert (storage.load(path), list(tmp_path.iterdir())) == (lesson("race"), [path])


def test_a_process_killed_while_saving_leaves_the_saved_file_as_it_was(tmp_path):
    experiment, view = lesson("four-rates")
    data = replace(experiment.problem.data, rows=Values(np.ones((9000, 2))))
    complete(
        storage.save(
            path := tmp_path / "mine.gdstudio", replace(experiment, problem=Fit(data)), view
        )
    )
    before = path.read_bytes()
    code = (
        "import os, sys, pathlib; from gdstudio.experiment.storage import *; path = "
        "pathlib.Path(sys.argv[1]); work = save(path, *load(path)); next(work); next(work); "
        "os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert path.read_bytes() == before


def test_a_large_table_comes_back_exactly_and_a_fault_in_it_is_placed():
    data = Dataset("large", ("x",), "y", Values(np.random.default_rng(0).normal(size=(20_000, 2))))
    experiment = Experiment(Fit(data, holdout=replace(data, rows=Values(-data.rows.array))))
    content = b"".join(storage.encode(experiment, View()))
    assert storage.decode(content, "file")[0] == experiment
    lines = content.split(b"\n")
    lines[15_000] = b"[1.0,,2.0],"
    with pytest.raises(InputError, match="line 15001"):
        storage.decode(b"\n".join(lines), "file")
