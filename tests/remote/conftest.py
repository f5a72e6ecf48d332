import os
from pathlib import Path

import pytest

from remote.mock import Mock
from remote.servers import Authority


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch, tmp_path):
    """Keeps the credentials, endpoints and proxies of whoever runs the tests out of them."""
    prefixes = "AWS_", "BEARER_", "X509_", "XRD", "SSL_CERT_", "CURL_", "XDG_RUNTIME_DIR"
    for name in list(os.environ):
        if name.upper().startswith(prefixes) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    if any(os.path.exists(f"/tmp/{name}_u{os.geteuid()}") for name in ("bt", "x509up")):
        pytest.skip("this user has a token or proxy in /tmp, which every client would find")


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def xrootd_module():
    if os.environ.get("RNT_XROOTD_MODULE") == "0":
        pytest.skip("the XRootD module was not built")
    suppressions = Path(__file__).with_name("xrootd.tsan")
    os.environ["TSAN_OPTIONS"] = f"{os.environ.get('TSAN_OPTIONS', '')}:suppressions='{suppressions}'"


@pytest.fixture
def mock():
    with Mock() as server:
        yield server


@pytest.fixture
def tls_mock(authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.certificate))
    with Mock(tls=authority) as server:
        yield server
