"""What the tests of pack and merge share."""

import array
import json
import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import FIXTURES, checksums, manifest, preloading, program, run
from tool import code_of, rntuple  # type: ignore[attr-defined]  # tests/tool/tool.py; see conftest.py

CHAINS = [
    "kinds kinds",
    "late-fields late-fields",
    "representations representations",
    "scalars-split scalars-plain",
    "streamer streamer",
    "columnless columnless",
    "split-blobs split-blobs",
    "chain/empty chain/a chain/empty chain/b --ntuple=Events",
    "chain/field-missing chain/a chain/member-missing --missing=zero --ntuple=Events",
    "scalars-split late-fields --missing=zero",
    "no-entries scalars-split kinds --missing=zero",
    "projected projected --field=n32 --field=jet_pt",
    "kinds --field=jets/pt --field=bitset --field=map/_1",
]


def chain(words: str) -> list[object]:
    """The arguments for the names of fixtures, and options."""
    return [word if word.startswith("--") else FIXTURES / f"{word}.root" for word in words.split()]


def export(target: Path, *arguments: object) -> Path:
    rntuple("export", *arguments, target)
    return target


def contents(*arguments: object) -> dict[str, str]:
    """The checksums of the column files of a source."""
    with tempfile.TemporaryDirectory() as scratch:
        return checksums(export(Path(scratch, "all"), *arguments))


def within(sums: dict[str, str], folder: str) -> dict[str, str]:
    return {path.removeprefix(f"{folder}/"): value for path, value in sums.items() if path.startswith(f"{folder}/")}


def schema(source: Path, name: str = "Events") -> Any:
    return json.loads(rntuple("cat", source, f"{name}/.schema.json").stdout)


def fields(source: Path, name: str = "Events") -> dict[str, Any]:
    return {field["name"]: field for field in schema(source, name)["fields"]}


def meaning(value: Any) -> Any:
    """A part of .schema.json without what says how it is stored."""
    if isinstance(value, dict):
        storage = ("sources", "clusters", "encodings", "stored_bytes")
        return {key: meaning(item) for key, item in value.items() if key not in storage}
    return [meaning(item) for item in value] if isinstance(value, list) else value


def ntuple_folders(top: Path) -> Iterator[Path]:
    return (path.parent for path in sorted(top.rglob(".schema.json")) if ".attributes" not in path.parts)


def expected(source: Path, top: Path, folder: Path) -> dict[str, str]:
    """What ROOT reads of one ntuple of a source, without its attribute sets."""
    sums = within(manifest(source), str(folder.relative_to(top)))
    return {path: value for path, value in sums.items() if not path.startswith(".attributes/")}


def refusal(folder: Path, command: str) -> str | None:
    """Part of the message for an ntuple that cannot be written."""
    text = (folder / ".schema.json").read_text(errors="replace")
    if command == "pack" and '"kind":"bytes"' in text:
        return "a streamer field cannot be packed"
    names = [field["name"] for field in json.loads(text)["fields"]]
    return "ROOT forbids" if any(set(name) & set("./ \\") for name in names) else None


def make(folder: Path, files: dict[str, Any]) -> Path:
    """Writes each list of numbers, or each bytes, as a file."""
    for name, values in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(values if isinstance(values, bytes) else array.array(code_of(name), values))
    return folder


def noise(folder: Path, size: int) -> Path:
    return make(folder, {"x.u8": random.Random(1).randbytes(size)})


def interrupted(how: str, original: Path | None, out: Path, *arguments: object, **env: str) -> Iterator[Any]:
    """Runs rntuple once for each of its writes, stopped there, with `out` a fresh copy of `original` or absent."""
    env |= preloading("write", "interrupt") | {"INTERRUPT_HOW": how}
    for at in range(1, 100):
        out.unlink(missing_ok=True)
        if original:
            shutil.copyfile(original, out)
        done = run(program("rntuple"), *arguments, check=False, env={**env, "INTERRUPT_AT": str(at)})
        if not done.returncode:
            assert at > 5
            return
        assert done.returncode == -9 if how == "kill" else "No space left on device" in done.stderr, done
        yield done
    raise AssertionError("it never ends")
