"""The timed Python clients, each a process of its own. They print seconds, without imports, then sums as rootread does.

Usage: clients.py uproot|uproot-arrow SOURCE FIELD...     SOURCE may be a URL or an @LIST
       clients.py arrow FILE.arrow FIELD...
       clients.py raw FILE...
       clients.py whole SOURCE
       clients.py csv|rewrite SOURCE OUT FIELD...
       clients.py mixed OUT SEED FIELDS ENTRIES
"""

import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import uproot

Piece = tuple[Any, Any]  # the offsets from 0, or None, and the values of consecutive entries


def sum_elements(values: Any) -> int:
    """As programs/sums.h has it."""
    return int(values.view(f"u{values.itemsize}").sum(dtype="u8" if values.itemsize == 8 else "u4"))


def sum_pieces(pieces: Iterable[Piece]) -> list[int]:
    offset_sum = value_sum = items = 0
    for offsets, values in pieces:
        if offsets is not None:
            offset_sum += sum_elements(offsets) + items * (len(offsets) - 1)
        items += len(values)
        value_sum = (value_sum + sum_elements(values)) % 2 ** max(32, 8 * values.itemsize)
    return [value_sum] if offsets is None else [offset_sum, value_sum]


def awkward_piece(array: Any) -> Piece:
    layout = ak.to_packed(array).layout
    return (layout.offsets.data, layout.content.data) if layout.is_list else (None, layout.data)


def arrow_piece(array: Any) -> Piece:
    if pa.types.is_large_list(array.type):
        return array.offsets.to_numpy(), array.values.to_numpy(zero_copy_only=False)
    return None, array.to_numpy(zero_copy_only=False)


def open_events(source: str) -> Any:
    """Over HTTP, uproot's own client: that of fsspec needs aiohttp."""
    options = {"handler": uproot.source.http.HTTPSource} if source.startswith("http") else {}
    return uproot.open(source, **options)["Events"]


def read_uproot(source: str, *fields: str) -> list[int]:
    sources = Path(source[1:]).read_text().splitlines() if source.startswith("@") else [source]
    arrays = [open_events(each).arrays(list(fields)) for each in sources]
    return [sum_ for field in fields for sum_ in sum_pieces(awkward_piece(array[field]) for array in arrays)]


def read_uproot_arrow(source: str, *fields: str) -> list[int]:
    events = open_events(source)
    tables = (ak.to_arrow_table(events.arrays([field]), extensionarray=False) for field in fields)
    return [sum_ for table in tables for sum_ in sum_pieces(map(arrow_piece, table.column(0).chunks))]


def read_arrow(path: str, *fields: str) -> list[int]:
    file = pa.ipc.open_file(pa.memory_map(path))
    batches = [file.get_batch(i) for i in range(file.num_record_batches)]
    return [sum_ for field in fields for sum_ in sum_pieces(arrow_piece(batch.column(field)) for batch in batches)]


def dtype_of(path: str) -> str:
    return "u8" if path.endswith(("64", ".offsets", ".index")) else "u4" if path.endswith("32") else "u1"


def read_raw(*paths: str) -> list[int]:
    return [sum_elements(np.memmap(path, dtype_of(path), "r")) for path in paths]


def write_csv(source: str, output: str, *fields: str) -> list[int]:
    arrays = open_events(source).arrays(list(fields))
    pd.DataFrame({field: arrays[field].to_numpy() for field in fields}).to_csv(output, index=False)
    return []


def rewrite(source: str, output: str, *fields: str) -> list[int]:
    """uproot gives each column one page."""
    arrays = open_events(source).arrays(list(fields))
    with uproot.recreate(output) as file:
        file.mkrntuple("Events", {field: arrays[field] for field in fields})
    return []


def read_whole(source: str) -> list[int]:
    open_events(source).arrays()
    return []


def write_mixed(output: str, seed: str, n_fields: str, n_entries: str) -> list[int]:
    random, n = np.random.default_rng(int(seed)), int(n_entries)

    def lists(values: Callable[[int], Any], length: int = n) -> Any:
        counts = random.poisson(3, length)
        return ak.unflatten(values(int(counts.sum())), counts)

    kinds: list[Callable[[], Any]] = [
        lambda: random.normal(size=n).astype("f4"),
        lambda: random.exponential(size=n),
        lambda: random.poisson(20, n).astype("i4"),
        lambda: random.random(n) < 0.1,
        lambda: lists(lambda size: random.normal(size=size).astype("f4")),
        lambda: lists(lambda size: lists(lambda inner: random.poisson(5, inner).astype("i2"), size)),
        lambda: ak.Array([f"trigger {number}" for number in random.poisson(50, n)]),
        lambda: ak.zip({"x": random.normal(size=n).astype("f4"), "id": np.arange(n)}),
    ]
    with uproot.recreate(output) as file:
        file.mkrntuple("Events", {f"f{i}": kinds[i % len(kinds)]() for i in range(int(n_fields))})
    return []


if __name__ == "__main__":
    JOBS: dict[str, Callable[..., list[int]]] = {
        "uproot": read_uproot,
        "uproot-arrow": read_uproot_arrow,
        "arrow": read_arrow,
        "raw": read_raw,
        "whole": read_whole,
        "mixed": write_mixed,
        "csv": write_csv,
        "rewrite": rewrite,
    }
    start = time.perf_counter()
    sums = JOBS[sys.argv[1]](*sys.argv[2:])
    print(time.perf_counter() - start, *sums)
