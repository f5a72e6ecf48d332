"""Files at and past the stated limits."""

import array
import errno
import itertools
import os
import struct

import pytest
from common import contents, fails_with, opened, process_status, sanitized, schema
from handmade import RECORD, build, column, field

from support import FIXTURES, mount, read_metrics, refused

MANY = 100_000


def write(path, fields, leaves, n_clusters, elements=1, header_length=None):
    """Each cluster has one page for each leaf, and page n holds the number n."""
    numbers = itertools.count()
    clusters = [
        (c * elements, elements, [[(elements, struct.pack("<i", next(numbers)))] for _ in leaves])
        for c in range(n_clusters)
    ]
    return build(path, fields, [column(leaf) for leaf in leaves], clusters, header_length)


def test_100000_fields(tmp_path):
    source = write(tmp_path / "wide.root", [field(b"f%d" % i, i) for i in range(MANY)], range(MANY), 1)
    with mount(source) as mnt:
        assert len(os.listdir(mnt / "Events")) == MANY + 2
        assert len(schema(mnt / "Events")["fields"]) == MANY
        assert (mnt / "Events/f76543.i32").read_bytes() == struct.pack("<i", 76543)
        assert (mnt / "Events.arrow").read_bytes().count(struct.pack("<i", 76543) + bytes(60)) == 1
        assert sanitized() or process_status(mnt, "VmHWM") < 256 << 10


def test_100000_clusters(tmp_path):
    with mount(write(tmp_path / "long.root", [field(b"x", 0)], [0], MANY)) as mnt:
        assert (mnt / "Events/x.i32").read_bytes() == array.array("i", range(MANY)).tobytes()
        assert schema(mnt / "Events")["clusters"] == list(range(MANY + 1))
        assert sanitized() or process_status(mnt, "VmHWM") < 128 << 10


@pytest.mark.parametrize("depth", [128, 129, MANY])
def test_nesting(depth, tmp_path):
    fields = [field(b"r", max(i - 1, 0), RECORD) for i in range(depth - 1)] + [field(b"x", depth - 2)]
    with mount(write(tmp_path / "deep.root", fields, [depth - 1], 2)) as mnt:
        if depth <= 128:
            assert (mnt / ("Events/" + "r/" * (depth - 1) + "x.i32")).read_bytes() == struct.pack("<ii", 0, 1)
        else:
            assert "deeper than the limit of 128" in schema(mnt / "Events")["omitted"][0]["reason"]


def test_pages_too_large_for_the_pool_read_side_by_side_are_not_decoded_for_every_read():
    source = FIXTURES / "big-page.root"
    name, expected = max(contents(source).items(), key=lambda item: len(item[1]))
    with mount(source, source, source, options="pool_size=4M,direct_io") as mnt, opened(mnt / name) as fd:
        for at in range(0, len(expected), 500_000):
            for start in range(at, 3 * len(expected), len(expected)):
                assert os.pread(fd, min(4096, len(expected) - at), start) == expected[at : at + 4096]
        metrics = read_metrics(mnt.path)
        assert metrics["nPagePopulated"] <= 9 and metrics["szPool"] <= metrics["szPoolLimit"]


def test_a_header_that_claims_too_much(tmp_path):
    message = refused(write(tmp_path / "claims.root", [field(b"x", 0)], [0], 1, header_length=1 << 40))
    assert "claims.root" in message and "limit" in message


@pytest.mark.parametrize(("elements", "cause"), [(2**31 - 1, "limit"), (2**29, "compression block")])
def test_a_page_that_claims_too_much(elements, cause, tmp_path):
    with mount(write(tmp_path / "claims.root", [field(b"x", 0)], [0], 1, elements), foreground=True) as mnt:
        with fails_with(errno.EIO), open(mnt / "Events/x.i32", "rb") as file:
            file.read(1)
        assert cause in mnt.stderr
        assert sanitized() or process_status(mnt, "VmHWM") < 64 << 10


def test_a_list_of_too_many_files(tmp_path):
    (tmp_path / "list").write_text("a.root\n" * 1_000_001)
    assert "limit of 1000000 files" in refused(f"@{tmp_path}/list")


def test_a_list_that_is_too_large(tmp_path):
    (tmp_path / "list").write_bytes(b"#" * (129 << 20))
    assert "the list passes the limit" in refused(f"@{tmp_path}/list")
