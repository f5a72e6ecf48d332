"""uproot reads and updates what rntuple writes."""

import array
import warnings

import pytest
import uproot
from writing import export, make, ntuple_folders, refusal

from tool import every_source, rntuple

# uproot misreads a late field that hadd has merged, so here the original is the one that is wrong.
MISREAD = {"hadd-of-late-extended"}


def as_text(entries, field):
    """So that NaN equals NaN. Awkward Array cannot list the fixed arrays that uproot makes."""
    try:
        return repr(entries[field].tolist())
    except TypeError:
        return None


def read(path, name):
    with warnings.catch_warnings(record=True) as caught, uproot.open(path) as file:
        warnings.simplefilter("always")
        entries = file[name].arrays()
        sample = entries[:: 1 + len(entries) // 2000]
        values = {field: as_text(sample, field) for field in entries.fields}
        return values, {str(warning.message) for warning in caught}


@every_source
def test_same_arrays_as_from_the_original(source, tmp_path):
    top, out, n_compared = export(tmp_path / "top", source), tmp_path / "out.root", 0
    for folder in ntuple_folders(top):
        try:
            original, complaints = read(source, str(folder.relative_to(top)))
        except Exception:  # it lacks bare containers, split blobs and more
            continue
        if refusal(folder, "pack") or source.stem in MISREAD:
            continue
        rntuple("pack", "--force", "--drop-attributes", "--name=T", folder, out)
        ours, new_complaints = read(out, "T")
        assert [field for field in original if ours.get(field) != original[field]] == []
        assert new_complaints <= complaints
        n_compared += 1
    if not n_compared:
        pytest.skip("uproot cannot read the original, or rntuple refuses it")


def test_update_in_turns(tmp_path):
    folder, out = make(tmp_path / "T", {"x.i32": array.array("i", range(100))}), tmp_path / "out.root"
    rntuple("pack", folder, out)
    with uproot.update(out) as file:
        file["note"] = "added by uproot"
    rntuple("pack", "--append", "--name=U", folder, out)
    with uproot.open(out) as file:
        assert file["note"] == "added by uproot"
        assert file["T"].arrays().x.tolist() == file["U"].arrays().x.tolist() == list(range(100))
