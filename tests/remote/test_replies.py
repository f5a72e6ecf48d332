"""What is asked of an HTTP server, and which replies are believed."""

import os
import threading

import pytest

from remote.mock import Mock, answer, change
from remote.servers import Nginx, Xrootd
from remote.shell import DATA, HEAD_BYTES, OTHER_DATA, Cost, Failure, scattered, shell
from support.processes import PATIENCE

SIZE = len(DATA)
SIZES = [0, 1, HEAD_BYTES - 1, HEAD_BYTES, HEAD_BYTES + 1, SIZE]


def test_opening_is_one_request_for_each_end_and_a_read_one_for_each_range(mock):
    with shell() as storage:
        source = storage.open(mock.url)
        assert storage.read(source, [(SIZE - 1, 1)]) == Cost(transactions=1, retries=0)
    assert mock.sent("range") == [f"bytes=0-{HEAD_BYTES - 1}", f"bytes={SIZE - 1}-{SIZE - 1}"]
    assert [exchange.request["range"] for exchange in mock.tails] == ["bytes=-262144"]
    assert mock.sent("if-match") == [None, '"one"']
    assert source.mode == 0o444


def test_ranges_are_asked_for_at_once(mock):
    everyone = threading.Barrier(16, timeout=PATIENCE)
    with shell() as storage:
        source = storage.open(mock.url)
        mock.always = lambda _: everyone.wait()
        assert storage.read(source, scattered(16)) == Cost(16, 0)


@pytest.mark.parametrize("kind", [Nginx, Xrootd])
def test_files_of_any_size_open_on_real_servers(kind):
    with kind() as server, shell() as storage:
        for size in SIZES:
            server.put(f"{size}.root", DATA[:size])
            source = storage.open(f"{getattr(server, 'web', server.base)}{size}.root", DATA[:size])
            storage.read(source, [(0, size), (size - 1, 1)] if size else [])


def test_a_thousand_files_share_a_few_connections():
    with Nginx() as server, shell(launcher=["prlimit", "--nofile=256"]) as storage:
        url = server.put("a.root", DATA)
        opens = [storage.send("open", f"{url}?{index}") for index in range(1000)]
        sources = [storage.finish_open(number) for number in opens]
        for number in [storage.start_read(source, scattered(500)) for source in sources[:16]]:
            assert storage.finish_read(number, scattered(500)) == Cost(500, 0)
        assert len({source.host for source in sources}) == 1
        assert len(set(server.connections())) <= 32


def test_scheme_and_host_ignore_case_and_paths_may_be_typed_as_they_are():
    with Nginx() as server, Nginx() as other, shell() as storage:
        server.put("é b.root", DATA)
        typed = storage.open(f"HTTP://LocalHost:{server.port}/é b.root#fragment")
        encoded = storage.open(f"http://localhost:{server.port}/%C3%A9%20b.root")
        assert typed.host == encoded.host != storage.open(other.put("a.root", DATA)).host


@pytest.mark.parametrize(
    ("url", "failure"),
    [
        ("daos://pool/container", "EUNSUPPORTED: .*DAOS object stores are not supported"),
        ("DAOS://pool/container", "EUNSUPPORTED: .*DAOS"),
        ("ftp://127.0.0.1/a.root", "EUNSUPPORTED: .*ftp:// URLs are not supported"),
        ("http://", "EINVAL: .*malformed URL"),
        ("http://127.0.0.1:port/a.root", "EINVAL: .*malformed URL"),
        ("root://", "EINVAL: .*expected root://host"),
    ],
)
def test_bad_urls_are_refused(url, failure):
    with shell() as storage, pytest.raises(Failure, match=failure):
        storage.open(url)


def test_without_libcurl_the_message_says_what_to_install(mock, tmp_path):
    (tmp_path / "libcurl.so.4").touch()
    with shell(env={"LD_LIBRARY_PATH": tmp_path}) as storage:
        with pytest.raises(Failure, match="EUNSUPPORTED: .*install libcurl4"):
            storage.open(mock.url)


@pytest.mark.parametrize("script", [answer(200), answer(416), answer(416, b"page", Content_Range="bytes */0")])
def test_an_empty_file_opens(mock, script):
    mock.always = script
    with shell() as storage:
        assert storage.open(mock.url, b"").size == 0


def test_a_server_that_refuses_a_range_past_the_end_is_asked_again():
    with Mock(DATA[:1000]) as mock, shell() as storage:
        mock.once = [answer(416, Content_Range="bytes */1000")]
        storage.open(mock.url, DATA[:1000])
        assert mock.sent("range")[1:] == ["bytes=0-999"]


@pytest.mark.parametrize("length", [{}, {"Content_Length": None}], ids=["length", "no length"])
def test_ignored_ranges_are_borne_for_a_small_file_only(mock, length):
    with shell() as storage:
        mock.always = answer(200, DATA[: 1 << 20], **length)
        storage.read(storage.open(mock.url, DATA[: 1 << 20]), [(5, 10), (200_000, 100_000), ((1 << 20) - 1, 1)])
        mock.always = answer(200, DATA, **length)
        with pytest.raises(Failure, match="EUNSUPPORTED: .*ignores range requests"):
            storage.open(mock.url)


def test_a_whole_file_is_refused_at_its_headers(mock):
    def endless(exchange):
        exchange.answer(200, DATA)
        exchange.stall, exchange.n_sent = True, 1

    mock.always = endless
    with shell() as storage, pytest.raises(Failure, match="ignores range requests"):
        storage.open(mock.url)


def longer_body(exchange):
    exchange.change(Content_Length=None)
    exchange.body += b"more"


MISMATCH = "EIO: .*does not match the 50000 bytes asked at offset 200000"
STALE = "ESTALE: .*has changed"
BAD_REPLIES = {
    "other start": (change(Content_Range=f"bytes 200001-249999/{SIZE}"), MISMATCH),
    "other end": (change(Content_Range=f"bytes 200000-249998/{SIZE}"), MISMATCH),
    "no total": (change(Content_Range="bytes 200000-249999/*"), MISMATCH),
    "no range": (change(Content_Range=None), MISMATCH),
    "overflow": (change(Content_Range=f"bytes 200000-{2**64 + 249999}/{SIZE}"), MISMATCH),
    "empty body": (lambda exchange: setattr(exchange, "body", b""), MISMATCH),
    "longer body": (longer_body, "EIO: .*more bytes"),
    "encoded": (change(Content_Encoding="gzip"), "EIO: .*Content-Encoding"),
    "whole file": (answer(200, DATA), "EUNSUPPORTED: .*ignores range"),
    "416 inside": (answer(416, Content_Range=f"bytes */{SIZE}"), "EIO: .*refuses a range inside"),
    "no content": (answer(204), "EIO: .*HTTP 204"),
    "not implemented": (answer(501, DATA), "EIO: .*HTTP 501"),
    "other size": (change(Content_Range=f"bytes 200000-249999/{SIZE + 1}"), STALE),
    "other tag": (change(ETag='"two"'), STALE),
    "other date": (change(ETag=None, Last_Modified="Tue, 01 Oct 2024 12:00:01 GMT"), STALE),
    "truncated": (answer(416, Content_Range="bytes */5"), STALE),
    "precondition": (answer(412), STALE),
    "deleted": (answer(404), STALE),
}


@pytest.mark.parametrize(("script", "failure"), BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_fails_its_read_alone_and_is_not_retried(mock, script, failure):
    with shell() as storage:
        source = storage.open(mock.url)
        mock.once = [script]
        with pytest.raises(Failure, match=failure):
            storage.read(source)
        assert len(mock.seen) == 2
        storage.read(source)


def test_a_weak_tag_is_compared_but_not_sent(mock):
    mock.once = [change(ETag='W/"one"'), change(ETag='W/"one"'), change(ETag='W/"two"')]
    with shell() as storage:
        source = storage.open(mock.url)
        storage.read(source)
        with pytest.raises(Failure, match=STALE):
            storage.read(source)
    assert mock.sent("if-match") == [None] * 3


def test_a_missing_or_replaced_file_on_nginx():
    with Nginx() as server, shell() as storage:
        with pytest.raises(Failure, match="ENOENT: .*HTTP 404"):
            storage.open(server.base + "a.root")
        url = server.put("a.root", DATA)
        os.utime(server.root / "a.root", (1, 1))  # nginx's tag has the time in seconds
        source = storage.open(url)
        server.put("a.root", OTHER_DATA)
        with pytest.raises(Failure, match=STALE):
            storage.read(source, scattered(100))
        storage.read(storage.open(url, OTHER_DATA), data=OTHER_DATA)
