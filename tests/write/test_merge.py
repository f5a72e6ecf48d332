"""rntuple merge, read back by our own reader. tests/interop has ROOT read it."""

import json

import pytest
from writing import CHAINS, chain, contents, expected, export, fields, meaning, ntuple_folders, refusal, schema, within

from support import FIXTURES, damaged, manifest, pages, parse_metrics
from tool import BULK, DAMAGED, KINDS, UNSUPPORTED, USAGE, every_source, failure, rntuple


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.root"


@every_source
def test_values_types_and_clusters_come_back(source, tmp_path, out):
    top = export(tmp_path / "top", source)
    for folder in ntuple_folders(top):
        arguments = ["merge", "--force", "--drop-attributes", "--name=T", "--ntuple", folder.relative_to(top), out]
        if reason := refusal(folder, "merge"):
            assert reason in failure(USAGE, *arguments, source)
            continue
        rntuple(*arguments, source)
        assert within(contents(out), "T") == expected(source, top, folder)
        before, after = json.loads((folder / ".schema.json").read_bytes()), schema(out, "T")
        assert meaning(after) == meaning(before) | {"name": "T"} and after["clusters"] == before["clusters"]


def test_equals_hadd(out):
    rntuple("merge", out, *chain("chain/a chain/b chain/c"))
    assert contents(out) == manifest(FIXTURES / "chain/abc.root")


@pytest.mark.parametrize("compression", [[], ["--compression", "lz4"]], ids=["copied", "recompressed"])
@pytest.mark.parametrize("words", CHAINS)
def test_equals_the_chain(words, compression, out):
    rntuple("merge", *compression, out, *chain(words))
    assert contents(out) == contents(*chain(words))


def test_pages_are_copied_unless_asked(out):
    assert parse_metrics(rntuple("merge", "--metrics", out, BULK, BULK).stderr)["szZip"] == 0
    assert abs(out.stat().st_size / BULK.stat().st_size - 2) < 0.1
    assert parse_metrics(rntuple("merge", "--metrics", "--force", "--compression=none", out, BULK).stderr)["szZip"]
    assert out.stat().st_size > BULK.stat().st_size and contents(out) == manifest(BULK)


def test_all_ntuples_of_a_file(out):
    rntuple("merge", out, FIXTURES / "codecs.root")
    assert contents(out) == manifest(FIXTURES / "codecs.root")
    assert "one name" in failure(USAGE, "merge", "--force", "--name=T", out, FIXTURES / "codecs.root")


def test_slimming_changes_only_the_types_that_it_must(out):
    rntuple("merge", out, *chain("projected --field=jets/cov --field=jet_pt --field=n32"))
    found = fields(out)
    assert {name: (field["type"], field.get("projected_from")) for name, field in found.items()} == {
        "jets": ("", None),
        "jet_pt": ("ROOT::VecOps::RVec<float>", None),
        "n32": ("ROOT::RNTupleCardinality<std::uint32_t>", "jets"),
    }


@pytest.mark.parametrize("other", ["field-missing", "member-missing", "other-type", "ntuple-missing"])
def test_nothing_is_left_out_silently(other, out):
    sources = chain(f"chain/a chain/{other}")
    lost = json.loads(rntuple("ls", "--json", *sources).stdout)["ntuples"]
    line = rntuple("merge", out, *sources, status=UNSUPPORTED).stderr.splitlines()[-1]
    assert any(f"{item['name']} would be lost" in line for ntuple in lost for item in ntuple["omitted"])
    assert not out.exists()


def test_refusals(out):
    assert "--drop-attributes" in failure(UNSUPPORTED, "merge", out, FIXTURES / "attributes.root")
    assert "all alternatives" in failure(USAGE, "merge", "--field=variants/_1", out, KINDS)
    assert "is a folder" in failure(USAGE, "merge", out, FIXTURES / "chain")


def test_damage_is_found(tmp_path, out):
    bad = damaged(BULK, pages(BULK)[400], tmp_path / "bad.root")
    line = failure(DAMAGED, "merge", out, BULK, bad)
    assert "bad.root" in line and "page checksum mismatch" in line and not out.exists()


def test_checksums_are_added(tmp_path, out):
    source = FIXTURES / "no-checksums.root"
    metrics = parse_metrics(rntuple("merge", "--metrics", out, source).stderr)
    assert metrics["szWritePayload"] == metrics["szReadPayload"] + 8 * metrics["nPageCommitted"]
