"""Files at and past the stated limits, put together here from the specification, since ROOT would take hours."""

import array
import errno
import os
import struct

import pytest
from common import contents, fails_with, opened, process_status, sanitized, schema

from support import FIXTURES, mount, read_metrics, refused
from support.patching import ANCHOR_START, xxh3

MANY = 100_000
PLAIN, RECORD, INT32 = 0, 2, 7
DATA = 256  # where the pages start


def text(value):
    return struct.pack("<I", len(value)) + value


def record(content):
    return struct.pack("<q", 8 + len(content)) + content


def listed(items, trailer=b""):
    content = b"".join(items) + trailer
    return struct.pack("<qI", -12 - len(content), len(items)) + content


def envelope(kind, payload):
    content = struct.pack("<Q", (len(payload) + 16) << 16 | kind) + payload
    return content + struct.pack("<Q", xxh3(content))


def field(name, parent, role=PLAIN):
    type_name = b"std::int32_t" if role == PLAIN else b""
    return record(struct.pack("<IIIHH", 0, 0, parent, role, 0) + text(name) + text(type_name) + text(b"") * 2)


def write(path, fields, leaves, clusters, elements=1, header_length=None):
    """A bare container. Each cluster has one page for each leaf, and page n holds the number n."""
    columns = [record(struct.pack("<HHIHH", INT32, 32, leaf, 0, 0)) for leaf in leaves]
    names = text(b"Events") + text(b"") + text(b"test")
    header = envelope(1, bytes(8) + names + listed(fields) + listed(columns) + listed([]) * 2)
    pages = array.array("i", range(clusters * len(leaves))).tobytes()
    places = [struct.pack("<iiQ", elements, 4, DATA + at) for at in range(0, len(pages), 4)]
    ranges = [listed([place], bytes(12)) for place in places]
    summaries = [record(struct.pack("<QQ", cluster * elements, elements)) for cluster in range(clusters)]
    locations = [listed(ranges[c * len(leaves) : (c + 1) * len(leaves)]) for c in range(clusters)]
    page_list = envelope(3, header[-8:] + listed(summaries) + listed(locations))
    link = struct.pack("<QiQ", len(page_list), len(page_list), DATA + len(pages))
    group = record(struct.pack("<QQI", 0, clusters * elements, clusters) + link)
    footer = envelope(2, bytes(8) + header[-8:] + record(listed([]) * 4) + listed([group]))

    at = DATA + len(pages) + len(page_list)
    links = at, len(header), header_length or len(header), at + len(header), len(footer), len(footer)
    anchor = struct.pack(">4H7Q", 1, 0, 0, 0, *links, 0)
    head = b"rntuple".ljust(89, b"\0") + b"\6Events" + ANCHOR_START + anchor + struct.pack("<Q", xxh3(anchor))
    path.write_bytes(head.ljust(DATA, b"\0") + pages + page_list + header + footer)
    return path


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
