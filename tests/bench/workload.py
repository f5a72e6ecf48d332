"""Fields of a source, and the column files that hold them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bench import data
from bench.model import Result, Sums
from bench.mounting import mount
from bench.setting import Setting


def files_of(field: Mapping[str, Any]) -> Iterator[str]:
    """The files of a field of .schema.json, in the order that the peers print their sums."""
    yield from (field[key] for key in ("offsets", "tags", "index", "file") if key in field)
    for child in [field["item"]] if "item" in field else field.get("fields", []):
        yield from files_of(child)


@dataclass
class Column:
    path: str  # from the root of the mount
    size: int
    names: list[str]  # its own, and those of its hard links


@dataclass
class Workload:
    setting: Setting
    locate: Callable[[], Path | str]  # called before every run, to put the source in the state that the row wants
    fields: Sequence[str]
    ntuple: str = "Events"

    @cached_property
    def _layout(self) -> tuple[list[str], list[Column]]:
        by_inode: dict[int, Column] = {}
        with mount(self.setting, self.locate()) as mounted:
            schema = json.loads((mounted.path / self.ntuple / ".schema.json").read_text())
            fields = {field["name"]: field for field in schema["fields"]}
            names = [name for field in self.fields for name in files_of(fields[field])]
            for name in names:
                status = (mounted.path / self.ntuple / name).stat()
                by_inode.setdefault(status.st_ino, Column(f"{self.ntuple}/{name}", status.st_size, []))
                by_inode[status.st_ino].names.append(name)
        return names, list(by_inode.values())

    @property
    def columns(self) -> list[Column]:
        """What the product reads: hard links once."""
        return self._layout[1]

    def paths(self, root: Path = Path()) -> list[Path]:
        return [root / column.path for column in self.columns]

    def name_sums(self, sums: Sequence[int]) -> Sums:
        """Takes a sum for each of `columns`."""
        return {name: sum_ for column, sum_ in zip(self.columns, sums, strict=True) for name in column.names}

    def parse_reader(self, output: str) -> Result:
        seconds, *sums = output.split()
        return Result(float(seconds), self.name_sums([int(word) for word in sums]))

    def parse_peer(self, output: str) -> Result:
        """A peer prints a sum for every file, linked or not, on its last line."""
        seconds, *sums = output.splitlines()[-1].split()
        return Result(float(seconds), dict(zip(self._layout[0], map(int, sums), strict=True)))


def generated(setting: Setting, name: str, fields: Sequence[str]) -> Workload:
    """Fields of a generated file that is in the page cache."""
    return Workload(setting, lambda: data.keep_in_memory(data.source(setting, name)), fields)
