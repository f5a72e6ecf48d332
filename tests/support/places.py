"""Where the programs and the test data are."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "tests" / "fixtures"


def program(name: str) -> Path:
    """A program under test, from $RNT_BIN."""
    return Path(os.environ.get("RNT_BIN", REPOSITORY / "build" / "dev" / "bin"), name).absolute()


def preloading(group: str, name: str) -> dict[str, str]:
    """The variables that load a library of `rnt_add_preload` into a program under test."""
    library = program("rntuple").parents[1] / "tests" / group / f"lib{name}.so"
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def require_program(name: str) -> str:
    """The path of an installed program. Skips the test without it."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin") or pytest.skip(f"{name} is not installed")


def root_prefix() -> Path:
    """The installation of ROOT. Skips the test without it."""
    return Path(os.environ.get("RNT_ROOT_PREFIX") or pytest.skip("RNT_ROOT_PREFIX names no installation of ROOT"))


def _with_manifests(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.root") if path.with_suffix(".sha256").exists())


def valid_fixtures() -> list[Path]:
    """Every fixture that has a manifest."""
    return _with_manifests(FIXTURES)


def corpus() -> list[Path]:
    """Every file under $RNT_CORPUS that has a manifest; none if that is unset."""
    folder = os.environ.get("RNT_CORPUS")
    return _with_manifests(Path(folder)) if folder else []
