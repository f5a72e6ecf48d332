"""pyarrow, pandas, Polars and DuckDB open the Arrow view in place, and find the same values in it."""

import gc

import pyarrow as pa

from support import FIXTURES, mount
from views.clients import READERS
from views.datasets import every_dataset, ntuples

MAX_ENTRIES = 200  # that are compared as Python objects, from each end
MAX_BYTES = 16 << 20  # larger files take long and show nothing more


def ends(table):
    return [repr(column[:MAX_ENTRIES].to_pylist() + column[-MAX_ENTRIES:].to_pylist()) for column in table.columns]


def disagreeing_readers(path):
    table = pa.ipc.open_file(path.read_bytes()).read_all()
    names = list({name.lower(): name for name in reversed(table.column_names)}.values())[::-1]  # as DuckDB sees them
    expected = len(table), ends(table.select(names))
    tables = ((reader, read(path, names)) for reader, read in READERS.items())
    return [reader for reader, found in tables if (len(found), ends(found)) != expected]


@every_dataset
def test_clients_agree(sources, options):
    with mount(*sources, "-o", "strings=binary", options=options) as mnt:
        for directory, schema in ntuples(mnt.path):
            path = directory.with_name(f"{directory.name}.arrow")
            if schema["fields"] and path.stat().st_size <= MAX_BYTES:
                assert disagreeing_readers(path) == [], path
        gc.collect()  # a mapping would keep the daemon alive


def test_clients_agree_on_text():
    with mount(FIXTURES / "kinds.root") as mnt:
        assert disagreeing_readers(mnt / "Events.arrow") == []
        gc.collect()


def test_duckdb_renames_a_field_that_differs_only_in_case():
    with mount(FIXTURES / "names.root") as mnt:
        ((directory, _),) = ntuples(mnt.path)
        table = READERS["duckdb-read"](directory.with_name(f"{directory.name}.arrow"), ["case", "Case_1"])
        for name, found in zip(["case", "Case"], table.columns, strict=True):
            assert found.to_numpy().tobytes() == (directory / f"{name}.i8").read_bytes()
        gc.collect()
