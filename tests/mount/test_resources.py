"""Memory, threads and descriptors stay within their limits, and readers still make progress."""

import errno
import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import BULK, KINDS, OTHER, SMALL, contents, needs_root, opened, process_status, read_all, sanitized

from support import FIXTURES, checksums, manifest, mount, pages, read_metrics, require_program, run, wait_until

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


def test_the_soft_limit_on_descriptors_is_raised():
    with mount(SMALL, launcher=[require_program("prlimit"), "--nofile=64:512"]) as mnt:
        assert resource.prlimit(mnt.pid, resource.RLIMIT_NOFILE) == (512, 512)


def n_nodes(mnt):
    """How many files and folders the daemon holds in memory."""
    return os.statvfs(mnt).f_files


def test_names_that_do_not_exist_take_no_memory(tmp_path):
    shutil.copy(SMALL, tmp_path / "a.root")
    with mount(tmp_path) as mnt:
        assert read_all(mnt / "a.root") == contents(SMALL)
        before = n_nodes(mnt), process_status(mnt, "VmRSS")
        for i in range(5000):
            assert not (mnt / f"{i:0>240}.root").exists() and not (mnt / f"a.root/Events/{i:0>240}").exists()
        assert n_nodes(mnt) == before[0]
        assert sanitized() or process_status(mnt, "VmRSS") - before[1] < 1 << 10


def test_files_that_pass_through_an_unlisted_folder_are_not_remembered(tmp_path):
    kept = [shutil.copy(SMALL, tmp_path / f"kept{i}.root").name for i in range(20)]
    with mount(tmp_path) as mnt:
        inodes = [(mnt / name).stat().st_ino for name in kept]
        for i in range(1000):
            (tmp_path / f"{i}.root").touch()
            assert (mnt / f"{i}.root").is_dir()
            (tmp_path / f"{i}.root").unlink()
        assert n_nodes(mnt) < 2 * len(kept)
        assert [entry.inode() for name in kept for entry in os.scandir(mnt) if entry.name == name] == inodes


@needs_root
def test_nodes_that_the_kernel_forgot_come_back_the_same(files, tmp_path):
    def look():
        return [((mnt / path.name / ENERGY).stat().st_ino, (mnt / path.name / ENERGY).read_bytes()) for path in files]

    del files[20:]
    with mount(tmp_path, options="debug", foreground=True) as mnt, opened(mnt / files[1].name / ENERGY) as held:
        first, n_before = look(), n_nodes(mnt)
        run("mount", "--internal-only", "-o", "remount,ro", mnt)  # makes the kernel drop this mount's unused nodes
        wait_until(lambda: "FORGET" in mnt.stderr, "the kernel to forget")
        assert os.read(held, 1000) == contents(OTHER)[ENERGY]
        assert look() == first and n_nodes(mnt) == n_before
    assert [data for _, data in first] == [contents(SMALL)[ENERGY], contents(OTHER)[ENERGY]] * 10


def test_the_metadata_of_idle_files_is_dropped_and_read_again(tmp_path):
    source = shutil.copy(KINDS, tmp_path / "0.root")
    for i in range(1, 600):
        os.link(source, tmp_path / f"{i}.root")
    name, data = max(contents(KINDS).items(), key=lambda item: len(item[1]))
    with mount(tmp_path) as mnt:
        inode = (mnt / "0.root" / name).stat().st_ino
        n_of_one = n_nodes(mnt)
        for i in range(1, 600):
            assert (mnt / f"{i}.root" / name).stat().st_size == len(data)
        assert n_nodes(mnt) < 300 * n_of_one
        assert sanitized() or process_status(mnt, "VmHWM") < 64 << 10
        assert (mnt / "0.root" / name).read_bytes() == data and (mnt / "0.root" / name).stat().st_ino == inode
