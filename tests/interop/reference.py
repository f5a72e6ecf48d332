"""ROOT's programs."""

import functools
import os
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from support import FIXTURES, checksums, program, root_prefix, run


def root_program(name: object, *arguments: object, **options: Any) -> subprocess.CompletedProcess[Any]:
    programs = root_prefix() / "bin"
    return run(
        programs / str(name), *arguments, env={"PATH": f"{programs}:{os.environ['PATH']}"}, timeout=900, **options
    )


@functools.cache
def compiled(source: Path) -> Path:
    """A program built against ROOT, which stays in the build tree."""
    target, root = program("rntuple").parents[1] / "tests/interop" / source.stem, root_prefix()
    if not target.exists() or target.stat().st_mtime < source.stat().st_mtime:
        draft = target.with_suffix(f".{os.getpid()}")
        flags = [
            "-O1",
            "-std=c++20",
            "-fno-access-control",
            f"-I{root}/include",
            f"-L{root}/lib",
            f"-Wl,-rpath,{root}/lib",
        ]
        libraries = [f"-l{name}" for name in ("Core", "RIO", "Tree", "ROOTNTuple", "ROOTDataFrame", "ROOTVecOps")]
        root_program(f"{platform.machine()}-conda-linux-gnu-c++", *flags, source, "-o", draft, *libraries, "-pthread")
        draft.rename(target)
    return target


def flatten(path: Path, target: Path) -> None:
    """Writes the column files as ROOT reads them. ROOT must not complain."""
    assert not root_program(compiled(FIXTURES / "generate/expected.cxx"), path, target).stderr


def root_reads(path: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        flatten(path, Path(scratch))
        return checksums(Path(scratch))


def use(*arguments: object) -> subprocess.CompletedProcess[Any]:
    """Runs use.cxx."""
    return root_program(compiled(Path(__file__).with_name("use.cxx")), *arguments, check=False)
