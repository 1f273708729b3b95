"""A real process is killed in the middle of an export."""

import subprocess
import sys
import time

import pytest
from PIL import Image

COMMAND = "-m gdstudio run --surface x^2 --lr 0.001 --figure loss --dpi 40 --seconds 30 --animate"


def kill_while_writing(target):
    command = [sys.executable, *COMMAND.split(), "--export", target]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not any(
                p.name != "lock" and p.stat().st_size for p in target.parent.glob(".*/*")
            ):
                assert process.poll() is None
                time.sleep(0.01)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("name", "afterwards"),
    [("a.gif", ["a.gif"]), ("a.png", [*(f"a-{n}.png" for n in range(1, 6)), "a.png"])],
)
def test_a_kill_loses_nothing_and_the_next_export_clears_up(
    rides, write, tmp_path, name, afterwards
):
    (old := tmp_path / name).write_text("old")
    kill_while_writing(old)
    hidden, *seen = sorted(path.name for path in tmp_path.iterdir())
    assert hidden.endswith(".part") and seen == [name] and old.read_text() == "old"

    write(name, rides(), "loss", "column", 40, animate=True, seconds=0.2)
    assert sorted(path.name for path in tmp_path.iterdir()) == afterwards
    with Image.open(tmp_path / afterwards[0]) as image:
        assert image.size == (140, 128)
