""".schema.json describes every file, and is enough to rebuild every field."""

import array
import os
import struct

import pytest
from common import KINDS, SAMPLE, int64s, names, schema

from support import FIXTURES, mount, pages, valid_fixtures

CODES = {"b1": "B", "u1": "B", "i1": "b", "u2": "H", "i2": "h", "u4": "I", "i4": "i", "u8": "Q", "i8": "q"}
CODES |= {"f4": "f", "f8": "d"}


def load(field, n, read):
    """The `n` instances of a field, as Python objects."""
    match field["kind"]:
        case "leaf":
            values = array.array(CODES[field["dtype"][1:]], read(field["file"])).tolist()
            assert len(values) == field["length"] == n
            return values
        case "array":
            items, size = load(field["item"], n * field["size"], read), field["size"]
            return [items[i * size : (i + 1) * size] for i in range(n)]
        case "record":
            members = {member["name"]: load(member, n, read) for member in field["fields"]}
            return [{name: values[i] for name, values in members.items()} for i in range(n)]
        case "variant":
            tags, index = array.array("b", read(field["tags"])), int64s(read(field["index"]))
            assert len(tags) == n
            options = [load(option, tags.count(tag), read) for tag, option in enumerate(field["fields"])]
            return [options[tag][i] if tag >= 0 else None for tag, i in zip(tags, index, strict=True)]
    assert field["kind"] in ("list", "optional", "string", "bytes")
    offsets = int64s(read(field["offsets"]))
    assert len(offsets) == n + 1
    items = load(field["item"], offsets[-1], read)
    return [items[start:end] for start, end in zip(offsets, offsets[1:], strict=False)]


def fields(directory):
    return {field["name"]: field for field in schema(directory)["fields"]}


@pytest.mark.parametrize(
    "source", [path for path in valid_fixtures() if path.stem not in ("bulk", "big-page")], ids=lambda path: path.stem
)
def test_a_short_loader_rebuilds_every_field_from_every_file(source):
    with mount(source) as mnt:
        directories = [path.parent for path in mnt.path.rglob(".schema.json") if ".npy" not in path.parts]
        assert directories
        for directory in directories:
            described, used = schema(directory), set()

            def read(name, directory=directory, used=used):
                used.add(name)
                return (directory / name).read_bytes()

            for field in described["fields"]:
                assert len(load(field, described["entries"], read)) == described["entries"]
            assert used == names(directory)
            assert described["omitted"] == []


def test_head():
    with mount(KINDS) as mnt:
        described = schema(mnt / "Events")
    del described["fields"]
    source = {"path": str(KINDS), "first_entry": 0, "entries": 100, "format": "1.0.2.0", "writer": "ROOT v6.40.00"}
    assert described == {
        "version": 1,
        "name": "Events",
        "description": 'One field of "every" kind',
        "entries": 100,
        "sources": [source],
        "clusters": [0, 40, 41, 100],
        "omitted": [],
    }


def test_no_entries():
    with mount(FIXTURES / "no-entries.root") as mnt:
        described = schema(mnt / "Events")
        assert (described["entries"], described["clusters"]) == (0, [0])
        assert (mnt / "Events/hits.offsets").read_bytes() == struct.pack("<q", 0)
        assert os.path.getsize(mnt / "Events/x.f32") == 0


def test_kinds_and_types():
    with mount(KINDS) as mnt:
        described = fields(mnt / "Events")
    kinds = {"string": "string", "map": "list", "optional": "optional", "pointer": "optional", "array": "array"}
    kinds |= {"bitset": "array", "enum": "leaf", "atomic": "leaf", "pair": "record", "variant": "variant"}
    assert {name: described[name]["kind"] for name in kinds} == kinds
    assert described["string"]["description"] == "text, with a \\ and a\nline end"
    jets = described["jets"]
    assert (jets["type"], jets["offsets"], jets["item"]["type"]) == ("std::vector<Jet>", "jets.offsets", "Jet")
    assert "type_checksum" in jets["item"]
    cov = jets["item"]["fields"][1]
    assert (cov["name"], cov["type"], cov["size"]) == ("cov", "std::array<float,3>", 3)
    assert (cov["item"]["file"], cov["item"]["dtype"]) == ("jets/cov.f32", "<f4")
    assert {member["name"]: member for member in described["derived"]["fields"]}["score"]["type_alias"] == "Double32_t"


def test_streamer_field():
    with mount(FIXTURES / "streamer.root") as mnt:
        assert fields(mnt / "Events")["jet"]["kind"] == "bytes"


def test_encodings():
    with mount(FIXTURES / "scalars-split.root") as mnt:
        described = fields(mnt / "Events")
    assert described["quant_f64"]["encodings"] == [{"type": "Real32Quant", "bits": 27, "range": [-100.1, 100.7]}]
    assert [(item["type"], item["bits"]) for item in described["i16"]["encodings"]] == [("SplitInt16", 16)]
    with mount(FIXTURES / "representations.root") as mnt:
        assert [item["type"] for item in fields(mnt / "Events")["x"]["encodings"]] == ["SplitReal32", "Real16"]


def test_projections():
    with mount(FIXTURES / "projected.root") as mnt:
        described = fields(mnt / "Events")
    assert described["met_alias"]["projected_from"] == "met"
    assert described["n32"]["projected_from"] == "jets"
    assert "projected_from" not in described["met"]


def test_stored_bytes_agree_with_root():
    stored = pages(SAMPLE, "MET_pt")
    payload = sum(page.size for page in stored)
    with mount(SAMPLE) as mnt:
        assert payload <= fields(mnt / "Events")["MET_pt"]["stored_bytes"] <= payload + 8 * len(stored)
