"""rntuple verify."""

import shutil

from support import FIXTURES, Patch, damaged, pages
from tool import DAMAGED, NOT_FOUND, SMALL, UNSUPPORTED, every_source, failure, ntuples, rntuple


def verdicts(*arguments, status=0):
    return [(line[:10].strip(), line[11:]) for line in rntuple("verify", *arguments, status=status).stdout.splitlines()]


@every_source
def test_sound_files_pass(source):
    found = ntuples(source)
    lines = verdicts(source, status=UNSUPPORTED if any(ntuple["omitted"] for ntuple in found) else 0)
    passed = {text.partition(" entries")[0] for verdict, text in lines if verdict == "ok"}
    assert passed >= {f"{ntuple['path']}: {ntuple['entries']}" for ntuple in found}


def test_each_damaged_page_is_named(tmp_path):
    bad = tmp_path / "bad.root"
    shutil.copy(SMALL, bad)
    for page in pages(SMALL):
        damaged(bad, page, bad)
    *faults, last = verdicts(bad, status=DAMAGED)
    assert last == ("damaged", f"Events: {len(pages(SMALL))} bad pages")
    for page in pages(SMALL):
        words = page.field.split(".")[0], f"column {page.column}", f"cluster {page.cluster}"
        assert any(all(word in text for word in words) for _, text in faults), faults


def test_attribute_sets_are_checked():
    assert any(text.startswith("Events/.attributes/runs: ") for _, text in verdicts(FIXTURES / "attributes.root"))


def test_a_folder_and_several_operands_are_checked_to_the_end(tmp_path):
    (tmp_path / "a.root").write_bytes(SMALL.read_bytes()[:500])
    damaged(SMALL, pages(SMALL)[0], tmp_path / "b.root")
    Patch().feature_flag(37).save(tmp_path / "c.root")
    shutil.copy(FIXTURES / "kinds.root", tmp_path / "d.root")
    for operands in [tmp_path], sorted(tmp_path.iterdir()):
        lines = verdicts(*operands, status=DAMAGED)
        assert [verdict for verdict, _ in lines] == ["damaged", "bad page", "damaged", "unreadable", "ok"]
        assert all(f"{name}.root" in text for name, (_, text) in zip("abbcd", lines, strict=True))


def test_what_is_left_out_is_said(tmp_path):
    newer = Patch().column_type(0, 0x7F).save(tmp_path / "newer.root")
    assert [
        text for verdict, text in verdicts(newer, status=UNSUPPORTED) if verdict == "unchecked" and "energy" in text
    ]
    (tmp_path / "list").write_text(f"{FIXTURES}/attributes.root\n" * 2)
    assert "attribute sets" in verdicts(f"@{tmp_path}/list", status=UNSUPPORTED)[-1][1]


def test_checking_nothing_is_no_success(tmp_path):
    assert "no ntuple" in failure(NOT_FOUND, "verify", tmp_path)


def test_pages_without_a_checksum_are_counted():
    assert "; no checksum on 22 of 22 pages" in verdicts(FIXTURES / "no-checksums.root")[0][1]
    assert "checksum" not in verdicts(SMALL)[0][1]
