"""Manifests: the SHA-256 of each column file of NAME.root as ROOT reads it, kept in NAME.sha256."""

import hashlib
import mmap
import os
from collections.abc import Callable, Iterator
from pathlib import Path


def manifest(source: Path) -> dict[str, str]:
    """Maps the path of each column file to its checksum."""
    return {line[66:]: line[:64] for line in source.with_suffix(".sha256").read_text().split("\n") if line}


def column_files(top: Path) -> Iterator[Path]:
    """The column files under `top`: no dot file and no view. A directory that cannot be listed raises."""
    for path in sorted(top.iterdir()):
        if path.name.startswith(".") or path.suffix == ".arrow":
            continue
        if path.is_dir():
            yield from column_files(path)
        else:
            yield path


def read_mapped(path: Path) -> bytes:
    with open(path, "rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return b""
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as view:
            return view[:]


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def checksums(top: Path, load: Callable[[Path], bytes] = Path.read_bytes) -> dict[str, str]:
    """What `manifest` gives, taken from the files under `top`."""
    return {str(path.relative_to(top)): sha256(load(path)) for path in column_files(top)}
