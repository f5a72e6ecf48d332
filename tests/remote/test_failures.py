"""Retries, deadlines and cancellation."""

import contextlib
import time

import pytest

from remote.mock import Mock, answer, behave, cut, stall
from remote.servers import Nginx
from remote.shell import DATA, FOREVER, Cost, Failure, scattered, shell
from support import wait_until


@pytest.mark.parametrize("script", [*map(answer, [408, 429, 500, 502, 503, 504]), cut(0), cut(20_000)])
def test_a_passing_fault_is_retried(mock, script):
    with shell() as storage:
        mock.once = [script]
        source = storage.open(mock.url)
        mock.once = [script, script]
        assert storage.read(source) == Cost(transactions=3, retries=2)
    assert len(mock.seen) == 5


def test_only_the_failed_ranges_are_asked_for_again(mock):
    with shell() as storage:
        source = storage.open(mock.url)
        mock.once = [answer(503), behave, cut(10)]
        assert storage.read(source, scattered(50)).transactions == 52


def test_retry_after_is_obeyed(mock):
    mock.once = [answer(429, Retry_After=1)]
    with shell() as storage:
        start = time.monotonic()
        storage.open(mock.url)
        assert time.monotonic() - start >= 1


@pytest.mark.parametrize("when", [2 * FOREVER, 2**63 - 1, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_retry_after_past_the_deadline_is_shortened(mock, when):
    with shell(9) as storage:
        source = storage.open(mock.url)
        mock.once = [answer(503, Retry_After=when)]
        start = time.monotonic()
        assert storage.read(source) == Cost(2, 1)
        assert time.monotonic() - start >= 1


def test_a_stalled_connection_is_replaced_before_the_deadline(mock):
    with shell(9) as storage:
        source = storage.open(mock.url)
        mock.once = [stall()]
        assert storage.read(source) == Cost(2, 1)


@pytest.mark.parametrize("script", [stall(), stall(1000), answer(503)], ids=["silent", "mid-body", "busy"])
def test_a_host_that_times_out_fails_fast_and_then_heals(mock, script):
    with shell(1) as storage:
        source, other = storage.open(mock.url), storage.open(mock.url)
        mock.always = script
        with pytest.raises(Failure, match=r"EIO: timed out \(the limit is 1 s\)"):
            storage.read(source)
        n_requests = len(mock.seen)
        assert n_requests < 12
        with pytest.raises(Failure, match="EIO: .*a moment ago"):
            storage.read(other)
        assert len(mock.seen) == n_requests
        mock.always = behave
        wait_until(lambda: storage.can_read(source), "the host to heal")


def test_one_stalled_file_does_not_condemn_its_host(mock):
    with shell(2) as storage:
        slow, fast = storage.open(f"{mock.origin}/slow"), storage.open(mock.url)
        mock.always = lambda exchange: exchange.path == "/slow" and stall()(exchange)
        waiting = storage.start_read(slow)
        wait_until(lambda: len(mock.seen) > 2, "the request")
        storage.read(fast)
        with pytest.raises(Failure, match="timed out"):
            storage.result(waiting)
        storage.read(fast)


def test_silent_hosts_delay_no_other_and_cancelling_ends_their_calls(mock):
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(Mock()) for _ in range(4)]
        storage = stack.enter_context(shell(FOREVER, launcher=["prlimit", "--nofile=256"]))
        live = storage.open(mock.url)
        waiting = []
        for server in silent:
            source = storage.open(server.url)
            server.always = stall()
            waiting += [storage.start_read(source, scattered(20)) for _ in range(16)]
            waiting += [storage.send("open", server.url)]
        wait_until(lambda: sum(len(server.seen) - 1 for server in silent) >= 64, "every shared connection to stall")
        storage.read(live, scattered(100))
        storage.send("cancel")
        for number in waiting:
            with pytest.raises(Failure, match="EIO: .*cancelled"):
                storage.result(number)
        with pytest.raises(Failure, match="cancelled"):
            storage.read(live)


def test_cancelling_ends_the_pause_between_tries(mock):
    mock.always = answer(503, Retry_After=FOREVER // 2)
    with shell(FOREVER) as storage:
        waiting = storage.send("open", mock.url)
        wait_until(lambda: mock.seen, "the request")
        storage.send("cancel")
        with pytest.raises(Failure, match="cancelled"):
            storage.result(waiting)


def test_a_host_that_never_answered_is_not_waited_for():
    with Nginx() as server, shell(FOREVER) as storage:
        server.kill()
        with pytest.raises(Failure, match="EIO: .*connect"):
            storage.open(server.base + "a.root")


def test_a_read_outlasts_a_restart():
    with Nginx() as server, shell() as storage:
        source = storage.open(server.put("a.root", DATA))
        server.pause()
        waiting = storage.start_read(source, scattered(100))
        server.kill()
        server.start()
        storage.finish_read(waiting, scattered(100))
