"""What the tests of rntuple share."""

import contextlib
import json
import os
import pty
import subprocess
from pathlib import Path
from typing import Any

import pytest

from support import FIXTURES, corpus, manifest, program, run, valid_fixtures
from support.manifests import sha256

USAGE, NOT_FOUND, DAMAGED, UNSUPPORTED, IO, DENIED, EXISTS = range(2, 9)
SMALL, BULK, KINDS = (FIXTURES / f"{name}.root" for name in ("small", "bulk", "kinds"))
CODES = {"bool": "B", "char": "B", "byte": "B", "f32": "f", "f64": "d", "tags": "b"}
CODES |= dict(zip("i8 i16 i32 i64 u8 u16 u32 u64".split(), "bhiqBHIQ", strict=True))

every_source = pytest.mark.parametrize("source", valid_fixtures() + corpus(), ids=lambda path: path.stem)


def rntuple(*arguments: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[Any]:
    done = run(program("rntuple"), *arguments, check=False, **{"timeout": 300, **options})
    assert done.returncode == status, done.stderr
    return done


def failure(status: int, *arguments: object) -> str:
    """The one line of a run that fails and writes nothing."""
    done = rntuple(*arguments, status=status)
    assert not done.stdout and done.stderr.startswith("rntuple: ") and done.stderr.count("\n") == 1, done
    return str(done.stderr)


def on_terminal(*arguments: object) -> bytes:
    """What a run prints when stdout and stderr are a terminal."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([program("rntuple"), *map(str, arguments)], stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown


def ntuples(source: Path) -> list[dict[str, Any]]:
    return [item for item in json.loads(rntuple("ls", "--json", source).stdout)["ntuples"] if not item["attribute_set"]]


def code_of(path: str) -> str:
    return CODES.get(path.rpartition(".")[2], "q")


def columns(source: Path, prefix: str = "") -> dict[str, bytes]:
    """The column files whose paths start with `prefix`, each checked against ROOT's checksum."""
    wanted = {path: checksum for path, checksum in manifest(source).items() if path.startswith(prefix)}
    found = {path: rntuple("cat", source, "--", path, text=False).stdout for path in wanted}
    assert {path: sha256(data) for path, data in found.items()} == wanted
    return found
