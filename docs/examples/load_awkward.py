"""Any ntuple as an Awkward Array over mapped columns. Usage: python3 load_awkward.py mnt/Events [FIELD...]"""

import json
import sys
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import Content, IndexedOptionArray, ListOffsetArray, NumpyArray, RecordArray, RegularArray
from awkward.index import Index64


def column(path: Path, dtype: str = "<i8") -> np.ndarray:
    return np.asarray(np.memmap(path, dtype, "r")) if path.stat().st_size else np.empty(0, dtype)


def build(directory: Path, field: dict[str, Any], length: int) -> Content:
    """The `length` instances of a field of .schema.json."""
    kind = field["kind"]
    if kind == "leaf":
        return NumpyArray(column(directory / field["file"], field["dtype"]))
    if kind == "array":
        return RegularArray(build(directory, field["item"], length * field["size"]), field["size"], length)
    if kind == "record":
        members = [build(directory, member, length) for member in field["fields"]]
        return RecordArray(members, [member["name"] for member in field["fields"]], length)
    if kind == "variant":  # a record of options: a union could not hold int64 beside double, nor a tag of -1
        tags, index = column(directory / field["tags"], "i1"), column(directory / field["index"])
        members = [
            option(tags == tag, index, build(directory, alternative, int(np.count_nonzero(tags == tag))))
            for tag, alternative in enumerate(field["fields"])
        ]
        return RecordArray(members, [alternative["name"] for alternative in field["fields"]], length)
    offsets = column(directory / field["offsets"])
    items = build(directory, field["item"], int(offsets[-1]))
    if kind == "optional":
        return option(offsets[1:] > offsets[:-1], offsets[:-1], items)
    if kind == "list":
        return ListOffsetArray(Index64(offsets), items)
    outer, inner = ("string", "char") if kind == "string" else ("bytestring", "byte")
    return ListOffsetArray(Index64(offsets), items.with_parameter("__array__", inner), parameters={"__array__": outer})


def option(present: np.ndarray, index: np.ndarray, items: Content) -> Content:
    return IndexedOptionArray.simplified(Index64(np.where(present, index, -1)), items)


def load(directory: Path, *names: str) -> ak.Array:
    """The named top-level fields, or all of them."""
    schema = json.loads((directory / ".schema.json").read_bytes())
    fields = {field["name"]: field for field in schema["fields"]}
    top = {"kind": "record", "fields": [fields[name] for name in names or fields]}
    return ak.Array(build(directory, top, schema["entries"]))


if __name__ == "__main__":
    load(Path(sys.argv[1]), *sys.argv[2:]).show(type=True)
