"""A query on 2 of the 30 columns of an Arrow file reads little more than those."""

import pyarrow.compute
import pytest

from support import mount, read_metrics
from views.clients import READERS
from views.datasets import written_by_root

ENTRIES = 3_000_000
WANTED_BYTES = 2 * 4 * ENTRIES


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return written_by_root("wide", tmp_path_factory.mktemp("wide"))


@pytest.mark.parametrize("reader", READERS)
def test_two_columns_of_thirty(wide, reader):
    with mount(wide) as mnt:
        table = READERS[reader](mnt / "Events.arrow", ["c07", "c19"])
        sums = [pyarrow.compute.sum(column).as_py() for column in table.columns]
        del table
        metrics = read_metrics(mnt.path)
    assert sums == [ENTRIES * (499.5 + 100 * column + 1) for column in (7, 19)]
    served, decoded = metrics["szServed"] / WANTED_BYTES, metrics["szUnzip"] / WANTED_BYTES
    print(f"{reader}: served {served:.2f} and decoded {decoded:.2f} times the two columns")
    # The whole table is 15 times. The kernel reads past each end of a column, and the pages there are decoded whole.
    assert 1 <= served < 1.6 and 1 <= decoded < 1.7
