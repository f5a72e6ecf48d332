"""rntuple export."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import time

import pytest

from support import FIXTURES, checksums, damaged, manifest, pages, program, require_program, run, wait_until
from tool import BULK, DAMAGED, EXISTS, IO, NOT_FOUND, SMALL, every_source, failure, ntuples, rntuple


@every_source
def test_files_have_roots_checksums(source, tmp_path):
    out = tmp_path / "out"
    rntuple("export", source, out)
    assert checksums(out) == manifest(source)
    assert os.listdir(tmp_path) == ["out"]
    for ntuple in ntuples(source):
        assert json.loads((out / ntuple["path"] / ".schema.json").read_text())["entries"] == ntuple["entries"]
    for path in out.rglob("*"):
        assert path.name not in (".npy", ".metrics") and path.suffix != ".arrow"
        assert path.is_dir() or not path.stat().st_mode & 0o333


def test_attribute_sets_come_along(tmp_path):
    rntuple("export", FIXTURES / "attributes.root", tmp_path)
    sets = checksums(tmp_path / "Events/.attributes")
    assert {f"Events/.attributes/{path}": sets[path] for path in sets} == manifest(FIXTURES / "attributes.attributes.x")


def test_hard_links_are_kept(tmp_path):
    rntuple("export", FIXTURES / "projected.root", tmp_path)
    assert (tmp_path / "Events/jet_pt.f32").samefile(tmp_path / "Events/jets/pt.f32")


def test_a_chain_is_exported(tmp_path):
    rntuple("export", *(FIXTURES / f"chain/{name}.root" for name in "abc"), f"{tmp_path}/out/")
    assert checksums(tmp_path / "out") == manifest(FIXTURES / "chain/abc.root")


def test_an_empty_directory_stays_itself(tmp_path):
    before = tmp_path.stat()
    rntuple("export", SMALL, ".", cwd=tmp_path)
    assert (tmp_path.stat().st_ino, tmp_path.stat().st_mode) == (before.st_ino, before.st_mode)
    assert os.listdir(tmp_path) == ["Events"] and checksums(tmp_path) == manifest(SMALL)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    for target in tmp_path, tmp_path / "mine", tmp_path / "link":
        assert str(target) in failure(EXISTS, "export", SMALL, target)
    assert "cannot create" in failure(NOT_FOUND, "export", SMALL, tmp_path / "no/such")
    assert sorted(os.listdir(tmp_path)) == ["link", "mine"] and (tmp_path / "mine").read_text() == "mine"


@pytest.mark.parametrize("mode, umask, expected", [(0o600, 0, 0o400), (0o640, 0, 0o440), (0o644, 0o027, 0o440)])
def test_nobody_gains_access(tmp_path, mode, umask, expected):
    source = tmp_path / "a.root"
    shutil.copy(SMALL, source)
    source.chmod(mode)
    rntuple("export", source, tmp_path / "out", umask=umask)
    for path in tmp_path / "out", *(tmp_path / "out").rglob("*"):
        assert not path.stat().st_mode & 0o066 & ~expected


@pytest.mark.parametrize("name", [".", "out"])
def test_a_failed_run_leaves_nothing(tmp_path, name):
    bad = damaged(SMALL, pages(SMALL)[-1], tmp_path / "bad.root")
    (area := tmp_path / "area").mkdir()
    assert "checksum" in failure(DAMAGED, "export", bad, area / name)
    full = run(
        require_program("prlimit"), "--fsize=100000", program("rntuple"), "export", BULK, area / name, check=False
    )
    assert full.returncode == IO and "too large" in full.stderr
    assert not os.listdir(area)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_that_looks_complete(tmp_path, number):
    with subprocess.Popen([program("rntuple"), "export", *[BULK] * 200, tmp_path / "out"]) as process:
        try:
            wait_until(lambda: list(tmp_path.glob(".*/*/Events/*")), "the first file")
        finally:
            process.send_signal(number)
    assert process.returncode == -number
    assert not (tmp_path / "out").exists() and not list(tmp_path.rglob(".schema.json"))
    assert number == signal.SIGKILL or not os.listdir(tmp_path)


def test_progress_shows_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    with subprocess.Popen([program("rntuple"), "export", *[BULK] * 200, tmp_path / "out"], stderr=theirs) as process:
        try:
            wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".*/*/Events/*")), "the first bytes")
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.6)  # which makes the work long on any machine
            process.send_signal(signal.SIGCONT)
            wait_until(lambda: select.select([ours], [], [], 0)[0], "progress")
        finally:
            process.terminate()
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"%  Events/" in shown
