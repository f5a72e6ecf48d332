"""Writes the seeds of a fuzz target, made from the fixtures. Usage: seeds.py TARGET FOLDER RNTUPLE"""

import ctypes
import json
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
MAX_SEED_BYTES = 40_000
MAX_PACK_SEED_BYTES = 16_000
ANCHOR_START = bytes.fromhex("40000042 0002")


def expand(data: bytes, offset: int, stored: int, length: int) -> bytes:
    """A block that is raw, or one chunk of zstd. Empty for any other."""
    if stored == length or length > 100 * MAX_SEED_BYTES:
        return data[offset : offset + length] if stored == length else b""
    out = ctypes.create_string_buffer(length)
    frame = data[offset + 9 : offset + stored]
    size = ctypes.c_size_t
    made = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(out, size(length), frame, size(len(frame)))
    return out.raw if made == length else b""


def page_list_links(footer: bytes) -> Iterator[int]:
    """The position of each cluster group's envelope link."""
    at = 24 + struct.unpack_from("<q", footer, 24)[0]
    (count,) = struct.unpack_from("<I", footer, at + 8)
    at += 12
    for _ in range(count):
        yield at + 28
        at += struct.unpack_from("<q", footer, at)[0]


def envelopes(data: bytes) -> list[bytes]:
    """The header, footer and page lists of a file's first ntuple, uncompressed. Empty if that is not simple."""
    anchor = data.rfind(ANCHOR_START)
    if anchor < 0:
        return []
    found = [expand(data, *struct.unpack_from(">QQQ", data, anchor + at)) for at in (14, 38)]
    if not all(found) or found[1][0] != 2:
        return []
    for at in page_list_links(found[1]):
        length, stored, offset = struct.unpack_from("<QIQ", found[1], at)
        found.append(expand(data, offset, stored, length))
    return found if all(found) else []


def opened_up(data: bytes) -> bytes:
    """The file as a bare container with uncompressed envelopes at its end, where mutations reach their contents."""
    parts = envelopes(data)
    if not parts:
        return data
    header, footer, out = parts[0], bytearray(parts[1]), bytearray(data)
    for at, page_list in zip(page_list_links(parts[1]), parts[2:], strict=True):
        struct.pack_into("<QIQ", footer, at, len(page_list), len(page_list), len(out))
        out += page_list
    links = len(out), len(header), len(header), len(out) + len(header), len(footer), len(footer)
    fields = struct.pack(">4H7Q", 1, 0, 0, 0, *links, 0)
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64
    head = b"rntuple".ljust(89, b"\0") + b"\6Events" + ANCHOR_START + fields
    head += struct.pack("<Q", checksum(fields, ctypes.c_size_t(len(fields))))
    return head + out[len(head) :] + header + footer


def without_remarks(value: Any) -> Any:
    """A part of .schema.json without the longer keys that pack ignores, on which mutations would be lost."""
    if isinstance(value, dict):
        remarks = ("sources", "clusters", "stored_bytes", "file", "path", "dtype", "length")
        return {key: without_remarks(item) for key, item in value.items() if key not in remarks}
    return [without_remarks(item) for item in value] if isinstance(value, list) else value


def pack_input(options: int, files: list[tuple[str, bytes]]) -> bytes:
    """See pack_input.h."""
    return bytes([options]) + b"".join(b"\n--8<--%s\n%s" % (path.encode(), data) for path, data in files)


def directories(folder: Path) -> Iterator[bytes]:
    """An exported ntuple: whole and field by field, with its schema and without."""
    schema = without_remarks(json.loads((folder / ".schema.json").read_bytes()))
    files = {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
    by_name = {field["name"]: field for field in schema["fields"]}
    groups = [list(by_name)]
    for name, field in by_name.items():
        source = field.get("projected_from", "").split("/")[0]
        groups.append([source, name] if source in by_name else [name])
    for number, names in enumerate(groups):
        chosen = [(path, data) for path, data in files.items() if path.replace("/", ".").split(".")[0] in names]
        hints = ".schema.json", json.dumps({**schema, "fields": [by_name[name] for name in names]}).encode()
        yield pack_input(number % 16, [hints, *chosen])
        yield pack_input(number % 16 + 32, chosen)


def pack_seeds(rntuple: str, fixture: Path) -> Iterator[bytes]:
    if fixture.stat().st_size <= MAX_PACK_SEED_BYTES / 2:
        yield pack_input(0, [("x.u8", b"1"), (".existing", fixture.read_bytes())])
    with tempfile.TemporaryDirectory() as scratch:
        # Some fixtures are there to be refused.
        subprocess.run([rntuple, "export", fixture, Path(scratch, "all")], check=False, capture_output=True)
        for schema in sorted(Path(scratch).rglob(".schema.json")):
            yield from (seed for seed in directories(schema.parent) if len(seed) <= MAX_PACK_SEED_BYTES)


def seeds(target: str, data: bytes) -> Iterator[bytes]:
    if target == "envelopes":
        yield b"".join(struct.pack("<I", len(part)) + part for part in envelopes(data)[:3])
    elif target == "pages":
        for tag in b"ZS\1", b"ZL\b", b"L4\1", b"XZ\0", b"CS\b":
            if (at := data.find(tag)) >= 0:
                yield (
                    b"\1\10\3"
                    + data[at + 6 : at + 8]
                    + data[at : at + 9 + int.from_bytes(data[at + 3 : at + 6], "little")]
                )
    else:
        yield data
        yield opened_up(data)


def main(target: str, folder: str, rntuple: str) -> None:
    for path in sorted(FIXTURES.rglob("*.root")):
        if path.stat().st_size <= MAX_SEED_BYTES:
            made = pack_seeds(rntuple, path) if target == "pack" else seeds(target, path.read_bytes())
            for number, seed in enumerate(made):
                Path(folder, f"{path.stem}-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
