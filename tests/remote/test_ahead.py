"""What is fetched, and what is decoded, before a reader of a remote file asks for it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from remote.mock import Mock, answer, behave, change, cut
from remote.servers import Nginx
from support import FIXTURES, manifest, mount, program, read_metrics, run, wait_until
from support.manifests import sha256
from support.processes import PATIENCE

BULK = FIXTURES / "bulk.root"
IN_FIELD_ORDER = [f"Events/{name}" for name in "counter.u32 flag.bool hits.offsets hits.u32 ramp.i64".split()]


@pytest.fixture(scope="module")
def url():
    with Nginx() as server:
        yield server.put("a.root", BULK)


def read(mounted, *columns):
    for column in columns:
        assert sha256((mounted / column).read_bytes()) == manifest(BULK)[column]
    return read_metrics(mounted.path)["nPageLoaded"]


def pages_of(*columns):
    with mount(BULK) as mounted:
        return read(mounted, *columns)


def other_bytes(script):
    def both(exchange):
        exchange.body = bytes(len(exchange.body))
        script(exchange)

    return both


SIZE = BULK.stat().st_size
BAD_TAILS = {
    "refused": answer(416),
    "failed": answer(500),
    "denied": answer(403),
    "cut": cut(5),
    "whole file": answer(200, bytes(SIZE)),
    "first bytes": answer(206, bytes(1000), Content_Range=f"bytes 0-999/{SIZE}"),
    "other version": other_bytes(change(ETag='"two"')),
    "other size": answer(206, bytes(1000), Content_Range="bytes 0-999/1000"),
    "endless redirect": answer(302, Location="/again"),
}


@pytest.mark.parametrize("script", [behave, *BAD_TAILS.values()], ids=["good", *BAD_TAILS])
def test_the_last_bytes_come_with_the_first_or_are_asked_for_again(script):
    with Mock(BULK.read_bytes()) as mock:
        mock.on_tail = script
        with mount(mock.url) as mounted:
            assert len(mock.seen) == (1 if script is behave else 2)
            assert read(mounted, IN_FIELD_ORDER[0])


@pytest.mark.parametrize("chosen", [[0], [0, 3], [1, 0]], ids=["one", "apart", "backwards"])
def test_other_columns_are_left_alone(url, chosen):
    columns = [IN_FIELD_ORDER[index] for index in chosen]
    with mount(url) as mounted:
        assert read(mounted, *columns) == pages_of(*columns)


def test_two_neighbours_bring_the_start_of_the_next(url):
    n_wanted = pages_of(*IN_FIELD_ORDER[:2])
    with mount(url) as mounted:
        read(mounted, *IN_FIELD_ORDER[:2])
        wait_until(lambda: read(mounted) > n_wanted, "the next column")
        assert read(mounted) < n_wanted + pages_of(IN_FIELD_ORDER[2]) / 4
        assert read(mounted, *IN_FIELD_ORDER[2:]) == pages_of(*IN_FIELD_ORDER)


def test_streamed_offsets_bring_the_start_of_their_items(url):
    n_wanted = pages_of(IN_FIELD_ORDER[2])
    with mount(url) as mounted:
        read(mounted, IN_FIELD_ORDER[2])
        wait_until(lambda: read(mounted) > n_wanted, "the items")
        assert read(mounted) < n_wanted * 4 / 3  # a quarter more, and the short pages that end clusters


def test_pages_far_ahead_are_fetched_but_not_decoded(url):
    column = IN_FIELD_ORDER[4]
    n_pages = pages_of(column)
    with mount(url, options="direct_io,threads=1") as mounted, open(mounted / column, "rb", buffering=0) as file:
        start = file.read(1 << 20)
        wait_until(lambda: read(mounted) == n_pages, "the whole column")
        assert read_metrics(mounted.path)["nPagePopulated"] < n_pages / 2
        assert sha256(start + file.read()) == manifest(BULK)[column]
        assert read(mounted) == read_metrics(mounted.path)["nPagePopulated"] == n_pages


@pytest.mark.parametrize("pool_size", ["100K", "400K", "2M"])
def test_readers_get_through_a_pool_that_fetched_pages_fill(url, pool_size):
    with mount(url, options=f"direct_io,pool_size={pool_size}") as mounted, ThreadPoolExecutor(10) as pool:
        assert all(pool.map(lambda column: read(mounted, column), IN_FIELD_ORDER * 2))


@pytest.mark.parametrize(
    "words",
    [
        ["cat", "{url}", "Events/energy.f32", "Events/charge.i32"],
        ["cat", "{url}", "Events.arrow"],
        ["show", "{url}"],
        ["export", "{url}", "{folder}/out"],
    ],
    ids=["cat", "arrow", "show", "export"],
)
def test_the_tool_asks_for_small_columns_together(words, tmp_path):
    small = FIXTURES / "small.root"
    first_pages, second_came, overlapped = threading.Lock(), threading.Event(), []

    def hold_the_first(_):
        if first_pages.acquire(blocking=False):
            overlapped.append(second_came.wait(PATIENCE / 4))
        second_came.set()

    with Mock(small.read_bytes()) as mock:
        mock.once, mock.always = [behave], hold_the_first
        run(program("rntuple"), *(word.format(url=mock.url, folder=tmp_path) for word in words), text=False)
    assert overlapped == [True]
