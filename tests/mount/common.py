"""What several files of mount tests use."""

import array
import contextlib
import functools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from support import FIXTURES, Mount, checksums, column_files, manifest, mount, program

SMALL = FIXTURES / "small.root"
OTHER = FIXTURES / "other.root"  # the size and layout of SMALL, with other values
BULK = FIXTURES / "bulk.root"
KINDS = FIXTURES / "kinds.root"
SAMPLE = FIXTURES / "sample.root"
BLOCK = 4096

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@functools.cache
def contents(source: Path) -> dict[str, bytes]:
    """The bytes of each column file, which are checked here against ROOT's manifest."""
    with mount(source) as mounted:
        assert checksums(mounted.path) == manifest(source)
        return read_all(mounted.path)


def read_all(top: Path) -> dict[str, bytes]:
    return {str(path.relative_to(top)): path.read_bytes() for path in column_files(top)}


def names(top: Path) -> set[str]:
    return {str(path.relative_to(top)) for path in column_files(top)}


def schema(directory: Path) -> Any:
    return json.loads((directory / ".schema.json").read_bytes())


def int64s(data: bytes) -> list[int]:
    return array.array("q", data).tolist()


@contextlib.contextmanager
def opened(path: Path, flags: int = os.O_RDONLY) -> Iterator[int]:
    fd = os.open(path, flags)
    try:
        yield fd
    finally:
        os.close(fd)


@contextlib.contextmanager
def fails_with(*codes: int) -> Iterator[None]:
    with pytest.raises(OSError) as caught:
        yield
    assert caught.value.errno in codes, caught.value


def descriptors(daemon: Mount) -> list[str]:
    """What the daemon has open."""
    targets = []
    for link in Path(f"/proc/{daemon.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def process_status(daemon: Mount, name: str) -> int:
    """A number from /proc/PID/status; sizes are in KiB."""
    lines = Path(f"/proc/{daemon.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


@functools.cache
def sanitized() -> bool:
    """Whether the daemon has a sanitizer, which makes its memory use meaningless."""
    code = program("rntuplefs").read_bytes()
    return b"__asan_init" in code or b"__tsan_init" in code
