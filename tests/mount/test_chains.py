"""Several files, or an @list, read as one ntuple."""

import array
import os
import re
import shutil

import pytest
from common import SAMPLE, SMALL, contents, int64s, read_all, schema

from support import FIXTURES, checksums, manifest, mount, read_mapped, read_metrics, refused, valid_fixtures

A, B, C, EMPTY, FIELD_MISSING, OTHER_TYPE, MEMBER_MISSING, NTUPLE_MISSING = (
    FIXTURES / "chain" / f"{name}.root"
    for name in "a b c empty field-missing other-type member-missing ntuple-missing".split()
)
MERGED = manifest(FIXTURES / "chain/abc.root")  # of what ROOT's hadd makes of A, B and C


def chained(*members):
    """Joins the column files of single files as a chain must. Keeps the files that every member has."""
    joined = {}
    for name in set.intersection(*map(set, members)):
        if re.search(r"\.offsets\d*$", name):
            values = [0]
            for member in members:
                values += [values[-1] + offset for offset in int64s(member[name])[1:]]
            joined[name] = array.array("q", values).tobytes()
        elif name.endswith(".index"):
            values, seen = [], {}
            for tag in array.array("b", b"".join(member[name.removesuffix("index") + "tags"] for member in members)):
                seen[tag] = seen.get(tag, -1) + (tag >= 0)
                values.append(seen[tag])
            joined[name] = array.array("q", values).tobytes()
        else:
            joined[name] = b"".join(member[name] for member in members)
    return joined


def omitted(directory):
    items = schema(directory)["omitted"]
    assert all(item["reason"] for item in items)
    return {item["name"] for item in items}


def test_a_chain_reads_as_root_s_merge_of_it(foreground):
    with mount(A, B, C, foreground=foreground) as mnt:
        assert checksums(mnt.path, read_mapped) == MERGED
        assert mnt.stderr == ""


@pytest.mark.parametrize("sources", [(C, A, B), (EMPTY, A, EMPTY, EMPTY, B, EMPTY), (EMPTY, EMPTY)])
def test_order_and_empty_members(sources):
    with mount(*sources) as mnt:
        assert read_all(mnt.path) == chained(*map(contents, sources))


@pytest.mark.parametrize(
    "source", [path for path in valid_fixtures() if path.stem not in ("bulk", "big-page")], ids=lambda path: path.stem
)
def test_every_kind_of_field_chains(source):
    with mount(source, source, source) as mnt:
        assert read_all(mnt.path) == chained(*[contents(source)] * 3)


def test_members_may_differ_in_encoding():
    sources = FIXTURES / "scalars-split.root", FIXTURES / "scalars-plain.root"
    with mount(*sources) as mnt:
        assert read_all(mnt.path) == chained(*map(contents, sources))
        assert omitted(mnt / "Events") == set()


def test_the_schema_gives_each_file_s_entries():
    with mount(A, B, C) as mnt:
        described = schema(mnt / "Events")
        assert read_metrics(mnt.path)["szFile"] == sum(path.stat().st_size for path in (A, B, C))
    ranges = [(source["path"], source["first_entry"], source["entries"]) for source in described["sources"]]
    assert ranges == [(str(A), 0, 31), (str(B), 31, 7), (str(C), 38, 40)]
    assert (described["entries"], described["clusters"]) == (78, [0, 20, 31, 38, 39, 69, 78])


def test_links_hold_across_members():
    with mount(SAMPLE, SAMPLE) as mnt:
        assert (mnt / "Events/Muon_pt.offsets").samefile(mnt / "Events/Muon_eta.offsets")


def test_attribute_sets_are_omitted():
    with mount(*[FIXTURES / "attributes.root"] * 2) as mnt:
        assert ".attributes" not in os.listdir(mnt / "Events")


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "odd, fields",
    [(FIELD_MISSING, {"extra", "hits", "choice"}), (OTHER_TYPE, {"x"}), (MEMBER_MISSING, {"point/v"})],
    ids=["missing", "other-type", "member-missing"],
)
def test_a_field_that_differs_is_left_out_with_a_warning(odd, fields, position):
    sources = [A, B]
    sources.insert(position, odd)
    with mount(*sources) as mnt:
        assert read_all(mnt.path) == chained(*map(contents, sources))
        assert omitted(mnt / "Events") == fields
        assert all(field in mnt.stderr for field in fields)


@pytest.mark.parametrize("sources", [(A, NTUPLE_MISSING), (NTUPLE_MISSING, A)], ids=["last", "first"])
def test_an_ntuple_that_one_file_lacks_is_left_out_with_a_warning(sources):
    with mount(*sources) as mnt:
        assert read_all(mnt.path) == chained(*map(contents, sources))
        assert "Runs" in mnt.stderr


def absent_fields(n):
    """The files of the fields that FIELD_MISSING lacks, had they been added after its `n` entries."""
    files = {"extra.i32": bytes(4 * n), "hits.offsets": bytes(8 * n + 8), "hits.f32": b""}
    files |= {"choice.tags": b"\xff" * n, "choice.index": b"\xff" * 8 * n}
    return files | {"choice/_0.i32": b"", "choice/_1.offsets": bytes(8), "choice/_1.char": b""}


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "odd, zeros",
    [(FIELD_MISSING, absent_fields(17)), (MEMBER_MISSING, {"point/v.f32": bytes(4 * 12)})],
    ids=["fields", "member"],
)
def test_missing_zero(odd, zeros, position):
    sources, members = [A, B], [contents(A), contents(B)]
    sources.insert(position, odd)
    members.insert(position, contents(odd) | {f"Events/{name}": data for name, data in zeros.items()})
    with mount(*sources, options="missing=zero") as mnt:
        assert read_all(mnt.path) == chained(*members)
        assert omitted(mnt / "Events") == set()


def test_missing_zero_hides_no_difference_in_type():
    with mount(A, OTHER_TYPE, options="missing=zero") as mnt:
        assert omitted(mnt / "Events") == {"x"}


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("fault", ["missing", "truncated", "damaged", "ttree-only"])
def test_an_unreadable_member_fails_the_mount_and_is_named(fault, position, tmp_path):
    bad = tmp_path / "bad.root"
    data = {
        "truncated": SMALL.read_bytes()[:1000],
        "damaged": SMALL.read_bytes().replace(b"energy", b"Energy"),
        "ttree-only": (FIXTURES / "refused/ttree-only.root").read_bytes(),
    }
    if fault in data:
        bad.write_bytes(data[fault])
    sources = [SMALL, SMALL]
    sources.insert(position, bad)
    assert str(bad) in refused(*sources)


def test_files_with_no_ntuple_in_common_are_refused():
    assert refused(SMALL, FIXTURES / "codecs.root")


def test_a_folder_cannot_be_chained(tmp_path):
    assert str(tmp_path) in refused(SMALL, tmp_path)


@pytest.fixture
def listed(tmp_path):
    """Writes a list beside copies of A, B and C, and returns the operand for it."""
    (tmp_path / "sub dir").mkdir()
    for source, name in (A, "a.root"), (B, "sub dir/b#1.root"), (C, "c.root"):
        shutil.copy(source, tmp_path / name)

    def write(text, encoding="utf-8"):
        (tmp_path / "list.txt").write_bytes(text.encode(encoding))
        return f"@{tmp_path}/list.txt"

    return write


LISTS = {
    "plain": "a.root\nsub dir/b#1.root\nc.root\n",
    "no-final-line-end": "a.root\nsub dir/b#1.root\nc.root",
    "comments-and-blank-lines": "# 2024\n\na.root\n  \n  # gone.root\nsub dir/b#1.root\nc.root\n\n",
    "comments-after-names": "a.root # 2023\nsub dir/b#1.root\t# the second # of three\nc.root #\n",
    "crlf": "# 2024\r\na.root\r\n\r\nsub dir/b#1.root\r\nc.root\r\n",
    "byte-order-mark": "\ufeffa.root\r\nsub dir/b#1.root\r\nc.root",
    "stray-spaces": "  a.root \nsub dir/b#1.root\t\n./c.root\n",
    "absolute": f"{A}\n{B}\n{C}\n",
}


@pytest.mark.parametrize("name", LISTS)
def test_list(name, listed):
    with mount(listed(LISTS[name]), cwd="/") as mnt:
        assert checksums(mnt.path) == MERGED


def test_a_list_stands_among_other_sources(listed, tmp_path):
    listed("sub dir/b#1.root\n")
    with mount("a.root", "@list.txt", "c.root", cwd=tmp_path) as mnt:
        assert checksums(mnt.path) == MERGED


def test_bad_lists(listed, tmp_path):
    assert "absent.txt" in refused(f"@{tmp_path}/absent.txt")
    assert "list.txt" in refused(listed("# nothing\n\n"))
    assert "list.txt" in refused(listed("@list.txt\n"))
    assert "list.txt" in refused(listed("a.root\nc.root\n", "utf-16"))
    assert "gone.root" in refused(listed("a.root\ngone.root\n"))
