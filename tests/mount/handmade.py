"""Files put together from the specification, for what ROOT would refuse to write or take hours over."""

import struct
from collections.abc import Sequence
from pathlib import Path

from support.patching import ANCHOR_START, xxh3

PLAIN, COLLECTION, RECORD, VARIANT = range(4)  # roles
INT32, REAL32, INDEX64, SWITCH = 7, 12, 15, 16  # column types
BITS = {INT32: 32, REAL32: 32, INDEX64: 64, SWITCH: 96}
DATA = 256  # where the pages start

Page = tuple[int, bytes]  # its number of elements, and its bytes
Cluster = tuple[int, int, Sequence[Sequence[Page]]]  # its first entry, its number of entries, the pages of each column


def text(value: bytes) -> bytes:
    return struct.pack("<I", len(value)) + value


def record(content: bytes) -> bytes:
    return struct.pack("<q", 8 + len(content)) + content


def listed(items: Sequence[bytes], trailer: bytes = b"") -> bytes:
    content = b"".join(items) + trailer
    return struct.pack("<qI", -12 - len(content), len(items)) + content


def envelope(kind: int, payload: bytes) -> bytes:
    content = struct.pack("<Q", (len(payload) + 16) << 16 | kind) + payload
    return content + struct.pack("<Q", xxh3(content))


def field(name: bytes, parent: int, role: int = PLAIN, type_name: bytes | None = None, version: int = 0) -> bytes:
    if type_name is None:
        type_name = b"std::int32_t" if role == PLAIN else b""
    return record(struct.pack("<IIIHH", version, 0, parent, role, 0) + text(name) + text(type_name) + text(b"") * 2)


def column(field_id: int, kind: int = INT32, bits: int | None = None) -> bytes:
    return record(struct.pack("<HHIHH", kind, bits or BITS[kind], field_id, 0, 0))


def page(form: str, *values: int | tuple[int, ...]) -> Page:
    """Neither compressed nor given a checksum."""
    return len(values), b"".join(
        struct.pack(form, *v) if isinstance(v, tuple) else struct.pack(form, v) for v in values
    )


def build(
    path: Path,
    fields: Sequence[bytes],
    columns: Sequence[bytes],
    clusters: Sequence[Cluster],
    header_length: int | None = None,
    foreign: str = "",
) -> Path:
    """A bare container. `foreign` names an envelope, "footer" or "page list", that is to refer to another header."""
    names = text(b"Events") + text(b"") + text(b"test")
    header = envelope(1, bytes(8) + names + listed(fields) + listed(columns) + listed([]) * 2)
    data = bytearray()

    def place(n_elements: int, content: bytes) -> bytes:
        data.extend(content)
        return struct.pack("<iiQ", n_elements, len(content), DATA + len(data) - len(content))

    def header_checksum(holder: str) -> bytes:
        return bytes(8) if holder == foreign else header[-8:]

    summaries = [record(struct.pack("<QQ", first, n_entries)) for first, n_entries, _ in clusters]
    locations = [
        listed([listed([place(*one) for one in pages], bytes(12)) for pages in ranges]) for _, _, ranges in clusters
    ]
    page_list = envelope(3, header_checksum("page list") + listed(summaries) + listed(locations))
    link = struct.pack("<QiQ", len(page_list), len(page_list), DATA + len(data))
    group = record(struct.pack("<QQI", 0, sum(n_entries for _, n_entries, _ in clusters), len(clusters)) + link)
    footer = envelope(2, bytes(8) + header_checksum("footer") + record(listed([]) * 4) + listed([group]))

    at = DATA + len(data) + len(page_list)
    links = at, len(header), header_length or len(header), at + len(header), len(footer), len(footer)
    anchor = struct.pack(">4H7Q", 1, 0, 0, 0, *links, 0)
    head = b"rntuple".ljust(89, b"\0") + b"\6Events" + ANCHOR_START + anchor + struct.pack("<Q", xxh3(anchor))
    path.write_bytes(head.ljust(DATA, b"\0") + data + page_list + header + footer)
    return path
