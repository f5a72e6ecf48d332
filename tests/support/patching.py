"""Files that ROOT cannot be made to write: an uncompressed fixture, patched, with its checksums repaired."""

import ctypes
import struct
from pathlib import Path
from typing import Any, Self

from support.places import FIXTURES

ANCHOR_START = bytes.fromhex("40000042 0002")
ANCHOR_BYTES = 78
PAGE_LIST = 3  # an envelope type
TFILE_BEGIN = 100


def xxh3(data: bytes | bytearray) -> int:
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    function.restype, function.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    return int(function(bytes(data), len(data)))


def _wide_key(class_name: bytes, name: bytes, offset: int, payload_bytes: int) -> bytes:
    strings = b"".join(bytes([len(text)]) + text for text in (class_name, name, b""))
    size = 34 + len(strings)
    return (
        struct.pack(">iHIIHhQQ", size + payload_bytes, 1004, payload_bytes, 0, size, 1, offset, TFILE_BEGIN) + strings
    )


class Patch:
    """Edits a file of one uncompressed ntuple: `Patch().feature_flag(37).save(path)`.

    Fields and columns are numbered as stored. small.root has energy, charge, hits and the items of hits, 0 to 3.
    """

    def __init__(self, source: Path = FIXTURES / "small.root") -> None:
        self.data = bytearray(source.read_bytes())
        self._anchor = self.data.index(ANCHOR_START)
        self._header: int = self._get(">Q", self._anchor + 14)
        self._footer: int = self._get(">Q", self._anchor + 38)
        self._wide_names: tuple[bytes, bytes] | None = None

    def feature_flag(self, bit: int, in_footer: bool = False) -> Self:
        at = (self._footer if in_footer else self._header) + 8
        return self._set("<Q", at, self._get("<Q", at) | 1 << bit)

    def column_type(self, column: int, code: int) -> Self:
        return self._set("<H", self._record(1, column), code)

    def field_role(self, field: int, role: int) -> Self:
        return self._set("<H", self._record(0, field) + 12, role)

    def field_name(self, field: int, name: bytes) -> Self:
        """The new name may be shorter than the old, whose spare bytes then go to the end of the record."""
        start = self._record(0, field)
        at, end = start + 16, start - 8 + self._get("<q", start - 8)
        rest = struct.pack("<I", len(name)) + name + self.data[at + 4 + self._get("<I", at) : end]
        assert len(rest) <= end - at, "the name is too long"
        self.data[at:end] = rest.ljust(end - at, b"\0")
        return self

    def epoch(self, epoch: int) -> Self:
        return self._set(">H", self._anchor + 6, epoch)

    def wide(self, name: bytes = b"Events", class_name: bytes = b"ROOT::RNTuple") -> Self:
        """Gives the file header, the directory and the keys the forms they have beyond 2 GB."""
        self._wide_names = class_name, name
        return self

    def pre_release(self) -> Self:
        return self.epoch(0).wide(class_name=b"ROOT::Experimental::RNTuple")

    def save(self, path: Path) -> Path:
        old, new = self._seal(self._header)
        self.data = self.data.replace(old, new)  # the footer and each page list repeat the header's checksum
        self._seal(self._footer)
        at = -1
        while (at := self.data.find(new, at + 1)) >= 0:
            if self._get("<H", at - 8) == PAGE_LIST:
                self._seal(at - 8)
        end = self._anchor + ANCHOR_BYTES - 8
        self._set(">Q", end, xxh3(self.data[self._anchor + 6 : end]))
        path.write_bytes(self._widened(*self._wide_names) if self._wide_names else self.data)
        return path

    def _get(self, form: str, at: int) -> Any:
        return struct.unpack_from(form, self.data, at)[0]

    def _set(self, form: str, at: int, value: int) -> Self:
        struct.pack_into(form, self.data, at, value)
        return self

    def _record(self, list_number: int, index: int) -> int:
        """Where the content of a record starts, in the header's list of fields (0) or of columns (1)."""
        at = self._header + 16
        for _ in "name", "description", "writer":
            at += 4 + self._get("<I", at)
        for _ in range(list_number):
            at -= self._get("<q", at)
        at += 12
        for _ in range(index):
            at += self._get("<q", at)
        return at + 8

    def _seal(self, envelope: int) -> tuple[bytes, bytes]:
        """Renews an envelope's checksum. Returns the old one and the new."""
        end = envelope + (self._get("<Q", envelope) >> 16) - 8
        old = bytes(self.data[end : end + 8])
        self._set("<Q", end, xxh3(self.data[envelope:end]))
        return old, bytes(self.data[end : end + 8])

    def _widened(self, class_name: bytes, name: bytes) -> bytearray:
        data = self.data.copy()
        key = _wide_key(class_name, name, len(data), ANCHOR_BYTES)
        data += key + data[self._anchor : self._anchor + ANCHOR_BYTES]
        key_list = len(data)
        data += _wide_key(b"", b"wide.root", key_list, 4 + len(key)) + struct.pack(">i", 1) + key

        version, begin, _, *rest = struct.unpack_from(">iiIIIIIBIII18s", data, 4)
        struct.pack_into(">iiQQIIIBIQI18s", data, 4, version + 1000000, begin, len(data), *rest)
        data[40] = 8  # the width of offsets
        directory = begin + rest[3]
        _, created, modified, _, name_bytes, own, parent, _, uuid = struct.unpack_from(">HIIIIIII18s", data, directory)
        fields = 1005, created, modified, len(data) - key_list, name_bytes, own, parent, key_list, uuid
        struct.pack_into(">HIIIIQQQ18s", data, directory, *fields)
        return data
