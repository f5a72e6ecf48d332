"""Files over 4 GiB. Set RNT_LARGE=1: it needs ROOT, and 14 GB of temporary space."""

import filecmp
import os
import random
import shutil

import pytest
from reference import flatten, use

from support import checksums, manifest
from tool import SMALL, rntuple


@pytest.fixture
def scratch(tmp_path):
    if os.environ.get("RNT_LARGE") != "1":
        pytest.skip("RNT_LARGE is not 1")
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("append", [False, True], ids=["new", "appended"])
def test_beyond_4_gib(append, scratch):
    words, out, back = scratch / "Big/words.u64", scratch / "out.root", scratch / "back"
    words.parent.mkdir()
    block = random.Random(1).randbytes((1 << 20) + 8)  # no two pages of a cluster are equal
    with open(words, "wb") as file:
        for _ in range(4200):
            file.write(block)
    if append:
        shutil.copyfile(SMALL, out)
    rntuple("pack", *["--append"] * append, words.parent, out)
    assert out.stat().st_size > 4 << 30
    assert not use("update", out).returncode
    rntuple("verify", out)
    flatten(out, back)
    assert filecmp.cmp(words, back / "Big/words.u64", shallow=False)
    shutil.rmtree(back / "Big")
    assert set(checksums(back).items()) > set(manifest(SMALL).items() if append else ())
