"""rntuple pack, read back by our own reader. tests/interop has ROOT read it."""

import array
import json
import os
import random
import resource
import shutil

import pytest
from writing import contents, expected, export, fields, make, meaning, noise, ntuple_folders, refusal, schema, within

from support import FIXTURES, checksums, manifest, parse_metrics
from tool import DAMAGED, EXISTS, KINDS, NOT_FOUND, UNSUPPORTED, USAGE, every_source, failure, rntuple


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.root"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Events"


def exported(tmp_path, name):
    return export(tmp_path / name, FIXTURES / f"{name}.root") / "Events"


def pack(folder, out, *options):
    """Packs, and checks that the files come back as they are."""
    done = rntuple("pack", *options, folder, out)
    assert within(contents(out), "Events") == checksums(folder)
    return done


def edit_schema(folder, change):
    make(folder, {".schema.json": change((folder / ".schema.json").read_bytes())})


@every_source
def test_values_and_types_come_back(source, tmp_path, out):
    top = export(tmp_path / "top", source)
    for folder in ntuple_folders(top):
        arguments = ["pack", "--force", "--drop-attributes", "--name", "T", folder, out]
        if reason := refusal(folder, "pack"):
            assert reason in rntuple(*arguments, status=USAGE if "forbids" in reason else UNSUPPORTED).stderr
            continue
        assert not rntuple(*arguments).stderr
        assert within(contents(out), "T") == expected(source, top, folder)
        assert meaning(schema(out, "T")) == meaning(json.loads((folder / ".schema.json").read_bytes())) | {"name": "T"}


@pytest.mark.parametrize("seed", range(12))
def test_any_pages_and_clusters(seed, tmp_path, out):
    pick = random.Random(seed).choice
    name = pick(["kinds", "kinds", "projected", "late-fields", "columnless", "zero-length-arrays", "scalars-split"])
    sizes = ["--page-size", pick([1, 24, 100, 4096]), "--cluster-size", pick([1, 300, "5K"])]
    rntuple("pack", *sizes, "--threads", pick([1, 3]), exported(tmp_path, name), out)
    assert contents(out) == manifest(FIXTURES / f"{name}.root")


@pytest.mark.parametrize(
    "codec, setting", [("none", 0), ("zstd", 501), ("ZSTD:10", 505), ("zlib:6", 106), ("lz4:4", 404), ("lzma", 201)]
)
def test_codecs(codec, setting, folder, out):
    pack(make(folder, {"x.i32": range(50_000)}), out, "--compression", codec)
    assert int.from_bytes(out.read_bytes()[33:37], "big") == setting
    assert (out.stat().st_size < 100_000) == bool(setting)
    assert fields(out)["x"]["encodings"][0]["type"] == ("SplitInt32" if setting else "Int32")


def test_types_from_file_names(folder, out):
    files = {
        "x.f32": [1, 2],
        "v.offsets": [0, 2, 3],
        "v.offsets2": [0, 1, 1, 2],
        "v.i16": [4, 5],
        "100%25.bool": [0, 1],
    }
    files |= {"s.offsets": [0, 2, 2], "s.char": b"hi", "jets.offsets": [0, 0, 1], "jets/pt.f64": [9], ".hidden": b"?"}
    files |= {"u.tags": [1, -1], "u.index": [0, -1], "u/_0.u8": [], "u/_1.f32": [3]}
    pack(make(folder, files), out)
    assert {name: field["type"] for name, field in fields(out).items()} == {
        "100%": "bool",
        "jets": "",
        "s": "std::string",
        "u": "std::variant<std::uint8_t,float>",
        "v": "std::vector<std::vector<std::int16_t>>",
        "x": "float",
    }


def test_a_few_files_with_their_schema(tmp_path, folder, out):
    source = exported(tmp_path, "projected")
    names = [".schema.json", "jets.offsets", "jets/cov.f32", "jet_pt.offsets", "jet_pt.f32", "n32.u32", "met_alias.f32"]
    pack(make(folder, {name: (source / name).read_bytes() for name in names} | {"new.u8": bytes(135)}), out)
    found = fields(out)
    assert list(found) == ["jets", "met_alias", "jet_pt", "n32", "new"]
    assert [name for name, field in found.items() if "projected_from" in field] == ["n32"]
    assert (found["jets"]["type"], found["jets"]["item"]["fields"][0]["type"]) == ("", "std::array<float,3>")


def test_edited_projections_become_plain(tmp_path, out):
    folder = exported(tmp_path, "projected")
    pack(make(folder, {"met_alias.f32": [7] * 135, "n64.u64": [1] * 135}), out)
    assert [name for name, field in fields(out).items() if "projected_from" in field] == ["jet_pt", "n32"]
    assert fields(out)["n64"]["type"] == "std::uint64_t"


def test_a_file_of_another_type_wins(tmp_path, out):
    folder = exported(tmp_path, "projected")
    (folder / "jet_pt.f32").unlink()
    pack(make(folder, {"jet_pt.f64": [0.1] * 209}), out)
    assert fields(out)["jet_pt"]["type"] == "std::vector<double>"


def test_narrow_encodings_stay_only_while_they_are_exact(tmp_path, out):
    folder, before = exported(tmp_path, "scalars-split"), fields(FIXTURES / "scalars-split.root")
    narrow = [
        field for field in before.values() if field["encodings"][0]["type"][:7] in ("Real16", "Real32T", "Real32Q")
    ]
    assert len(narrow) >= 3
    pack(folder, out)
    assert all(fields(out)[field["name"]]["encodings"] == field["encodings"] for field in narrow)
    pack(make(folder, {field["file"]: [1 - 2**24] * field["length"] for field in narrow}), out, "--force")
    assert all(fields(out)[field["name"]]["encodings"][0]["type"].startswith("SplitReal") for field in narrow)


def test_precision_is_given_up_on_request(folder, out):
    make(folder, {"h.f32": [1.0001], "t.f64": [1.99], "q.f32": [0.4], "exact.f32": [0.4]})
    rntuple("pack", "--floats", "h=half,t=trunc:10,q*=quant:2:0:3", folder, out)
    values = rntuple("cat", out, "Events/h.f32", "Events/q.f32", "Events/exact.f32", "Events/t.f64", text=False).stdout
    assert values == array.array("f", [1, 0, 0.4]).tobytes() + array.array("d", [1.5]).tobytes()
    assert "q.f32: the value 0.4" in failure(USAGE, "pack", "--force", "--floats", "q=quant:8:1:2", folder, out)
    assert "matches y" in failure(NOT_FOUND, "pack", "--force", "--floats", "y=half", folder, out)


def test_schema_as_an_editor_saves_it(tmp_path, out):
    folder = exported(tmp_path, "kinds")
    edit_schema(folder, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n")
    pack(folder, out)
    assert meaning(schema(out)) == meaning(schema(KINDS))


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda text: text[:-20], "not JSON"),
        (lambda text: text + b"{}", "not JSON"),
        (lambda text: text.decode().encode("utf-16"), "UTF-16"),
        (lambda text: text.replace(b'"kind":"leaf"', b'"kind":7', 1), '"kind" is missing or has an invalid value'),
    ],
)
def test_broken_schema(change, message, tmp_path, out):
    folder = exported(tmp_path, "small")
    edit_schema(folder, change)
    line = failure(DAMAGED, "pack", folder, out)
    assert ".schema.json: " in line and message in line


@pytest.mark.parametrize(
    "files, status, message",
    [
        ({"a.f32": [1, 2], "b.f32": [1]}, DAMAGED, "b.f32: it has 1 values, but a.f32 calls for 2"),
        ({"v.offsets": [0, 3], "v.i8": [1]}, DAMAGED, "v.i8: it has 1 values, but v.offsets calls for 3"),
        ({"v.offsets": [0, 2, 1, 2], "v.i8": [1, 2]}, DAMAGED, "v.offsets: the offsets decrease, from 2 to 1"),
        ({"v.offsets": [0, -1], "v.i8": []}, DAMAGED, "v.offsets: the offsets decrease, from 0 to -1"),
        ({"v.offsets": [1, 2], "v.i8": [1, 2]}, DAMAGED, "v.offsets: offsets must start with 0"),
        ({"v.offsets": [], "v.i8": []}, DAMAGED, "v.offsets: offsets must start with 0"),
        ({"v.offsets": [0]}, NOT_FOUND, "v: the file with its values is missing"),
        ({"a.f32": b"12345"}, DAMAGED, "a.f32: its 5 bytes end in a partial element"),
        ({"a.bool": [0, 2]}, DAMAGED, "a.bool: a bool is neither 0 nor 1"),
        ({"a.b.f32": [1]}, USAGE, "a.b.f32: ROOT forbids the name"),
        ({"r/a%20b.f32": [1]}, USAGE, "r/a%20b.f32: ROOT forbids the name"),
        ({"a.f32": [1], "a.f64": [1]}, USAGE, "a.f64: not a column file"),
        ({"a.f32": [1], "notes.txt": b""}, USAGE, "notes.txt: not a column file"),
        ({"u.tags": [1], "u.index": [0], "u/_0.i8": []}, DAMAGED, "u.tags: the tag 1 names no alternative"),
        ({"u.tags": [0, 0], "u.index": [1, 0], "u/_0.i8": [1, 2]}, DAMAGED, "u.index: element 0 is 1 instead of 0"),
        ({"u.tags": [0], "u/_0.i8": [1]}, NOT_FOUND, "u.index: the file is missing"),
        ({".hidden": b""}, NOT_FOUND, "the directory has no column file"),
    ],
)
def test_bad_files_are_named(files, status, message, tmp_path, folder, out):
    assert f"{folder}: {message}" in failure(status, "pack", make(folder, files), out)
    assert os.listdir(tmp_path) == ["Events"]


@pytest.mark.parametrize(
    "option",
    [
        "--name=a/b",
        f"--name={'n' * 255}",
        "--compression=zstd:20",
        "--compression=gzip",
        "--page-size=1G",
        "--cluster-size=big",
        "--floats=x=third",
        "--floats=x=trunc:5",
        "--field=x",
    ],
)
def test_bad_options(option, folder, out):
    failure(USAGE, "pack", option, make(folder, {"x.f32": [1]}), out)
    assert not out.exists()


def test_attribute_sets_are_not_dropped_silently(tmp_path, out):
    assert "--drop-attributes" in failure(UNSUPPORTED, "pack", exported(tmp_path, "attributes"), out)


def test_the_folder_above_an_ntuple_is_refused(tmp_path, out):
    assert "Events has a .schema.json" in failure(USAGE, "pack", exported(tmp_path, "small").parent, out)
    assert not out.exists()


def test_hard_links_are_stored_once(folder, out):
    os.link(noise(folder, 3 << 20) / "x.u8", folder / "y.u8")
    shutil.copy(folder / "x.u8", folder / "z.u8")
    metrics = parse_metrics(pack(folder, out, "--metrics").stderr)
    assert (metrics["nPageCommitted"], metrics["szZip"], metrics["szWritePayload"]) == (9, 6 << 20, (3 << 20) + 24)


def test_clusters_have_the_size_asked_for(folder, out):
    pack(noise(folder, 1 << 20), out, "--cluster-size", "100K", "--compression", "none")
    assert len(schema(out)["clusters"]) - 1 in (10, 11)


def test_more_files_than_descriptors(folder, out):
    make(folder, {f"x{i}.i32": [i] for i in range(200)})
    rntuple("pack", folder, out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert within(contents(out), "Events") == checksums(folder)


def test_nothing_is_replaced_without_force(folder, out):
    out.write_text("precious")
    assert "--force" in failure(EXISTS, "pack", make(folder, {"x.i8": [1]}), out)
    assert "not a ROOT file" in failure(DAMAGED, "pack", "--append", "--force", folder, out)
    assert out.read_text() == "precious"
    pack(folder, out, "--force")


def test_append(folder, out):
    shutil.copyfile(KINDS, out)
    assert "Events exists already" in failure(EXISTS, "pack", "--append", make(folder, {"x.i8": [1]}), out)
    assert out.read_bytes() == KINDS.read_bytes()
    rntuple("pack", "--append", "--name", "More", folder, out)
    assert contents(out) == manifest(KINDS) | {"More/x.i8": checksums(folder)["x.i8"]}
    pack(folder, out, "--append", "--force")


def test_a_private_source_stays_private(tmp_path, folder, out):
    (make(folder, {"x.i8": [1], "y.i8": [2]}) / "y.i8").chmod(0o600)
    rntuple("pack", folder, out, umask=0o022)
    rntuple("merge", tmp_path / "merged.root", out, umask=0o022)
    assert out.stat().st_mode & 0o777 == (tmp_path / "merged.root").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("n_lists, n_wraps", [(0, 1_000_000), (100, 100)])
def test_wrappers_count_against_the_depth_limit(tmp_path, n_lists, n_wraps):
    field = {"kind": "leaf", "wraps": [{}] * n_wraps}
    for _ in range(n_lists):
        field = {"kind": "list", "item": field, "wraps": [{}] * n_wraps}
    folder = make(tmp_path / "in", {".schema.json": json.dumps({"fields": [{"name": "x", **field}]}).encode()})
    assert "field x: fields nest deeper" in failure(UNSUPPORTED, "pack", folder, tmp_path / "out.root")


def test_items_without_a_column_count_against_the_limit(tmp_path, out):
    schema = {"fields": [{"name": "v", "kind": "list", "item": {"kind": "record", "fields": []}}]}
    folder = make(tmp_path / "in", {".schema.json": json.dumps(schema).encode(), "v.offsets": [0, 2**55 + 1]})
    assert "v.offsets: its items pass the limit" in failure(UNSUPPORTED, "pack", folder, out)
    assert not out.exists()
