"""Redirects are followed, remembered, and given no credentials."""

import itertools

import pytest

from remote.mock import Mock, answer, behave
from remote.shell import Cost, Failure, scattered, shell


def paths(mock):
    return [exchange.path for exchange in mock.seen]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_followed_once_and_remembered(mock, status):
    mock.once = [answer(status, b"moved", Location="b/../c d.root?x=1")]
    with shell() as storage:
        assert storage.read(storage.open(mock.url)) == Cost(1, 0)
    assert paths(mock) == ["/a.root", "/c%20d.root?x=1", "/c%20d.root?x=1"]


@pytest.mark.parametrize("script", [answer(403), answer(404), answer(503), answer(302, Location="/elsewhere")])
def test_a_failed_target_sends_the_read_back_to_the_start(mock, script):
    mock.once = [answer(302, Location="/old"), behave, behave, script, answer(302, Location="/new")]
    with shell() as storage:
        source = storage.open(mock.url)
        for _ in range(3):
            storage.read(source)
    assert paths(mock) == ["/a.root", "/old", "/old", "/old", "/a.root", "/new", "/new"]


def test_single_use_targets_are_not_tried_twice_for_long(mock):
    serial, used = itertools.count(), set()

    def door(exchange):
        if exchange.path == "/a.root":
            exchange.answer(307, Location=f"/pool/{next(serial)}")
        elif exchange.path in used:
            exchange.answer(400)
        used.add(exchange.path)

    mock.always = door
    with shell() as storage:
        source = storage.open(mock.url)
        storage.read(source, scattered(20))
        assert storage.read(source, scattered(20)) == Cost(40, 0)


def test_ten_redirects_are_the_limit(mock):
    with shell() as storage:
        mock.once = [answer(302, Location="/again")] * 10
        storage.open(mock.url)
        mock.always = answer(302, Location="/again")
        with pytest.raises(Failure, match="EIO: .*more than 10 redirects"):
            storage.open(mock.url)
    assert len(mock.seen) == 22


@pytest.mark.parametrize("target", ["ftp://{host}/a", "file://{file}", "gopher://{host}/a", "http://[bad/"])
def test_only_http_targets_are_followed(mock, tmp_path, target):
    (tmp_path / "file").write_text("local")
    mock.always = answer(302, Location=target.format(host=mock.origin.removeprefix("http://"), file=tmp_path / "file"))
    with shell() as storage, pytest.raises(Failure, match="EIO: .*cannot follow the server's redirect"):
        storage.open(mock.url)
    assert len(mock.seen) == 1


def test_a_password_stays_at_its_origin(mock):
    with Mock() as other, shell(token_hosts=["*"]) as storage:
        mock.once = [answer(302, Location=f"{mock.origin}/b"), answer(302, Location=other.url.removeprefix("http:"))]
        storage.read(storage.open(mock.url.replace("://", "://ann:p%40ss@")))
    assert mock.sent("authorization") == ["Basic YW5uOnBAc3M="] * 2
    assert other.sent("authorization") == [None] * 2


@pytest.mark.parametrize(("secure", "listed"), list(itertools.product([False, True], repeat=2)))
def test_token_and_proxy_follow_only_over_tls_to_a_listed_host(tls_mock, authority, secure, listed):
    env = {"BEARER_TOKEN": "hush", "X509_USER_PROXY": authority.proxy}
    with Mock(tls=authority if secure else None) as other:
        tls_mock.always = answer(302, Location=other.url)
        hosts = [server.origin.split("://")[1] for server in [tls_mock, other][: 1 + listed]]
        with shell(token_hosts=hosts, env=env) as storage:
            source = storage.open(tls_mock.url)
            storage.read(source)
    assert source.mode == 0o400
    assert tls_mock.sent("authorization") == ["Bearer hush"] and tls_mock.seen[0].has_certificate
    assert other.sent("authorization") == ["Bearer hush" if secure and listed else None] * 2
    assert [exchange.has_certificate for exchange in other.seen] == [secure and listed] * 2


def test_a_failure_names_the_target_without_its_query(mock):
    mock.once = [answer(302, Location="/b?signature=hush"), answer(404, b"no /b?signature=hush")]
    with shell() as storage, pytest.raises(Failure, match=f"ENOENT: .*redirected to {mock.origin}: ") as caught:
        storage.open(mock.url)
    assert "hush" not in str(caught.value)
