"""Thousands of files, and hundreds of mounts."""

import ctypes
import errno
import os
import platform
import shutil
import struct

import pytest
from common import SMALL, contents, descriptors, fails_with, opened

from support import mount, read_metrics, require_program

ENERGY = "Events/energy.f32"
NAMES = [f"run{i:05}.root" for i in range(10_000)]
GETDENTS64 = {"x86_64": 217, "aarch64": 61}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("many")
    for name in NAMES:
        shutil.copyfile(SMALL, path / name)
    yield path
    shutil.rmtree(path)


def test_listing_a_large_folder_opens_none_of_its_files(folder):
    with mount(folder) as mnt:
        assert sorted(entry.name for entry in os.scandir(mnt) if entry.stat().st_mode & 0o40000) == NAMES
        assert read_metrics(mnt.path)["transactions"] == read_metrics(mnt.path)["nReadMeta"] == 0
        assert not [target for target in descriptors(mnt) if target.endswith(".root")]


def next_entries(fd):
    """The name and the following offset of as many entries as fit a tiny buffer."""
    number = GETDENTS64.get(platform.machine()) or pytest.skip("the number of getdents64 is not known")
    buffer = ctypes.create_string_buffer(100)
    size = ctypes.CDLL(None).syscall(number, fd, buffer, len(buffer))
    assert size >= 0
    entries, at = [], 0
    while at < size:
        inode, offset, length = struct.unpack_from("=QqH", buffer, at)
        assert inode
        entries.append((buffer.raw[at + 19 :].split(b"\0")[0].decode(), offset))
        at += length
    return entries


@pytest.mark.parametrize("options", ["", "nocache_readdir"])
def test_tiny_buffers_seeking_and_rewinding(options, folder):
    with mount(folder, options=options) as mnt, opened(mnt.path) as fd:
        entries = []
        while batch := next_entries(fd):
            entries += batch
        assert sorted(name for name, _ in entries) == [".", "..", ".metrics", *NAMES]
        for position in 7000, 3, 9999, 7000:
            os.lseek(fd, entries[position][1], os.SEEK_SET)
            assert next_entries(fd)[0] == entries[position + 1]
        os.lseek(fd, 0, os.SEEK_SET)
        assert next_entries(fd)[0] == entries[0]
        os.lseek(fd, 1 << 40, os.SEEK_SET)
        assert next_entries(fd) == []


def test_5000_files_with_64_descriptors_and_one_bad(folder):
    (folder / "bad.root").write_bytes(b"root" + bytes(200))
    try:
        with mount(folder, launcher=[require_program("prlimit"), "--nofile=64:64"]) as mnt:
            with fails_with(errno.EIO):
                os.listdir(mnt / "bad.root")
            for name in NAMES[:5000]:
                assert (mnt / name / ENERGY).read_bytes() == contents(SMALL)[ENERGY]
            assert (mnt / NAMES[0] / "Events/charge.i32").read_bytes() == contents(SMALL)["Events/charge.i32"]
    finally:
        (folder / "bad.root").unlink()


def test_a_chain_of_5000_files_with_64_descriptors(folder):
    with mount(*NAMES[:5000], cwd=folder, launcher=[require_program("prlimit"), "--nofile=64:64"]) as mnt:
        assert (mnt / ENERGY).read_bytes() == contents(SMALL)[ENERGY] * 5000


def test_status_0_means_usable_now():
    for _ in range(200):
        with mount(SMALL) as mnt:
            assert (mnt / ENERGY).read_bytes() == contents(SMALL)[ENERGY]
