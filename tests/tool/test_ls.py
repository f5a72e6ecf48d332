"""rntuple ls."""

import json
import shutil

from support import FIXTURES, Patch, manifest, pages
from tool import DAMAGED, SMALL, columns, every_source, ntuples, on_terminal, rntuple


def stems(fields):
    return {stem for field in fields for stem in {field["stem"]} | stems(field.get("fields", []))}


@every_source
def test_every_column_is_listed(source):
    listed = {f"{ntuple['path']}/{stem}" for ntuple in ntuples(source) for stem in stems(ntuple["fields"])}
    assert {path.rpartition(".")[0] for path in manifest(source)} <= listed
    assert set(manifest(source)) <= set(rntuple("ls", "--paths", source).stdout.split("\n"))
    table = rntuple("ls", source).stdout
    assert all(f"{ntuple['path']}: {ntuple['entries']} entr" in table for ntuple in ntuples(source))


def test_sizes_are_those_of_the_pages_and_the_files():
    (ntuple,) = ntuples(SMALL)
    files = columns(SMALL)
    for field in ntuple["fields"]:
        name = field["name"]
        assert field["stored_bytes"] == sum(page.size for page in pages(SMALL) if page.field.split(".")[0] == name)
        assert field["unpacked_bytes"] == sum(len(files[path]) for path in files if path.startswith(f"Events/{name}."))
    assert ntuple["stored_bytes"] == sum(page.size for page in pages(SMALL))
    assert ntuple["entries"] == sum(page.elements for page in pages(SMALL, "energy"))


def test_compression_is_named():
    found = {item["name"]: item["compression"][0]["algorithm"] for item in ntuples(FIXTURES / "codecs.root")}
    assert found == {name: name for name in ("lz4", "lzma", "none", "zlib", "zstd")} | {"old": "old-deflate"}


def test_odd_names_stay_text(tmp_path):
    Patch().field_name(0, b'\x1b[2J"\\').field_name(1, b"\xc2\x9b").save(tmp_path / "a\x1b\udcff.root")
    (ntuple,) = ntuples(tmp_path)
    assert ntuple["path"] == "a\x1b\\xff.root/Events"
    assert [field["name"] for field in ntuple["fields"]] == ['\x1b[2J"\\', "\x9b", "hits"]
    for command in ["ls"], ["ls", "--json"], ["ls", "--paths"], ["verify"], ["show"], ["show", "--format=csv"]:
        shown = on_terminal(*command, tmp_path).decode()
        assert "Events" in shown or "hits" in shown
        assert not {"\x1b", "\x9b"} & set(shown.replace("\r\x1b[K", ""))


def test_an_unreadable_file_does_not_end_the_list(tmp_path):
    (tmp_path / "a.root").write_bytes(SMALL.read_bytes()[:500])
    shutil.copy(SMALL, tmp_path / "b.root")
    bad, good = json.loads(rntuple("ls", "--json", tmp_path, status=DAMAGED).stdout)["ntuples"]
    assert bad["path"] == "a.root" and bad["error"] and good["path"] == "b.root/Events"
