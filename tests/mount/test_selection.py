"""-o field=GLOB and -o ntuple=GLOB."""

import pytest
from common import KINDS, SAMPLE, schema

from support import FIXTURES, checksums, manifest, mount, refused

DIRECTORIES = FIXTURES / "directories.root"


@pytest.mark.parametrize(
    "source, options, kept",
    [
        (SAMPLE, "field=MET_pt", "MET_pt.f32"),
        (SAMPLE, "field=Muon_p*", "Muon_pt.offsets Muon_pt.f32 Muon_phi.offsets Muon_phi.f32"),
        (SAMPLE, "field=nMuon,field=M?T_pt", "nMuon.u32 MET_pt.f32"),
        (KINDS, "field=jets/pt", "jets.offsets jets/pt.f32"),
        (KINDS, "field=jets/tracks", "jets.offsets jets/tracks.offsets jets/tracks.i32"),
        (KINDS, "field=untyped", "untyped/a.f32 untyped/b.f32"),
        (FIXTURES / "projected.root", "field=jet_pt", "jet_pt.offsets jet_pt.f32"),
    ],
)
def test_field_keeps_the_matching_stems_and_the_offsets_above(source, options, kept):
    with mount(source, options=options) as mnt:
        assert checksums(mnt.path) == {f"Events/{name}": manifest(source)[f"Events/{name}"] for name in kept.split()}


def test_field_narrows_the_schema():
    with mount(KINDS, options="field=jets/pt") as mnt:
        (jets,) = schema(mnt / "Events")["fields"]
        assert [member["name"] for member in jets["item"]["fields"]] == ["pt"]


def test_link_counts_follow_the_selection():
    with mount(SAMPLE, options="field=Muon_p*") as mnt:
        assert (mnt / "Events/Muon_pt.offsets").stat().st_nlink == 2


@pytest.mark.parametrize(
    "options, kept",
    [("ntuple=R*", ("Runs/",)), ("ntuple=Runs,ntuple=outer/inner/Deep", ("Runs/", "outer/inner/Deep/"))],
)
def test_ntuple(options, kept):
    with mount(DIRECTORIES, options=options) as mnt:
        assert checksums(mnt.path) == {k: v for k, v in manifest(DIRECTORIES).items() if k.startswith(kept)}
        assert not (mnt / "Events").exists()


@pytest.mark.parametrize(
    "options", ["field=nope", "field=MET_pt,field=nope", "ntuple=nope", "ntuple=Events,ntuple=nope"]
)
def test_a_pattern_that_matches_nothing_is_an_error(options):
    assert "nope" in refused(SAMPLE, "-o", options)
