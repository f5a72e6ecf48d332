"""Each way to read some columns of an Arrow file in place that docs/python.md names. All give a pyarrow table."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset


def _pyarrow_mapped(path: Path, names: list[str]) -> pa.Table:
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).read_all().select(names)


def _pyarrow_read(path: Path, names: list[str]) -> pa.Table:
    return pyarrow.dataset.dataset(path, format="arrow").to_table(columns=names)


def _pandas(path: Path, names: list[str]) -> pa.Table:
    frame, schema = pd.read_feather(path, columns=names), pyarrow.dataset.dataset(path, format="arrow").schema
    return pa.table({name: pa.array(frame[name].to_numpy(), schema.field(name).type) for name in names})


def _duckdb(events: object, names: list[str]) -> pa.Table:
    columns = ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)
    with duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}) as db:
        db.register("events", events)
        return db.sql(f"SELECT {columns} FROM events").to_arrow_table()


def _duckdb_mapped(path: Path, names: list[str]) -> pa.Table:
    with pa.memory_map(str(path)) as file:
        return _duckdb(pa.ipc.open_file(file).read_all(), names)


READERS: dict[str, Callable[[Path, list[str]], pa.Table]] = {
    "pyarrow-mmap": _pyarrow_mapped,
    "pyarrow-read": _pyarrow_read,
    "pandas": _pandas,
    "polars-read": lambda path, names: pl.read_ipc(path, columns=names).to_arrow(),
    "polars-scan": lambda path, names: pl.scan_ipc(path).select(names).collect().to_arrow(),
    "duckdb-mmap": _duckdb_mapped,
    "duckdb-read": lambda path, names: _duckdb(pyarrow.dataset.dataset(path, format="arrow"), names),
}
