"""rntuple cat."""

from support import FIXTURES, damaged, manifest, pages, parse_metrics
from support.manifests import sha256
from tool import DAMAGED, NOT_FOUND, SMALL, USAGE, columns, every_source, failure, rntuple


@every_source
def test_files_have_roots_checksums_alone_and_together(source):
    files = columns(source)
    if files:
        assert rntuple("cat", source, "--", *files, text=False).stdout == b"".join(files.values())


def test_the_tags_and_index_of_a_variant_share_their_decoding():
    def n_decoded(*paths):
        done = rntuple("cat", "--metrics", FIXTURES / "kinds.root", *paths, text=False)
        return parse_metrics(done.stderr.decode())["nPagePopulated"]

    assert n_decoded("Events/variant.tags", "Events/variant.index") == n_decoded("Events/variant.tags") > 0


def test_a_list_is_a_chain(tmp_path):
    (tmp_path / "list").write_text("".join(f"{FIXTURES}/chain/{name}.root\n" for name in "abc"))
    for path, checksum in manifest(FIXTURES / "chain/abc.root").items():
        assert sha256(rntuple("cat", f"@{tmp_path}/list", path, text=False).stdout) == checksum


def test_a_folder_holds_its_files():
    data = rntuple("cat", FIXTURES, "small.root/Events/energy.f32", text=False).stdout
    assert sha256(data) == manifest(SMALL)["Events/energy.f32"]


def test_nothing_is_written_if_a_later_path_is_wrong():
    assert "Events/none" in failure(NOT_FOUND, "cat", SMALL, "Events/energy.f32", "Events/none")
    assert "is a directory" in failure(USAGE, "cat", SMALL, "Events/energy.f32", "Events")


def test_a_damaged_page_fails(tmp_path):
    bad = damaged(SMALL, pages(SMALL, "energy")[0], tmp_path / "bad.root")
    assert "checksum" in failure(DAMAGED, "cat", bad, "Events/energy.f32")
