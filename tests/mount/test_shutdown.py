"""Unmounting, signals, and a daemon that is killed."""

import contextlib
import errno
import mmap
import os
import signal
import subprocess

import pytest
from common import BULK, SMALL, contents, fails_with, opened, read_all, sanitized

from support import is_mounted, mount, preloading, program, run, unmount, wait_until

RAMP = "Events/ramp.i64"


def test_unmounting_ends_the_daemon(foreground):
    with mount(SMALL, foreground=foreground) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        run("fusermount3", "-u", mnt)
        assert mnt.wait() == 0


def test_an_unmount_that_overtakes_a_request_is_no_failure():
    with mount(SMALL, env=preloading("mount", "aborted_read"), foreground=True) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        run("fusermount3", "-u", mnt)
        assert mnt.wait() == 0
        assert os.strerror(errno.ECONNABORTED) in mnt.stderr  # libfuse's remark


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_unmounts(number, foreground):
    with mount(SMALL, foreground=foreground) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        mnt.signal(number)
        assert mnt.wait() == 0
        assert not is_mounted(mnt.path)


def test_a_signal_as_soon_as_the_mount_appears_leaves_none(foreground):
    for _ in range(10):
        with mount(SMALL, foreground=foreground) as mnt:
            mnt.signal(signal.SIGTERM)
            if sanitized() and not mnt.has_exited(10) and is_mounted(mnt.path):
                mnt.signal(signal.SIGTERM)  # ThreadSanitizer holds a signal back from a thread that waits in read()
            assert mnt.wait() == 0
            assert not is_mounted(mnt.path)


@pytest.mark.parametrize("how", ["signal", "lazy-unmount"])
def test_a_map_is_served_until_it_is_closed(how, foreground):
    data = contents(BULK)[RAMP]
    with mount(BULK, foreground=foreground) as mnt:
        with opened(mnt / RAMP) as fd:
            view = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
        with view:
            mnt.signal(signal.SIGTERM) if how == "signal" else unmount(mnt.path)
            wait_until(lambda: not is_mounted(mnt.path), "the lazy unmount")
            assert not mnt.has_exited(0.2)
            assert view[:] == data
        assert mnt.wait() == 0


def test_a_second_signal_stops_at_once(foreground):
    with mount(BULK, foreground=foreground) as mnt:
        fd = os.open(mnt / RAMP, os.O_RDONLY)
        os.read(fd, 1 << 20)
        mnt.signal(signal.SIGTERM)
        wait_until(lambda: not is_mounted(mnt.path), "the lazy unmount")
        mnt.signal(signal.SIGTERM)
        assert mnt.wait() == 0
        with fails_with(errno.ENOTCONN, errno.ECONNABORTED):
            os.pread(fd, 8, 10_000_000)
        with contextlib.suppress(OSError):  # closing asks the daemon too
            os.close(fd)


def test_a_daemon_that_ends_late_leaves_its_successor_mounted(tmp_path):
    with mount(SMALL, point=tmp_path) as old:
        with opened(old / "Events/energy.f32"):
            unmount(old.path)
            with mount(SMALL, point=tmp_path) as new:
                old.signal(signal.SIGTERM)
                old.has_exited(0.3)
                old.signal(signal.SIGINT)  # two of one kind count once if the first is still pending
                assert old.wait() == 0
                assert read_all(new.path) == contents(SMALL)


def start_readers(path):
    """Each reads the file over and over until that fails."""
    command = ["sh", "-c", 'while cat "$1"; do :; done', "sh", path]
    return [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(4)]


def test_signals_under_load(foreground):
    with mount(BULK, options="direct_io,pool_size=1M", foreground=foreground) as mnt:
        readers = start_readers(mnt / RAMP)
        mnt.has_exited(0.2)
        mnt.signal(signal.SIGTERM)
        mnt.signal(signal.SIGINT)
        assert mnt.wait() == 0
        for reader in readers:
            reader.wait(60)


def test_a_killed_daemon_frees_its_readers_and_the_next_says_what_to_do(tmp_path):
    with mount(BULK, options="direct_io", point=tmp_path) as mnt:
        mnt.expected_status = -signal.SIGKILL
        readers = start_readers(mnt / RAMP)
        mnt.has_exited(0.2)
        mnt.signal(signal.SIGKILL)
        mnt.wait()
        for reader in readers:
            reader.wait(60)
        done = run(program("rntuplefs"), SMALL, tmp_path, check=False)
        assert done.returncode == 1 and "fusermount3 -u" in done.stderr and str(tmp_path) in done.stderr
    with mount(SMALL, point=tmp_path) as mnt:
        assert read_all(mnt.path) == contents(SMALL)


def test_auto_unmount_s_helper_holds_up_neither_the_caller_nor_the_end():
    """Whether the helper unmounts after SIGKILL is a race of its own with the kernel, so that is not asserted."""
    with mount(SMALL, options="auto_unmount", launcher=["sh", "-c", 'output=$("$@" 2>&1)', "sh"]) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        mnt.signal(signal.SIGTERM)
        assert mnt.wait() == 0
        assert not is_mounted(mnt.path)
