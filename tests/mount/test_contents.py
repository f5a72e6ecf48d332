"""A mount shows the column files that ROOT reads, bit for bit."""

import os
import struct

import pytest
from common import KINDS, SAMPLE, SMALL, contents, names, read_all, schema

from support import FIXTURES, Patch, checksums, column_files, manifest, mount, read_mapped, read_metrics, valid_fixtures

each_fixture = pytest.mark.parametrize("source", valid_fixtures(), ids=lambda path: path.stem)


@each_fixture
def test_read(source):
    with mount(source) as mnt:
        sizes = {str(path.relative_to(mnt)): path.stat().st_size for path in column_files(mnt.path)}
        assert checksums(mnt.path) == manifest(source)
        assert sizes == {name: len(data) for name, data in read_all(mnt.path).items()}
        assert mnt.stderr == ""


@each_fixture
def test_mmap_in_the_foreground(source):
    with mount(source, foreground=True) as mnt:
        assert checksums(mnt.path, read_mapped) == manifest(source)


@pytest.mark.parametrize(
    "options", ["threads=1", "threads=7", "cluster_cache=off", "pool_size=64K", "direct_io", "nocache_readdir"]
)
@pytest.mark.parametrize("name", ["bulk", "kinds", "tiny-pages", "columnless", "split-blobs", "late-fields"])
def test_options_change_no_byte(name, options):
    source = FIXTURES / f"{name}.root"
    with mount(source, options=options) as mnt:
        assert checksums(mnt.path) == manifest(source)


def test_attribute_sets():
    source = FIXTURES / "attributes.root"
    with mount(source) as mnt:
        sets = mnt / "Events/.attributes"
        assert ".attributes" in os.listdir(mnt / "Events")
        assert os.listdir(sets) == ["runs"]
        got = {f"Events/.attributes/{name}": digest for name, digest in checksums(sets).items()}
        assert got == manifest(FIXTURES / "attributes.attributes.root")
        assert (sets / "runs/_userData/run.i32").read_bytes() == struct.pack("<3i", 101, 102, 105)
        assert schema(sets / "runs")["entries"] == 3
        assert not (mnt / "runs").exists()


def test_only_directories_with_ntuples_show():
    with mount(FIXTURES / "directories.root") as mnt:
        shown = {path.name for path in mnt.path.iterdir() if path.is_dir() and not path.name.startswith(".")}
        assert shown == {"Events", "Runs", "outer"}


def test_a_record_with_no_files_has_no_directory():
    with mount(FIXTURES / "columnless.root") as mnt:
        for name in "empty", "empties", "either/_0":
            assert not (mnt / "Events" / name).exists()


@pytest.mark.parametrize(
    "name, linked",
    [
        ("projected", ["met.f32", "met_alias.f32"]),
        ("projected", ["jets.offsets", "jet_pt.offsets"]),
        ("projected", ["jets/pt.f32", "jet_pt.f32"]),
        ("shared-pages", ["a.offsets", "b.offsets"]),
        ("sample", [f"Muon_{name}.offsets" for name in ("pt", "eta", "phi", "mass", "charge")]),
    ],
)
def test_hard_links_are_decoded_once(name, linked):
    with mount(FIXTURES / f"{name}.root") as mnt:
        paths = [mnt / "Events" / file for file in linked]
        assert {(path.stat().st_ino, path.stat().st_nlink) for path in paths} == {(paths[0].stat().st_ino, len(paths))}
        first = paths[0].read_bytes()
        decoded = read_metrics(mnt.path)["nPagePopulated"]
        assert all(path.read_bytes() == first for path in paths)
        assert read_metrics(mnt.path)["nPagePopulated"] == decoded


def test_sizes_are_no_link_to_the_offsets_they_come_from():
    with mount(FIXTURES / "projected.root") as mnt:
        assert len({(mnt / "Events" / name).stat().st_ino for name in ("n32.u32", "n64.u64", "jets.offsets")}) == 3


@pytest.mark.parametrize(
    "patch",
    [Patch().wide(), Patch().feature_flag(0), Patch().feature_flag(0, in_footer=True)],
    ids=["wide", "flag-0", "flag-0-in-footer"],
)
def test_patched_file_reads_as_the_original(patch, tmp_path):
    with mount(patch.save(tmp_path / "patched.root")) as mnt:
        assert checksums(mnt.path) == manifest(SMALL)


@pytest.mark.parametrize(
    "name, stem",
    [
        (b"a.b", "a%2Eb"),
        (b"a/b", "a%2Fb"),
        (b"..", "%2E%2E"),
        (b"", "%"),
        (b"a\0\n\x7f", "a%00%0A%7F"),
        (b"a b", "a b"),
    ],
)
def test_field_names_that_root_forbids(name, stem, tmp_path):
    with mount(Patch().field_name(0, name).save(tmp_path / "odd.root")) as mnt:
        assert read_all(mnt.path) == {path.replace("energy", stem): data for path, data in contents(SMALL).items()}
        assert schema(mnt / "Events")["fields"][0]["name"] == name.decode()


def test_a_name_that_is_not_utf8_leaves_the_schema_valid_json(tmp_path):
    with mount(Patch().field_name(0, b"\xff\xfe").save(tmp_path / "odd.root")) as mnt:
        assert (mnt / "Events" / os.fsdecode(b"\xff\xfe.f32")).read_bytes() == contents(SMALL)["Events/energy.f32"]
        assert len(schema(mnt / "Events")["fields"]) == 3


@pytest.mark.parametrize("name, shown", [(b".metrics", "%2Emetrics"), (b"a/b", "a%2Fb"), (b".", "%2E")])
def test_ntuple_names_collide_with_nothing(name, shown, tmp_path):
    with mount(Patch().wide(name).save(tmp_path / "odd.root")) as mnt:
        assert read_all(mnt / shown) == {path.removeprefix("Events/"): data for path, data in contents(SMALL).items()}
        assert "nRead" in read_metrics(mnt.path)


@pytest.mark.parametrize(
    "patch, field",
    [
        (Patch().column_type(0, 0x77), "energy"),
        (Patch().field_role(0, 77), "energy"),
        (Patch().column_type(3, 0x77), "hits"),
    ],
    ids=["column-type", "role", "column-type-of-an-item"],
)
def test_a_field_from_a_newer_format_is_left_out_with_a_warning(patch, field, tmp_path):
    with mount(patch.save(tmp_path / "newer.root")) as mnt:
        assert checksums(mnt.path) == {name: digest for name, digest in manifest(SMALL).items() if field not in name}
        (omitted,) = schema(mnt / "Events")["omitted"]
        assert omitted["name"] == field and omitted["reason"]
        assert field in mnt.stderr


@pytest.mark.parametrize("source", [KINDS, SAMPLE], ids=lambda path: path.stem)
def test_listing_reads_no_page(source):
    with mount(source) as mnt:
        assert all((mnt / name).stat().st_size for name in names(mnt.path))
        schema(mnt / "Events")
        metrics = read_metrics(mnt.path)
        assert (metrics["nPageLoaded"], metrics["nPagePopulated"], metrics["nRead"]) == (0, 0, 0)
