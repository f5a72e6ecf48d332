"""The data sets that every view is checked on, and their column files as .schema.json describes them."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from support import FIXTURES, corpus, root_prefix, run, valid_fixtures


def _case(*names: str, options: str = "") -> Any:
    return pytest.param([FIXTURES / f"{name}.root" for name in names], options, id=f"{'+'.join(names)}:{options}")


_UNEVEN = [f"chain/{name}" for name in ("field-missing", "a", "empty", "member-missing", "c", "field-missing")]
_CASES = [
    *(pytest.param([source], "", id=source.stem) for source in valid_fixtures() + corpus()),
    _case("chain/a", "chain/b", "chain/c"),
    _case("chain/empty", "chain/a", "chain/empty", "chain/empty", "chain/b", "chain/empty"),
    _case("chain/a", "chain/other-type", "chain/ntuple-missing"),
    _case(*_UNEVEN),
    _case(*_UNEVEN, options="missing=zero"),
    _case(*_UNEVEN, options="missing=zero,field=choice/_1,field=point/v,field=hits"),
    _case("kinds", "kinds"),
    _case("kinds", "kinds", options="field=jets/pt,field=variants/_1/_0,field=bitset,field=map/_1"),
    _case("kinds", "late-fields", "columnless", "zero-length-arrays", "no-entries", options="missing=zero"),
    _case("columnless", "columnless"),
    _case("zero-length-arrays", "zero-length-arrays"),
    _case("late-fields", "late-fields"),
    _case("projected", "projected", options="field=n32,field=jet_pt"),
    _case("scalars-split", "scalars-plain"),
    _case("tiny-pages", "clusters", "bare", options="pool_size=1K"),
]
every_dataset = pytest.mark.parametrize("sources, options", _CASES)


def ntuples(top: Path) -> Iterator[tuple[Path, Any]]:
    """The directory and schema of each ntuple in a mount, without attribute sets."""
    for path in sorted(top.iterdir()):
        if (path / ".schema.json").exists():
            yield path, json.loads((path / ".schema.json").read_bytes())
        elif path.is_dir() and not path.name.startswith("."):
            yield from ntuples(path)


def column(path: Path, dtype: str = "<i8") -> Any:
    return np.frombuffer(path.read_bytes(), dtype)


def written_by_root(macro: str, folder: Path) -> Path:
    """The file that MACRO.cxx, beside this one, writes."""
    programs, call = root_prefix() / "bin", f'{Path(__file__).with_name(macro)}.cxx("{macro}.root")'
    run(programs / "root", "-l", "-b", "-q", call, cwd=folder, env={"PATH": f"{programs}:{os.environ['PATH']}"})
    return folder / f"{macro}.root"
