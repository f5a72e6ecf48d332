"""s3:// URLs. No test opens one without an endpoint on loopback."""

import re
from urllib.parse import quote

import pytest

from remote import sigv4
from remote.mock import Mock, answer
from remote.servers import Minio
from remote.shell import DATA, OTHER_DATA, Failure, scattered, shell

KEYS = ["a b.root", "a+b.root", "run=1/a.root", "données/μ.root", "100%25.root", "a?b#c&d.root", "(a)*'!~,;:@$.root"]
SIGNER = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "hush/+=", "AWS_SESSION_TOKEN": "session"}


@pytest.fixture(autouse=True)
def endpoint(no_credentials, mock, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", mock.origin)


@pytest.fixture(scope="module")
def minio():
    with Minio() as server:
        yield server


def assert_signed(exchange, key_id, secret, region):
    header = exchange.request["authorization"]
    names = re.search("SignedHeaders=([^,]*)", header)[1].split(";")
    assert {"host", *(name for name in exchange.request if name.startswith("x-amz-"))} <= set(names)
    signed = {name: exchange.request[name] for name in names}
    assert header == sigv4.authorization("GET", exchange.path, signed, key_id, secret, region)


@pytest.mark.parametrize(
    ("words", "address"),
    [
        (["s3://data/a b+c.root", "eu-west-1"], "https://data.s3.eu-west-1.amazonaws.com/a%20b%2Bc.root"),
        (["S3://open.data/x/a", "us-east-1"], "https://s3.us-east-1.amazonaws.com/open.data/x/a"),
        (["s3://data/a", "cn-north-1"], "https://data.s3.cn-north-1.amazonaws.com.cn/a"),
        (["s3://data/a", "any", "http://store.invalid:9000/s3/"], "http://store.invalid:9000/s3/data/a"),
        (["s3://data/a", "any", "store.invalid"], "https://store.invalid/data/a"),
    ],
)
def test_addresses(words, address):
    with shell() as storage:
        assert storage.result(storage.send("locate", *words)) == address


@pytest.mark.parametrize(
    ("url", "region"),
    [("s3://data", "a"), ("s3://data/", "a"), ("s3:///a", "a"), ("s3://host:9000/a", "a"), ("s3://data/a", "a/b")],
)
def test_malformed_addresses(url, region):
    with shell() as storage, pytest.raises(Failure, match="EINVAL"):
        storage.result(storage.send("locate", url, region))


def test_keys_in_the_url_are_refused_and_not_shown():
    with shell() as storage, pytest.raises(Failure, match="EINVAL: s3://data/a: S3 keys belong in AWS_"):
        storage.open("s3://id:hush@data/a")


@pytest.mark.parametrize("key", [*KEYS, "a//b/../c"])
def test_requests_are_signed(mock, key):
    with shell(env={**SIGNER, "AWS_DEFAULT_REGION": "eu-west-1"}) as storage:
        source = storage.open(f"s3://data/{key}")
        storage.read(source)
    assert source.mode == 0o400
    assert mock.sent("x-amz-security-token") == ["session"] * 2
    for exchange in mock.seen:
        assert exchange.path == f"/data/{quote(key)}"
        assert_signed(exchange, "id", "hush/+=", "eu-west-1")


def test_without_keys_requests_are_anonymous(mock):
    with shell(token_hosts=["*"], env={"BEARER_TOKEN": "hush"}) as storage:
        assert storage.open("s3://data/a").mode == 0o444
    assert mock.sent("authorization") == [None]


def test_a_profile_is_read_from_files_and_again_when_it_expires(mock, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text("[default]\nregion=wrong\n[profile  work]\n# a note\nregion = eu-west-2\n")
    text = "\ufeff[work]\r\nAWS_ACCESS_KEY_ID = id\r\n\r\naws_secret_access_key={}\r\n[default]\r\naws_session_token=x"
    (tmp_path / ".aws/credentials").write_text(text.format("old="))
    with shell(env={"AWS_PROFILE": "work"}) as storage:
        source = storage.open("s3://data/a")
        (tmp_path / ".aws/credentials").write_text(text.format("new"))
        mock.once = [answer(400, b"<Error><Code>ExpiredToken</Code></Error>")]
        storage.read(source)
    assert mock.sent("x-amz-security-token") == [None] * 3
    assert_signed(mock.seen[0], "id", "old=", "eu-west-2")
    assert_signed(mock.seen[2], "id", "new", "eu-west-2")


@pytest.mark.parametrize(
    ("env", "failure"),
    [
        ({"AWS_ACCESS_KEY_ID": "id"}, "both its id and its secret"),
        ({"AWS_PROFILE": "absent"}, "AWS_PROFILE"),
        ({**SIGNER, "AWS_SESSION_TOKEN": "a\r\nX-Injected: 1"}, "control character"),
    ],
)
def test_bad_settings_are_refused(mock, env, failure):
    with shell(env=env) as storage, pytest.raises(Failure, match=f"EINVAL: .*{failure}"):
        storage.open("s3://data/a")
    assert not mock.seen


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("[Default]\naws_access_key_id=id\naws_secret_access_key=hush", r"no access key .* profile \[default\]"),
        ("[default]\naws_access_key_id: id\naws_secret_access_key: 'hush'", "aws_secret_access_key holds quotes"),
        ("[default]\naws_access_key_id=id # mine\naws_secret_access_key=hush", "aws_access_key_id holds quotes or sp"),
    ],
)
def test_a_denial_points_at_a_doubtful_profile(mock, tmp_path, text, hint):
    (tmp_path / "credentials").write_text(text)
    mock.always = answer(403)
    with shell(env={"AWS_SHARED_CREDENTIALS_FILE": tmp_path / "credentials"}) as storage:
        with pytest.raises(Failure, match=f"EACCES: .*{hint}") as caught:
            storage.open("s3://data/a")
    assert "hush" not in str(caught.value)


def test_a_redirect_takes_no_key_along(mock):
    with Mock() as other, shell(env=SIGNER) as storage:
        mock.always = answer(307, Location=other.url)
        storage.read(storage.open("s3://data/a"))
    assert other.sent("authorization") == other.sent("x-amz-security-token") == [None] * 2


def test_the_wrong_region_is_explained(mock):
    mock.always = answer(301, x_amz_bucket_region="eu-north-1")
    with shell() as storage, pytest.raises(Failure, match="set AWS_REGION=eu-north-1"):
        storage.open("s3://data/a")


@pytest.mark.parametrize("key", KEYS)
def test_keys_on_minio(minio, key):
    with shell(env=minio.env) as storage:
        storage.read(storage.open(minio.put(key, DATA)), scattered(40))


def test_empty_missing_replaced_and_forbidden_objects_on_minio(minio):
    with shell(env=minio.env) as storage:
        storage.open(minio.put("empty", b""), b"")
        with pytest.raises(Failure, match="ENOENT: .*NoSuchKey"):
            storage.open(minio.base + "absent")
        source = storage.open(minio.put("a", DATA))
        url = minio.put("a", OTHER_DATA)
        with pytest.raises(Failure, match="ESTALE"):
            storage.read(source)
    with shell(env={**minio.env, "AWS_SECRET_ACCESS_KEY": "wrong"}) as storage:
        with pytest.raises(Failure, match="EACCES: .*SignatureDoesNotMatch"):
            storage.open(url)
