"""Bad input gets one line that names the file and the cause, status 1, and no mount."""

import os
import re

import pytest
from common import KINDS, SMALL

from support import FIXTURES, Patch, refused


def copy_of(name):
    return lambda path: path.write_bytes((FIXTURES / name).read_bytes())


CASES = {
    "missing": (lambda path: None, "no such file"),
    "empty": (lambda path: path.touch(), "empty|not a ROOT file"),
    "text": (lambda path: path.write_text("x,y\n1,2\n" * 100), "not a ROOT file"),
    "fifo": (os.mkfifo, "regular file"),
    "link-loop": (lambda path: path.symlink_to(path), "symbolic links"),
    "cut-in-the-header": (lambda path: path.write_bytes(SMALL.read_bytes()[:40]), "truncated"),
    "cut-in-half": (lambda path: path.write_bytes(KINDS.read_bytes()[:15000]), "truncated"),
    "never-closed": (copy_of("refused/never-closed.root"), "closed"),
    "never-closed-with-no-header": (lambda path: path.write_bytes(bytes(100) + SMALL.read_bytes()[100:1100]), "closed"),
    "ttree-only": (copy_of("refused/ttree-only.root"), "TTree.*(convert|RNTupleImporter)"),
    "pre-release": (Patch().pre_release().save, "pre-release"),
    "later-epoch": (Patch().epoch(2).save, "epoch 2|format 2"),
    "feature-flag": (Patch().feature_flag(37).save, "feature.* 37"),
    "feature-flag-in-footer": (Patch().feature_flag(5, in_footer=True).save, "feature.* 5"),
}


@pytest.mark.parametrize("flags", [[], ["-f"]], ids=["daemon", "foreground"])
@pytest.mark.parametrize("case", CASES)
def test_refusal(case, flags, tmp_path):
    make, cause = CASES[case]
    source = tmp_path / "input.root"
    make(source)
    (line,) = refused(*flags, source).splitlines()
    assert str(source) in line
    assert re.search(cause, line.replace(str(source), ""), re.IGNORECASE), line


def test_a_name_with_control_characters_stays_one_harmless_line(tmp_path):
    (line,) = refused(tmp_path / "two\nlines\x1b[2J.root").splitlines()
    assert line.isprintable()
