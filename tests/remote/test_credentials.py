"""Bearer tokens, X.509 proxies and the authorities that servers are checked against."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from remote.mock import answer
from remote.servers import LOOPBACK, Nginx
from remote.shell import DATA, Failure, shell
from support import program, refused


def test_tokens_are_discovered_in_the_order_of_the_specification(tls_mock, tmp_path):
    (tmp_path / "named").write_bytes(b"\xef\xbb\xbf\r\n second==\r\n\r\n")
    (tmp_path / "blank").write_text(" \n")
    (tmp_path / f"bt_u{os.geteuid()}").write_text("third\n")
    for variable, file in ("  first\n", "named"), (" ", "named"), ("", "blank"), ("", "absent"):
        env = {"BEARER_TOKEN": variable, "BEARER_TOKEN_FILE": file, "XDG_RUNTIME_DIR": tmp_path}
        with shell(token_hosts=[LOOPBACK], env=env, cwd=tmp_path) as storage:
            assert storage.open(tls_mock.url).mode == 0o400
    assert tls_mock.sent("authorization") == ["Bearer first", "Bearer second==", "Bearer third", "Bearer third"]


@pytest.mark.parametrize(
    ("hosts", "sent"), [([], False), (["127.0.0"], False), ([f"{LOOPBACK}:1"], False), (["x", "127.0.*"], True)]
)
def test_a_token_goes_only_to_listed_hosts(tls_mock, hosts, sent):
    with shell(token_hosts=hosts, env={"BEARER_TOKEN": "hush"}) as storage:
        assert storage.open(tls_mock.url).mode == (0o400 if sent else 0o444)
    assert tls_mock.sent("authorization") == ["Bearer hush" if sent else None]


@pytest.mark.parametrize(
    ("server", "hosts", "token", "reason"),
    [
        ("mock", [LOOPBACK], "hush", "only over https"),
        ("tls_mock", [], "hush", "token_host"),
        ("tls_mock", [LOOPBACK], "hush\r\nX-Injected: 1", "the bearer token in BEARER_TOKEN is malformed"),
    ],
)
def test_a_denial_says_why_the_token_was_withheld(request, server, hosts, token, reason):
    mock = request.getfixturevalue(server)
    mock.always = answer(401)
    with shell(token_hosts=hosts, env={"BEARER_TOKEN": token}) as storage:
        with pytest.raises(Failure, match=f"EACCES: .*HTTP 401.*{reason}") as caught:
            storage.open(mock.url)
    assert "hush" not in str(caught.value) + str(mock.seen)


def test_a_denial_names_a_token_file_that_is_missing(tls_mock, tmp_path):
    tls_mock.always = answer(401)
    with shell(token_hosts=[LOOPBACK], env={"BEARER_TOKEN_FILE": tmp_path / "absent"}) as storage:
        with pytest.raises(Failure, match="HTTP 401.*absent, which is missing or empty"):
            storage.open(tls_mock.url)


def test_a_url_is_no_token_host(mock):
    assert "without a scheme" in refused(mock.url, "-o", f"token_host={mock.origin}")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("own", [False, True])
def test_a_token_in_tmp_counts_only_for_its_owner(mock, own):
    uid = 3_000_000 + os.getpid()  # nobody's, so that the file is no one else's token
    token = Path(f"/tmp/bt_u{uid}")
    mock.always = answer(401)
    with tempfile.TemporaryDirectory() as folder, open(token, "x") as file:
        try:
            print("hush", file=file, flush=True)
            os.chown(token, uid if own else 0, 0)
            os.chmod(folder, 0o755)
            executable = shutil.copy(program("storage_shell"), folder)
            with shell(launcher=["setpriv", f"--reuid={uid}"], executable=executable) as storage:
                with pytest.raises(Failure, match="HTTP 401") as caught:
                    storage.open(mock.url)
        finally:
            token.unlink()
    assert ("the bearer token" in str(caught.value)) == own


@pytest.mark.parametrize("status", [401, 403])
def test_a_denied_token_is_reloaded_once(tls_mock, tmp_path, status):
    file = tmp_path / "token"
    file.write_text("old")
    with shell(token_hosts=[LOOPBACK], env={"BEARER_TOKEN_FILE": file}) as storage:
        source = storage.open(tls_mock.url)
        tls_mock.always = lambda exchange: exchange.request["authorization"] != "Bearer new" and exchange.answer(status)
        with pytest.raises(Failure, match=f"EACCES: .*HTTP {status}"):
            storage.read(source)
        file.write_text("new")
        storage.read(source)
        storage.read(source)
    assert tls_mock.sent("authorization") == ["Bearer old"] * 4 + ["Bearer new"] * 2


def test_a_renewed_proxy_is_used(authority, tmp_path):
    proxy = shutil.copy(authority.issue_proxy("stranger"), tmp_path / "proxy")
    with Nginx(authority, certificate=True) as server:
        url = server.put("a.root", DATA)
        with shell(env={**server.env, "X509_USER_PROXY": "proxy"}, cwd=tmp_path) as storage:
            with pytest.raises(Failure, match="EACCES: .*HTTP 403"):
                storage.open(url)
            shutil.copy(authority.proxy, proxy)
            source = storage.open(url)
            storage.read(source)
            assert source.mode == 0o400


def test_a_broken_proxy_is_named(tls_mock, tmp_path):
    with shell(env={"X509_USER_PROXY": tmp_path / "absent"}) as storage:
        with pytest.raises(Failure, match="EACCES: .*client certificate"):
            storage.open(tls_mock.url)


@pytest.mark.parametrize("variable", ["X509_CERT_DIR", "SSL_CERT_DIR", "SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_a_server_is_trusted_only_through_a_known_authority(authority, variable):
    with Nginx(authority) as server:
        url = server.put("a.root", DATA)
        with shell() as storage, pytest.raises(Failure, match="EIO: .*certificate"):
            storage.open(url)
        with shell(env={variable: authority.directory if "DIR" in variable else authority.certificate}) as storage:
            assert storage.open(url).mode == 0o444


@pytest.mark.parametrize("shape", ["http://ann:hush@{}/a.root", "http://{}/a.root?signature=hush"])
def test_a_secret_in_the_url_makes_the_source_private_and_stays_out_of_messages(mock, shape):
    url = shape.format(mock.origin.removeprefix("http://"))
    with shell() as storage:
        assert storage.open(url).mode == 0o400
        mock.always = answer(403, b"<Code>Denied</Code> for hush")
        with pytest.raises(Failure) as caught:
            storage.open(url)
    assert str(caught.value) == f"EACCES: {mock.url}: permission denied (HTTP 403 Denied)"
