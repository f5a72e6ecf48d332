"""Memory, threads and descriptors stay within their limits, and readers still make progress."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import BULK, OTHER, SMALL, contents, opened, process_status, read_all, sanitized

from support import FIXTURES, checksums, manifest, mount, pages, read_metrics, require_program, wait_until

RAMP, ENERGY = "Events/ramp.i64", "Events/energy.f32"


@pytest.mark.parametrize("options", ["pool_size=4K", "pool_size=4K,threads=1", "pool_size=1M,threads=8"])
def test_many_readers_share_a_tiny_pool(options):
    files = list(contents(BULK).items())
    with mount(BULK, options=f"direct_io,{options}", lifetime=120) as mnt, ThreadPoolExecutor(64) as pool:

        def read(reader):
            name, data = files[reader % len(files)]
            start = reader * 12345 * 8 % (len(data) - (1 << 20))
            with opened(mnt / name) as fd:
                for offset in range(start, start + (1 << 20), 1 << 17):
                    assert os.pread(fd, 1 << 17, offset) == data[offset : offset + (1 << 17)]

        list(pool.map(read, range(64)))
        limit = read_metrics(mnt.path)["szPoolLimit"]
        wait_until(lambda: read_metrics(mnt.path)["szPool"] <= limit + (128 << 10), "the pool to fit, bar a page", 10)


def test_memory_follows_the_pool_and_not_the_data():
    with mount(BULK, options="pool_size=2M") as mnt:
        before = process_status(mnt, "VmHWM")
        assert checksums(mnt.path) == manifest(BULK)
        assert read_metrics(mnt.path)["szPool"] <= 2 << 20
        assert sanitized() or process_status(mnt, "VmHWM") - before < 20 << 10


def test_a_page_larger_than_the_pool_is_not_decoded_for_every_request():
    source = FIXTURES / "big-page.root"
    with mount(source, options="pool_size=1M") as mnt:
        assert checksums(mnt.path) == manifest(source)
        assert read_metrics(mnt.path)["nPagePopulated"] <= 3


def test_readers_of_one_column_decode_each_page_once():
    with mount(BULK, options="direct_io") as mnt, ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda data: (mnt / RAMP).read_bytes() == data, [contents(BULK)[RAMP]] * 8))
        assert read_metrics(mnt.path)["nPagePopulated"] == len(pages(BULK, "ramp"))


def test_threads_option():
    counts = []
    for threads in 1, 6:
        with mount("-s", BULK, options=f"threads={threads}") as mnt:
            (mnt / RAMP).read_bytes()
            counts.append(process_status(mnt, "Threads"))
    assert 1 <= counts[1] - counts[0] <= 6


@pytest.fixture
def files(tmp_path):
    return [shutil.copy(OTHER if i % 2 else SMALL, tmp_path / f"{i:03}.root") for i in range(300)]


def few_descriptors():
    return [require_program("prlimit"), "--nofile=64:64"]


def test_a_chain_of_more_files_than_descriptors(files):
    with mount(*files, launcher=few_descriptors()) as mnt:
        assert (mnt / ENERGY).read_bytes() == (contents(SMALL)[ENERGY] + contents(OTHER)[ENERGY]) * 150


def test_a_member_replaced_after_its_descriptor_was_closed(files):
    with mount(*files, launcher=few_descriptors()) as mnt:
        os.replace(files[1], files[0])
        try:
            assert (mnt / ENERGY).read_bytes() == (contents(SMALL)[ENERGY] + contents(OTHER)[ENERGY]) * 150
        except OSError as error:
            assert error.errno == errno.ESTALE, error


def test_a_chain_under_its_own_mount_point_reopens_its_files(files, tmp_path):
    with mount(*files, point=tmp_path, launcher=few_descriptors(), lifetime=60) as mnt:
        assert (mnt / ENERGY).read_bytes() == (contents(SMALL)[ENERGY] + contents(OTHER)[ENERGY]) * 150


def test_more_open_files_than_descriptors(files, tmp_path):
    with mount(tmp_path, launcher=few_descriptors()) as mnt:
        held = []
        try:
            held.extend(os.open(mnt / path.name / ENERGY, os.O_RDONLY) for path in files)
            assert [os.read(fd, 1000) for fd in held] == [contents(SMALL)[ENERGY], contents(OTHER)[ENERGY]] * 150
        finally:
            for fd in held:
                os.close(fd)
        assert read_all(mnt / files[0].name) == contents(SMALL)
