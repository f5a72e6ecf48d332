"""Where the pages of a fixture lie, according to ROOT. Fixtures with a NAME.pages file have this."""

from pathlib import Path
from typing import NamedTuple

CHECKSUM_BYTES = 8


class Page(NamedTuple):
    field: str  # ROOT's qualified name: "hits" for the offsets, "hits._0" for the items
    column: int
    cluster: int
    first: int  # the position of its first element in the whole column
    elements: int
    offset: int
    size: int  # as stored, without the checksum


def pages(source: Path, field: str | None = None) -> list[Page]:
    """The pages of one field, or of all, in the order of their elements."""
    rows = (line.split() for line in source.with_suffix(".pages").read_text().splitlines()[1:])
    return [Page(name, *map(int, numbers)) for name, *numbers in rows if field in (None, name)]


def damaged(source: Path, page: Page, target: Path) -> Path:
    """Writes a copy of `source` with one bit of `page` flipped."""
    data = bytearray(source.read_bytes())
    data[page.offset + page.size // 2] ^= 0x10
    target.write_bytes(data)
    return target
