"""Every way of reading a column file gives the same bytes, and nothing can be changed."""

import errno
import mmap
import os
import platform
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import BULK, SMALL, contents, fails_with, opened

from support import FIXTURES, mount, program, run

COUNTER = "Events/counter.u32"


@pytest.mark.parametrize("name", ["tiny-pages", "kinds", "columnless", "late-fields", "projected", "scalars-split"])
def test_any_offset_and_length_as_the_first_read(name):
    """With direct_io the kernel passes each range on as it is, so the daemon sees it cut through elements."""
    source, dice = FIXTURES / f"{name}.root", random.Random(1)
    with mount(source, options="direct_io") as mnt:
        for path, data in contents(source).items():
            with opened(mnt / path) as fd:
                assert os.pread(fd, 9, max(len(data) - 3, 0)) == data[-3:], path
                for _ in range(30):
                    offset, size = dice.randrange(len(data) + 2), dice.choice([1, 3, 8, 13, 100, 1000])
                    assert os.pread(fd, size, offset) == data[offset : offset + size], (path, offset, size)


@pytest.mark.parametrize("options", ["", "direct_io"])
def test_scattered_reads_from_many_threads(options, foreground):
    files = contents(BULK)
    with mount(BULK, options=options, foreground=foreground) as mnt:

        def read(seed):
            dice = random.Random(seed)
            for path, data in dice.choices(list(files.items()), k=25):
                offset, size = dice.randrange(len(data)), dice.randrange(300_000)
                with opened(mnt / path) as fd:
                    assert os.pread(fd, size, offset) == data[offset : offset + size], (path, offset, size)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(read, range(8)))


def test_backwards():
    data = contents(BULK)["Events/hits.offsets"]
    with mount(BULK) as mnt, opened(mnt / "Events/hits.offsets") as fd:
        blocks = [os.pread(fd, 100_000, offset) for offset in reversed(range(0, len(data), 100_000))]
    assert b"".join(reversed(blocks)) == data


@pytest.mark.parametrize("options", ["", "direct_io"])
def test_the_end_of_a_file(options):
    data = contents(SMALL)["Events/energy.f32"]
    with mount(SMALL, options=options) as mnt, opened(mnt / "Events/energy.f32") as fd:
        assert os.lseek(fd, 0, os.SEEK_END) == os.lseek(fd, 0, os.SEEK_HOLE) == len(data)
        assert os.pread(fd, 100, len(data) - 1) == data[-1:]
        assert [os.pread(fd, 100, offset) for offset in (len(data), len(data) + 1, 1 << 62)] == [b""] * 3


def test_a_shared_map_outlives_its_descriptor_and_a_listing():
    with mount(BULK) as mnt:
        with opened(mnt / COUNTER) as fd:
            view = mmap.mmap(fd, 0, mmap.MAP_SHARED, mmap.PROT_READ)
        with view:
            assert view[5_000_000:5_000_004] == (1_250_000).to_bytes(4, "little")
            assert all(entry.stat() for entry in os.scandir(mnt / "Events"))
            assert view[:] == contents(BULK)[COUNTER]


def version(text):
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", text).groups()))


def test_maps_under_direct_io(foreground):
    libfuse = run(program("rntuplefs"), "--version").stdout.partition("FUSE library")[2]
    data = contents(BULK)[COUNTER]
    with mount(BULK, options="direct_io", foreground=foreground) as mnt, opened(mnt / COUNTER) as fd:
        with mmap.mmap(fd, 0, mmap.MAP_PRIVATE, mmap.PROT_READ) as view:
            assert view[:] == data
        try:
            with mmap.mmap(fd, 0, mmap.MAP_SHARED, mmap.PROT_READ) as view:
                assert view[:] == data
                assert os.pread(fd, 100, 12345) == data[12345:12445]
        except OSError as error:
            assert error.errno == errno.ENODEV
            assert version(libfuse) < (3, 17) or version(platform.release()) < (6, 7)


def test_a_listing_does_not_shrink_a_mapped_view():
    """A listing leaves out the size of an Arrow file, and must not tell the kernel that it is 0."""
    with mount(BULK, options="nocache_readdir") as mnt:
        path = mnt / "Events.arrow"
        with opened(path) as fd, mmap.mmap(fd, 0, mmap.MAP_SHARED, mmap.PROT_READ) as view:
            run("ls", "-la", mnt)
            assert os.fstat(fd).st_size == len(view)
            assert view[:6] == view[-6:] == b"ARROW1"


def test_writing_to_a_private_map_changes_no_file():
    with mount(BULK) as mnt, opened(mnt / COUNTER) as fd, mmap.mmap(fd, 0, mmap.MAP_PRIVATE) as view:
        view[4:8] = b"mine"
        assert view[:12] == b"\0\0\0\0mine\2\0\0\0"
        assert os.pread(fd, 4, 4) == b"\1\0\0\0"


def test_sendfile(tmp_path):
    with mount(BULK) as mnt, opened(mnt / COUNTER) as fd, open(tmp_path / "copy", "wb") as copy:
        while os.sendfile(copy.fileno(), fd, None, 1 << 20):
            pass
    assert (tmp_path / "copy").read_bytes() == contents(BULK)[COUNTER]


def test_nothing_can_be_changed():
    with mount(SMALL, options="rw") as mnt:
        column = mnt / "Events/energy.f32"
        assert not column.stat().st_mode & 0o333
        for change in (
            lambda: os.open(column, os.O_WRONLY),
            lambda: os.truncate(column, 0),
            lambda: column.chmod(0o777),
            lambda: column.rename(mnt / "moved"),
            column.unlink,
            (mnt / "new").touch,
            (mnt / "new").mkdir,
        ):
            with fails_with(errno.EROFS, errno.EACCES):
                change()


def test_lookups_that_fail():
    with mount(SMALL) as mnt:
        for name in "nope", "Events/energy", "Events/energy.f64", "events":
            with fails_with(errno.ENOENT):
                (mnt / name).stat()
        with fails_with(errno.ENOTDIR):
            (mnt / "Events/energy.f32/x").stat()
        with fails_with(errno.ENOENT, errno.ENAMETOOLONG):
            (mnt / ("x" * 300)).stat()
