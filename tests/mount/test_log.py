"""Where messages go once the mount is up, and how many."""

import errno
import os
import re
import socket
import syslog
import time

import pytest
from common import SMALL, fails_with, needs_root

from support import damaged, mount, pages, program, require_fuse, require_program, run

ENERGY = "Events/energy.f32"


@pytest.fixture
def system_log(tmp_path):
    """A socket, and a launcher that makes it the /dev/log of a mount namespace of the daemon's own."""
    unshare = [require_program("unshare"), "--mount"]
    if run(*unshare, "true", check=False).returncode:
        pytest.skip("cannot make namespaces")
    setup = """mount -t tmpfs tmpfs /dev && mknod /dev/null c 1 3 && mknod /dev/fuse c 10 229 &&
        ln -s "$0" /dev/log && exec "$@" """
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path / "socket"))
        yield listener, [*unshare, "--pid", "--kill-child", "--mount-proc", "sh", "-c", setup, tmp_path / "socket"]


def heard(listener):
    lines = []
    while True:
        try:
            lines.append(listener.recv(4096, socket.MSG_DONTWAIT).decode())
        except BlockingIOError:
            return lines


@needs_root
@pytest.mark.parametrize("destination", ["syslog", "file", "stderr"])
def test_a_message_goes_to_one_place(destination, system_log, tmp_path):
    require_fuse()
    listener, private = system_log
    damaged(SMALL, pages(SMALL, "energy")[0], tmp_path / "100%s\nhurt.root")
    (tmp_path / "mnt").mkdir()
    (tmp_path / "file").touch()
    flags = {"syslog": "", "file": "-o log=file", "stderr": "-f &"}[destination]
    script = f""" "$0" *hurt.root mnt {flags}
        until [ -e mnt/Events ]; do sleep 0.01; done
        ! cat mnt/{ENERGY} 2>/dev/null"""
    done = run(*private, "sh", "-ec", script, program("rntuplefs"), cwd=tmp_path)
    places = {
        "syslog": heard(listener),
        "file": (tmp_path / "file").read_text().splitlines(),
        "stderr": done.stderr.splitlines(),
    }
    assert [place for place, lines in places.items() if lines] == [destination]
    head = {
        "syslog": rf"<{syslog.LOG_DAEMON | syslog.LOG_WARNING}>.* rntuplefs\[\d+\]",
        "file": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ rntuplefs",
        "stderr": "rntuplefs",
    }[destination]
    assert re.fullmatch(rf"{head}: 100%s.+hurt\.root: .*energy.*page \d.*checksum.*", places[destination][0])


def test_a_flood_of_different_messages_is_cut_short(tmp_path):
    """100 lines pass in each 5 s, however many of those the reads take."""
    for i in range(1000):
        (tmp_path / f"{i}.root").write_bytes(b"junk")
    with mount(tmp_path, foreground=True) as mnt:
        start = time.time()
        for i in range(1000):
            with fails_with(errno.EIO):
                os.listdir(mnt / f"{i}.root")
        n_periods = int(time.time()) // 5 - int(start) // 5 + 1
        lines = mnt.stderr.splitlines()
    n_notices = lines.count("rntuplefs: too many messages; dropping some")
    assert "/0.root" in lines[0]
    assert len(lines) - n_notices <= 100 * (n_periods + 1)
    assert n_notices or len(lines) == 1000


def test_the_log_is_appended_to_and_takes_libfuse_s_messages(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with mount(SMALL, options=f"debug,log={tmp_path}/log", foreground=True) as mnt:
        (mnt / ENERGY).read_bytes()
        assert "opcode: READ" not in mnt.stderr
    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier\n") and "opcode: READ" in text
