"""Nothing is lost when rntuple is killed, or the disk fills, at any of its writes."""

import fcntl
import os
import shutil

import pytest
from writing import contents, interrupted, noise

from support import checksums, manifest
from tool import IO, KINDS, failure, rntuple

each_mishap = pytest.mark.parametrize("how", ["kill", "full"])


@pytest.fixture
def folder(tmp_path):
    return noise(tmp_path / "More", 4 << 20)


def added(folder):
    return {"More/x.u8": checksums(folder)["x.u8"]}


@each_mishap
def test_append(how, tmp_path, folder):
    out, before = tmp_path / "out.root", manifest(KINDS)
    for _ in interrupted(how, KINDS, out, "pack", "--append", folder, out):
        assert contents(out) in (before, before | added(folder))
        rntuple("pack", "--append", "--force", folder, out)
        assert contents(out) == before | added(folder)


def test_a_full_disk_gets_its_space_back(tmp_path, folder):
    out = tmp_path / "out.root"
    unchanged = [
        out.read_bytes() == KINDS.read_bytes() for _ in interrupted("full", KINDS, out, "pack", "--append", folder, out)
    ]
    assert all(unchanged[:-4])  # but for the header and the directory, each with its sync


@each_mishap
@pytest.mark.parametrize("named", [{}, {"INTERRUPT_NAMED": "1"}], ids=["nameless", "named"])
@pytest.mark.parametrize("original", [None, KINDS], ids=["new", "replacing"])
def test_output_is_complete_or_absent(how, named, original, tmp_path, folder):
    out = tmp_path / "out.root"
    for _ in interrupted(how, original, out, "pack", *["--force"] * bool(original), folder, out, **named):
        if original:
            assert out.read_bytes() == original.read_bytes() or contents(out) == added(folder)
        else:
            assert not out.exists() or contents(out) == added(folder)
        assert set(os.listdir(tmp_path)) <= {"More", "out.root"} or (named and how == "kill")
    assert contents(out) == added(folder)


def test_two_appends_do_not_mix(tmp_path, folder):
    out = shutil.copyfile(KINDS, tmp_path / "out.root")
    with open(out) as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another process" in failure(IO, "pack", "--append", folder, out)
