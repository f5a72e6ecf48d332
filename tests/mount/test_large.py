"""A source over 4 GiB with a column file over 4 GiB. Set RNT_LARGE=1: it needs ROOT, and 9 GB of temporary space."""

import hashlib
import mmap
import os

import pytest
from common import opened

from support import FIXTURES, column_files, manifest, mount, run


@pytest.fixture
def source(tmp_path):
    if os.environ.get("RNT_LARGE") != "1":
        pytest.skip("RNT_LARGE is not 1")
    try:
        run(FIXTURES / "generate/regenerate", "--large", tmp_path, timeout=1200)
        yield tmp_path / "large.root"
    finally:
        (tmp_path / "large.root").unlink(missing_ok=True)


def digest(path):
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def test_beyond_4_gib(source):
    with mount(source, lifetime=600) as mnt:
        words = mnt / "Events/words.u64"
        assert source.stat().st_size > words.stat().st_size > 4 << 30
        with opened(words) as fd, mmap.mmap(fd, 0, prot=mmap.PROT_READ) as view:
            for i in (1 << 29) - 1, 1 << 29, len(view) // 8 - 1:
                assert int.from_bytes(view[8 * i : 8 * i + 8], "little") == i * 0x9E3779B97F4A7C15 % (1 << 64)
        assert {str(path.relative_to(mnt)): digest(path) for path in column_files(mnt.path)} == manifest(source)
