import errno
import os

import pytest

from gdstudio.errors import InputError
from gdstudio.files import RESOURCES, read_bytes, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "plot.svg"
    path.write_text("old")
    return path


def write(path, failure=None):
    with replacing(path) as draft:
        draft.write_text("new")
        if failure:
            raise failure


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_is_replaced_only_once_the_draft_is_complete(old):
    with replacing(old) as draft:
        draft.write_text("new")
        assert old.read_text() == "old"
    assert contents(old.parent) == {"plot.svg": "new"}


def test_two_writers_at_once_both_succeed_and_the_last_to_finish_wins(old):
    with replacing(old) as draft:
        draft.write_text("slow")
        write(old)
        assert old.read_text() == "new"
    assert contents(old.parent) == {"plot.svg": "slow"}


@pytest.mark.parametrize(
    ("failure", "seen", "words"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError, "plot.svg: No space left"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_no_draft(old, failure, seen, words):
    with pytest.raises(seen, match=words):
        write(old, failure)
    assert contents(old.parent) == {"plot.svg": "old"}


@pytest.mark.parametrize(
    ("name", "words"),
    [("no/such.png", "does not exist"), (".", "is a folder"), ("n" * 300, "Cannot write")],
)
def test_a_hopeless_destination_is_refused(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        write(tmp_path / name)
    assert not contents(tmp_path)


@posix_only
def test_a_link_and_the_permissions_behind_it_survive(old):
    old.chmod(0o640)
    link = old.with_name("link.svg")
    link.symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv"):
        read_bytes(tmp_path / "nowhere.csv")


def test_the_resources_are_found():
    assert RESOURCES.is_dir()
