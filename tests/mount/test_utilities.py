"""Ordinary file tools behave on a mount."""

import os

import pytest
from common import BULK, KINDS, SAMPLE, contents, names

from support import FIXTURES, checksums, column_files, manifest, mount, require_program, run

COPIES = {
    "cp": 'cp -r --sparse=auto "$1/Events" "$2"',
    "cp-archive": 'cp -a "$1/Events" "$2"',
    "tar": 'tar -C "$1" -cSf - Events | tar -C "$2" -xf -',
    "rsync": 'rsync -aH "$1/Events" "$2"',
    "busybox": 'busybox cp -r "$1/Events" "$2"',
}


@pytest.mark.parametrize("tool", COPIES)
@pytest.mark.parametrize("source", [KINDS, SAMPLE, FIXTURES / "late-fields.root"], ids=lambda path: path.stem)
def test_copy(tool, source, tmp_path):
    require_program(COPIES[tool].split()[0])
    with mount(source) as mnt:
        assert run("bash", "-o", "pipefail", "-c", COPIES[tool], "copy", mnt, tmp_path).stderr == ""
    assert checksums(tmp_path) == manifest(source)
    if source == SAMPLE and tool in ("cp-archive", "tar", "rsync"):
        assert (tmp_path / "Events/Muon_pt.offsets").samefile(tmp_path / "Events/Muon_eta.offsets")


def test_blocks_follow_the_decoded_size():
    with mount(BULK) as mnt:
        for path in column_files(mnt.path):
            status = path.stat()
            assert status.st_blocks == -(-status.st_size // 512)
            assert status.st_blksize >= 64 << 10
        kibibytes = int(run("du", "-sk", mnt / "Events").stdout.split()[0])
    assert kibibytes == pytest.approx(sum(map(len, contents(BULK).values())) / 1024, rel=0.01)


def test_df():
    with mount(BULK) as mnt:
        status = os.statvfs(mnt)
        kind, size, free = run("df", "-B1", "--output=fstype,size,avail", mnt).stdout.splitlines()[1].split()
    assert (kind, free) == ("fuse.rntuplefs", "0")
    assert int(size) == pytest.approx(sum(map(len, contents(BULK).values())), rel=0.01)
    assert (status.f_namemax, status.f_bfree) == (255, 0)
    assert status.f_files >= len(contents(BULK))


@pytest.mark.parametrize("name", ["kinds", "directories", "names"])
def test_find(name):
    source = FIXTURES / f"{name}.root"
    with mount(source) as mnt:
        found = run("find", mnt, "-type", "f", "-not", "-path", "*/.*", "-not", "-name", "*.arrow", "-printf", "%P\\n")
    assert (set(found.stdout.splitlines()), found.stderr) == (set(manifest(source)), "")


def test_listings_agree_with_stat():
    with mount(KINDS) as mnt:
        for directory, _, _ in os.walk(mnt):
            listed = run("ls", "-f", directory).stdout.splitlines()
            assert len(listed) == len(set(listed)) and {".", ".."} <= set(listed)
            for entry in os.scandir(directory):
                assert entry.inode() == os.stat(entry).st_ino != 0
                assert entry.is_dir() == os.path.isdir(entry.path)


def test_times_are_those_of_the_source():
    with mount(KINDS) as mnt:
        assert {(mnt / name).stat().st_mtime_ns for name in names(mnt.path)} == {KINDS.stat().st_mtime_ns}
