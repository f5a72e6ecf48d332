"""Files whose checksums are right or absent, and whose contents cannot be true."""

import errno
import struct

import pytest
from common import fails_with, int64s, names, schema
from handmade import COLLECTION, INDEX64, REAL32, RECORD, SWITCH, VARIANT, build, column, field, page

from support import mount, program, refused, run

ITEMS = page("<i", 10, 11, 12, 13)
LIST_FIELDS = [field(b"v", 0, COLLECTION, b"std::vector<std::int32_t>"), field(b"_0", 0)]


def with_offsets(path, *pages):
    """Four lists of four items in all."""
    offsets = [page("<Q", *values) for values in pages]
    return build(path / "a.root", LIST_FIELDS, [column(0, INDEX64), column(1)], [(0, 4, [offsets, [ITEMS]])])


def with_switches(path, *switches):
    """Four variants, each an index and a tag, and two values of each alternative."""
    fields = [field(b"v", 0, VARIANT, b"std::variant<std::int32_t,std::int32_t>"), field(b"_0", 0), field(b"_1", 0)]
    pages = [[page("<QI", *switches)], [page("<i", 10, 11)], [page("<i", 12, 13)]]
    return build(path / "a.root", fields, [column(0, SWITCH), column(1), column(2)], [(0, 4, pages)])


def assert_fails(source, name, cause):
    with mount(source, foreground=True) as mnt:
        with fails_with(errno.EIO):
            (mnt / "Events" / name).read_bytes()
        assert cause in mnt.stderr
        with fails_with(errno.EIO):
            (mnt / "Events.arrow").read_bytes()
    verdict = run(program("rntuple"), "verify", source, check=False)
    assert verdict.returncode != 0 and cause in verdict.stdout + verdict.stderr


def test_sound_offsets_and_tags_read(tmp_path):
    with mount(with_offsets(tmp_path, [1, 1], [3, 4])) as mnt:
        assert int64s((mnt / "Events/v.offsets").read_bytes()) == [0, 1, 1, 3, 4]
    with mount(with_switches(tmp_path, (0, 1), (0, 2), (1, 2), (1, 1))) as mnt:
        assert (mnt / "Events/v.tags").read_bytes() == bytes([0, 1, 1, 0])


@pytest.mark.parametrize(
    "pages, cause",
    [
        ([[2, 1, 3, 4]], "the offsets decrease"),
        ([[1, 3], [2, 4]], "the offsets decrease"),
        ([[1, 2**63, 3, 4]], "the offsets decrease"),
        ([[1, 2, 3, 5]], "end at 5, but there are 4 items"),
        ([[1, 2, 3, 3]], "end at 3, but there are 4 items"),
        ([[1, 2, 4]], "hold 3 elements instead of 4"),
    ],
    ids=["decrease", "decrease-between-pages", "negative", "overrun", "underrun", "too-few"],
)
def test_bad_offsets(pages, cause, tmp_path):
    assert_fails(with_offsets(tmp_path, *pages), "v.offsets", cause)


@pytest.mark.parametrize("last", [(0, 3), (2, 1), (2**63, 2)], ids=["tag", "index", "negative-index"])
def test_a_variant_that_names_no_value(last, tmp_path):
    assert_fails(with_switches(tmp_path, (0, 1), (0, 2), (1, 2), last), "v.tags", "variant tag")


X, X_COLUMN, CLUSTER = [field(b"x", 0)], [column(0)], (0, 4, [[ITEMS]])


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ((X, X_COLUMN, [CLUSTER], None, "footer"), "footer belongs to another header"),
        ((X, X_COLUMN, [CLUSTER], None, "page list"), "it belongs to another header"),
        ((X, X_COLUMN, [CLUSTER, (5, 4, [[ITEMS]])]), "gap or overlap at entry 4"),
        ((X, X_COLUMN, [CLUSTER, (3, 4, [[ITEMS]])]), "gap or overlap at entry 4"),
        ((X, X_COLUMN, [(0, 4, [[ITEMS], [ITEMS]])]), "2 columns are listed, but the schema has 1"),
        ((X, X_COLUMN, [(0, 1 << 56 | 4, [[ITEMS]])]), "sharded clusters"),
        ((X, [column(1)], [CLUSTER]), "a field or column that it lacks"),
        (([field(b"x", 1), field(b"r", 1, RECORD)], X_COLUMN, [CLUSTER]), "comes before its parent"),
        (([*X, field(b"x", 1)], [column(0), column(1)], [(0, 4, [[ITEMS], [ITEMS]])]), "both be called x.i32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metadata_that_contradicts_itself_is_refused(arguments, cause, tmp_path):
    assert cause in refused(build(tmp_path / "a.root", *arguments))


@pytest.mark.parametrize(
    "fields, columns, reason",
    [
        ([field(b"y", 1)], [column(1, REAL32)], "does not suit the field"),
        ([field(b"y", 1)], [column(1, bits=24)], "has 24 bits"),
        ([field(b"y", 1)], [], "has 0 columns"),
        ([field(b"y", 1, version=1)], [column(1)], "unknown field version 1"),
        ([field(b"y", 1, type_name=b"std::float128_t")], [column(1)], "unknown type std::float128_t"),
        ([field(b"y", 1, COLLECTION)], [column(1, INDEX64)], "has 0 subfields"),
        ([field(b"y", 1, VARIANT), *(field(b"_%d" % i, 1, RECORD) for i in range(128))], [column(1, SWITCH)], "127"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_field_that_makes_no_sense_is_left_out_alone(fields, columns, reason, tmp_path):
    with mount(build(tmp_path / "a.root", X + fields, X_COLUMN + columns, [CLUSTER])) as mnt:
        assert names(mnt.path) == {"Events/x.i32"}
        assert (mnt / "Events/x.i32").read_bytes() == struct.pack("<4i", 10, 11, 12, 13)
        (omitted,) = schema(mnt / "Events")["omitted"]
        assert omitted["name"] == "y" and reason in omitted["reason"]
