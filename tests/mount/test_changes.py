"""A source that changes gives all old bytes, all new bytes or ESTALE, never a mixture."""

import errno
import os
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import BULK, OTHER, SMALL, contents, fails_with, opened, read_all

from support import mount, run, wait_until

ENERGY, CHARGE = "Events/energy.f32", "Events/charge.i32"


def rename_over(path):
    os.replace(shutil.copy(OTHER, path.with_name(".incoming")), path)


def rewrite(path):
    """Every page moves to where a page of the new version lies, with a valid checksum."""
    with open(path, "r+b") as file:
        file.write(OTHER.read_bytes())


def truncate(path):
    os.truncate(path, 800)


def recreate(path):
    path.unlink()
    shutil.copy(OTHER, path)


def old_copy(source, path):
    """A copy whose time differs from that of any later write, however coarse the clock."""
    shutil.copy(source, path)
    os.utime(path, (1e9, 1e9))
    return path


@pytest.fixture
def source(tmp_path):
    assert SMALL.stat().st_size == OTHER.stat().st_size
    return old_copy(SMALL, tmp_path / "a.root")


def assert_old_or_stale(read, old):
    try:
        assert read() == old
    except OSError as error:
        assert error.errno == errno.ESTALE, error


@pytest.mark.parametrize("change", [rename_over, os.unlink, recreate])
def test_a_mounted_file_outlives_its_name(change, source, foreground):
    with mount(source, foreground=foreground) as mnt:
        assert (mnt / ENERGY).read_bytes() == contents(SMALL)[ENERGY]
        change(source)
        assert read_all(mnt.path) == contents(SMALL)


@pytest.mark.parametrize("options", ["", "direct_io"])
@pytest.mark.parametrize("change", [rewrite, truncate])
def test_a_file_changed_in_place_gives_nothing_new(change, options, source):
    with mount(source, options=options) as mnt:
        (mnt / ENERGY).read_bytes()
        change(source)
        for name, data in contents(SMALL).items():
            assert_old_or_stale((mnt / name).read_bytes, data)


MAP_CHANGE_COPY = """
import mmap, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with open(sys.argv[1], "rb") as file:
    view = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
subprocess.run(sys.argv[2:], check=True)
sys.stdout.buffer.write(view[:])
"""


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize("change, survives", [("cp --remove-destination", True), ("cp", False), ("cp -p", False)])
def test_a_map_gives_the_old_bytes_or_sigbus(change, survives, in_folder, source, tmp_path):
    other = old_copy(OTHER, tmp_path / "other")
    other.chmod(source.stat().st_mode | 0o200)
    source.chmod(other.stat().st_mode)
    with mount(tmp_path if in_folder else source) as mnt:
        column = mnt / ("a.root" if in_folder else "") / ENERGY
        done = run(
            sys.executable, "-c", MAP_CHANGE_COPY, column, *change.split(), other, source, text=False, check=False
        )
    assert (done.returncode, done.stdout) == ((0, contents(SMALL)[ENERGY]) if survives else (-signal.SIGBUS, b""))


def test_remounting_shows_the_new_version(source):
    with mount(source) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        rewrite(source)
    with mount(source) as mnt:
        assert read_all(mnt.path) == contents(OTHER)


def test_changing_permissions_or_links_changes_no_version(source):
    with mount(source) as mnt:
        source.chmod(0o400)
        os.link(source, source.with_name("second-name.root"))
        source.rename(source.with_name("moved.root"))
        assert read_all(mnt.path) == contents(SMALL)


@pytest.mark.parametrize("change", [rename_over, os.unlink, rewrite, truncate])
def test_a_chain_stays_on_the_version_it_opened(change, source):
    with mount(SMALL, source) as mnt:
        change(source)
        if change in (rename_over, os.unlink):
            assert (mnt / CHARGE).read_bytes() == contents(SMALL)[CHARGE] * 2
        assert_old_or_stale((mnt / CHARGE).read_bytes, contents(SMALL)[CHARGE] * 2)


@pytest.mark.parametrize("change", [rename_over, recreate, rewrite])
def test_a_folder_moves_on_and_open_files_do_not(change, source):
    with mount(source.parent) as mnt, opened(mnt / "a.root" / CHARGE) as cold, opened(mnt / "a.root" / ENERGY) as warm:
        os.read(warm, 4)
        change(source)

        def shows_new():
            try:
                data = (mnt / "a.root" / ENERGY).read_bytes()
            except OSError as error:
                assert error.errno == errno.ESTALE, error
                return False
            assert data in (contents(SMALL)[ENERGY], contents(OTHER)[ENERGY])
            return data == contents(OTHER)[ENERGY]

        wait_until(shows_new, "the new version", 10)
        assert read_all(mnt / "a.root") == contents(OTHER)
        assert_old_or_stale(lambda: os.pread(cold, 1000, 0), contents(SMALL)[CHARGE])
        assert_old_or_stale(lambda: os.pread(warm, 1000, 0), contents(SMALL)[ENERGY])


@pytest.mark.parametrize("replaced", [False, True])
def test_a_subfolder_that_goes_is_stale_for_those_inside(replaced, tmp_path):
    (tmp_path / "sub").mkdir()
    shutil.copy(SMALL, tmp_path / "sub/a.root")
    with mount(tmp_path) as mnt, opened(mnt / "sub") as inside, opened(mnt / "sub/a.root" / ENERGY) as held:
        (tmp_path / "sub").rename(tmp_path / ".gone")
        if replaced:
            (tmp_path / "sub").mkdir()
            shutil.copy(OTHER, tmp_path / "sub/b.root")
        with fails_with(errno.ESTALE):
            os.stat("b.root", dir_fd=inside)
        assert ("sub" in os.listdir(mnt)) == replaced
        assert os.read(held, 1000) == contents(SMALL)[ENERGY]
        assert not replaced or read_all(mnt / "sub/b.root") == contents(OTHER)


def test_truncation_under_load(tmp_path, foreground):
    source, files, stop = old_copy(BULK, tmp_path / "bulk.root"), contents(BULK), threading.Event()
    with mount(source, options="direct_io,pool_size=1M", foreground=foreground) as mnt, ThreadPoolExecutor(5) as pool:

        def read(name):
            while not stop.is_set():
                assert_old_or_stale((mnt / name).read_bytes, files[name])

        readers = pool.map(read, files)
        try:
            time.sleep(0.2)
            os.truncate(source, 50_000)
            time.sleep(0.3)
        finally:
            stop.set()
        list(readers)
