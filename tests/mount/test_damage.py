"""Damage gives EIO for the reads that touch it, and a log line: never zeros, and never a short file."""

import errno
import mmap
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from common import BLOCK, BULK, SMALL, contents, fails_with, opened

from support import FIXTURES, checksums, damaged, manifest, mount, pages, read_metrics, refused, run, wait_until

COUNTER = "Events/counter.u32"
PAGE = pages(BULK, "counter")[40]
START, END = 4 * PAGE.first, 4 * (PAGE.first + PAGE.elements)


@pytest.fixture
def source(tmp_path):
    return damaged(BULK, PAGE, tmp_path / "hurt.root")


@pytest.mark.parametrize("options", ["", "direct_io", "cluster_cache=off"])
def test_only_the_damaged_column_fails(source, options):
    with mount(source, options=options) as mnt:
        assert run("cat", mnt / COUNTER, text=False, check=False).returncode == 1
        assert (mnt / COUNTER).stat().st_size == len(contents(BULK)[COUNTER])
        assert (mnt / "Events/hits.u32").read_bytes() == contents(BULK)["Events/hits.u32"]
        assert read_metrics(mnt.path)["nChecksumFailure"] >= 1


@pytest.mark.parametrize("options", ["", "direct_io"])
def test_every_block_clear_of_the_page_reads(source, options):
    data = contents(BULK)[COUNTER]
    with mount(source, options=options) as mnt, opened(mnt / COUNTER) as fd:
        for offset in range(0, len(data), BLOCK):
            if offset + BLOCK > START and offset < END:
                with fails_with(errno.EIO):
                    os.pread(fd, BLOCK, offset)
            else:
                assert os.pread(fd, BLOCK, offset) == data[offset : offset + BLOCK], offset


COPY_MAPPED = """
import mmap, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with open(sys.argv[1], "rb") as file:
    view = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
sys.stdout.buffer.write(view[int(sys.argv[2]) : int(sys.argv[3])])
"""


def test_a_map_gets_sigbus_on_the_page_alone(source):
    data = contents(BULK)[COUNTER]
    before, after = START // BLOCK * BLOCK, -(-END // BLOCK) * BLOCK
    with mount(source) as mnt:

        def copy(start, end):
            return run(sys.executable, "-c", COPY_MAPPED, mnt / COUNTER, start, end, text=False, check=False)

        assert copy(0, before).stdout == data[:before]
        assert copy(START, START + 4).returncode == -signal.SIGBUS
        assert copy(after, len(data)).stdout == data[after:]


def test_the_log_names_file_column_and_page_without_flooding(source, tmp_path, foreground):
    log = tmp_path / "log"
    options = "direct_io" if foreground else f"direct_io,log={log}"
    with mount(source, options=options, foreground=foreground) as mnt, opened(mnt / COUNTER) as fd:
        for _ in range(1000):
            with fails_with(errno.EIO):
                os.pread(fd, 4, START)
        lines = (mnt.stderr if foreground else log.read_text()).splitlines()
        assert read_metrics(mnt.path)["nChecksumFailure"] < 100, "each retry fetched the page again"
    assert 1 <= len(lines) < 100
    for pattern in r"hurt\.root", r"counter|column 0", r"page \d+", "checksum":
        assert re.search(pattern, lines[0]), lines[0]


def test_damage_that_is_only_prefetched_stays_silent(source):
    with mount(source, options="direct_io", foreground=True) as mnt, opened(mnt / COUNTER) as fd:
        for offset in range(0, START, 1 << 16):
            assert os.read(fd, min(1 << 16, START - offset))
        assert mnt.stderr == ""


@pytest.fixture
def in_memory():
    """A folder whose files are never written back, so that a dirty page stays dirty."""
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("/dev/shm is missing or closed to this user")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        yield Path(name)


def test_a_passing_fault_heals(in_memory):
    """Like a disk that errs once: a second write to a dirty mapped page changes none of a file's times."""
    source = shutil.copyfile(BULK, in_memory / "flaky.root")
    with open(source, "r+b") as file:
        disk = mmap.mmap(file.fileno(), 0)
    disk[PAGE.offset] ^= 1
    with disk, mount(source) as mnt, opened(mnt / COUNTER) as fd:
        with fails_with(errno.EIO):
            os.pread(fd, 4, START)
        disk[PAGE.offset] ^= 1

        def heals():
            try:
                return os.pread(fd, 4, START) == contents(BULK)[COUNTER][START : START + 4]
            except OSError:
                return False

        wait_until(heals, "the page to be read again", 20)


@pytest.mark.parametrize("page", pages(SMALL), ids=lambda page: f"{page.field}-{page.cluster}")
def test_uncompressed_pages_are_checked_too(page, tmp_path):
    hurt = {"energy": "energy.f32", "charge": "charge.i32", "hits": "hits.offsets", "hits._0": "hits.i16"}[page.field]
    with mount(damaged(SMALL, page, tmp_path / "hurt.root")) as mnt:
        for name, data in contents(SMALL).items():
            if name == f"Events/{hurt}":
                with fails_with(errno.EIO):
                    (mnt / name).read_bytes()
            else:
                assert (mnt / name).read_bytes() == data


def test_a_damaged_header_is_refused(tmp_path):
    (tmp_path / "hurt.root").write_bytes(SMALL.read_bytes().replace(b"energy", b"Energy"))
    assert re.search(r"hurt\.root.*checksum", refused(tmp_path / "hurt.root"))


def test_an_unreadable_ntuple_beside_readable_ones(tmp_path):
    codecs = FIXTURES / "codecs.root"  # the header of "none" is uncompressed
    (tmp_path / "hurt.root").write_bytes(codecs.read_bytes().replace(b"\4\0\0\0none\0\0\0\0", b"\4\0\0\0nine\0\0\0\0"))
    with mount(tmp_path / "hurt.root") as mnt:
        assert "hurt.root: none" in mnt.stderr and "none" in os.listdir(mnt)
        with fails_with(errno.EIO):
            os.listdir(mnt / "none")
        with fails_with(errno.EIO):
            (mnt / "none/n.i32").stat()
        assert checksums(mnt / "zstd") == {k[5:]: v for k, v in manifest(codecs).items() if k.startswith("zstd/")}
