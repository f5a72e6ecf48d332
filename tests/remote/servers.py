"""Real servers on loopback. Each starts empty and is a context manager; one that is not installed skips the test.

with Nginx() as server:
    url = server.put("a.root", Path("a.root"))
    with mount(url, env=server.env): ...
"""

import contextlib
import http.client
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self
from urllib.parse import quote

import pytest

from remote import sigv4
from support import require_program, run, wait_until
from support.processes import PATIENCE

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


class Authority:
    """A certificate authority in `folder`, with a certificate for loopback and one for a user."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.directory = folder / "certificates"  # as X509_CERT_DIR wants it
        self.directory.mkdir(parents=True)
        self.certificate = self._issue("authority")
        shutil.copy(self.certificate, self.directory)
        run("openssl", "rehash", self.directory)
        self.host_certificate = self._issue("host", "authority", f"subjectAltName=IP:{LOOPBACK},DNS:localhost")
        self.host_key = folder / "host.key"
        self.proxy = self.issue_proxy("user")

    def issue_proxy(self, name: str) -> Path:
        """One file with a certificate and its key, as a grid proxy is."""
        certificate = self._issue(name, "authority", "extendedKeyUsage=clientAuth")
        proxy = certificate.with_suffix(".proxy")
        proxy.write_text(certificate.read_text() + certificate.with_suffix(".key").read_text())
        return proxy

    def _issue(self, name: str, issuer: str = "", extension: str = "") -> Path:
        command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
        command += f" -keyout {name}.key -out {name}.pem"
        if issuer:
            command += f" -CA {issuer}.pem -CAkey {issuer}.key -addext basicConstraints=CA:FALSE -addext {extension}"
        run(require_program("openssl"), *command.split(), cwd=self.folder)
        return self.folder / f"{name}.pem"


class Server:
    """`base` starts the URL of every file, and `env` is what a client needs in its environment."""

    program = ""

    def __init__(self) -> None:
        self.executable = require_program(self.program)
        self._scratch = tempfile.TemporaryDirectory(prefix="rnt-server-")
        self.folder = Path(self._scratch.name)
        self.folder.chmod(0o755)
        self.root = self.folder / "files"
        self.root.mkdir()
        self.port = free_port()
        self.base = ""
        self.env: dict[str, str] = {}
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._scratch.cleanup()

    def put(self, name: str, content: Path | bytes) -> str:
        """Publishes a new file under `name`, which replaces any old one. Returns its URL."""
        path, partial = self.root / name, self.folder / "partial"
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, partial)
        else:
            partial.write_bytes(content)
        partial.replace(path)
        return self.base + name

    def start(self) -> None:
        """Also after `kill`, on the same port and with the same files."""
        self._launch()
        wait_until(self._is_ready, f"{self.program} to start")

    def pause(self) -> None:
        """Connections stay open, and get no answer."""
        assert self._process
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED)

    def resume(self) -> None:
        assert self._process
        self._process.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def output(self) -> str:
        return (self.folder / "output").read_text(errors="replace")

    def _spawn(self, *command: object, stdin: int = subprocess.DEVNULL, **variables: str) -> None:
        with open(self.folder / "output", "wb") as output:
            self._process = subprocess.Popen(
                [str(word) for word in command],
                stdin=stdin,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env={"PATH": os.defpath, "HOME": str(self.folder), **variables},
            )

    def _is_ready(self) -> bool:
        assert self._process and self._process.poll() is None, self.output
        with contextlib.suppress(ConnectionError):
            return self._answers()
        return False

    def _answers(self) -> bool:
        with socket.create_connection((LOOPBACK, self.port)):
            return True

    def _launch(self) -> None:
        raise NotImplementedError


class Nginx(Server):
    """Serves http, or https given an authority. It may demand a bearer token, or the certificate of the user."""

    program = "nginx"

    def __init__(self, tls: Authority | None = None, token: str = "", certificate: bool = False, extra: str = ""):
        super().__init__()
        self.base = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.port}/"
        self._settings = f"listen {LOOPBACK}:{self.port} {'ssl' if tls else ''}; {extra}"
        if tls:
            self.env["X509_CERT_DIR"] = str(tls.directory)
            self._settings += f"ssl_certificate {tls.host_certificate}; ssl_certificate_key {tls.host_key};"
            self._settings += "ssl_protocols TLSv1.2 TLSv1.3;"
        if tls and certificate:
            self.env["X509_USER_PROXY"] = str(tls.proxy)
            self._settings += f"ssl_client_certificate {tls.certificate}; ssl_verify_client optional;"
            self._settings += 'if ($ssl_client_s_dn != "CN=user") { return 403; }'
        if token:
            self.env["BEARER_TOKEN"] = token
            self._settings += f'if ($http_authorization != "Bearer {token}") {{ return 401; }}'

    def connections(self) -> list[int]:
        """For each request that has been answered, the serial number of its connection."""
        self.pause()  # nginx logs a request just after the reply
        self.resume()
        return [int(line) for line in (self.folder / "access.log").read_text().split()]

    def _launch(self) -> None:
        temporaries = "".join(f"{kind}_temp_path tmp;" for kind in "client_body proxy fastcgi uwsgi scgi".split())
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{ worker_connections 1000; }}
            http {{
                {temporaries}
                log_format serial $connection; access_log access.log serial;
                sendfile on; keepalive_requests 1000000;
                server {{ root files; {self._settings} }}
            }}""")
        self._spawn(self.executable, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr")


class Xrootd(Server):
    """Serves root://, or roots:// given an authority. `web` starts the URLs of the same files over HTTP."""

    program = "xrootd"

    def __init__(self, tls: Authority | None = None, extra: str = "") -> None:
        super().__init__()
        self.base = f"{'roots://localhost' if tls else f'root://{LOOPBACK}'}:{self.port}//"
        self.web = f"http://{LOOPBACK}:{self.port}/"
        (self.folder / "admin").mkdir()
        settings = ["all.export / r/o", f"oss.localroot {self.root}", f"all.adminpath {self.folder}/admin"]
        settings += [f"all.pidpath {self.folder}/admin", "xrd.network nodnr", extra]
        if tls:
            own = Path(shutil.copytree(tls.folder, self.folder / "admin" / "tls"))
            settings += [f"xrd.tls {own}/host.pem {own}/host.key", f"xrd.tlsca certdir {own}/certificates"]
            self.env["X509_CERT_DIR"] = str(tls.directory)
        else:
            settings += [f"xrd.protocol http:{self.port} libXrdHttp.so"]
        (self.folder / "xrootd.conf").write_text("\n".join(settings) + "\n")
        self._user = ["-R", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        if self._user:
            run("chown", "-R", "nobody", self.folder / "admin")

    def _launch(self) -> None:
        # xrootd has no setting for the address it listens on, but takes a socket the way systemd passes one.
        if b"libsystemd" not in run("ldd", self.executable, text=False).stdout:
            pytest.skip("this xrootd cannot be confined to loopback")
        activate = 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0 </dev/null'
        command = [self.executable, "-c", "xrootd.conf", "-p", self.port, *self._user]
        with socket.create_server((LOOPBACK, self.port)) as listener:
            self._spawn("sh", "-c", activate, "sh", *command, stdin=listener.fileno())

    def _answers(self) -> bool:
        return f":{self.port} initialization completed" in self.output


class Minio(Server):
    """Serves one private bucket over S3."""

    program = "minio"
    KEY_ID, SECRET, BUCKET = "test-key-id", "hush/hush+secret=", "events"

    def __init__(self) -> None:
        super().__init__()
        self.base = f"s3://{self.BUCKET}/"
        self.env = {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_ACCESS_KEY_ID": self.KEY_ID,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
        }

    def put(self, name: str, content: Path | bytes) -> str:
        with open(content, "rb") if isinstance(content, Path) else contextlib.nullcontext(content) as body:
            size = content.stat().st_size if isinstance(content, Path) else len(content)
            assert self._put(f"/{self.BUCKET}/{quote(name)}", body, size) == 200
        return self.base + name

    def _put(self, path: str, body: object = b"", size: int = 0) -> int:
        headers = {
            "host": f"{LOOPBACK}:{self.port}",
            "content-length": str(size),
            "x-amz-content-sha256": "UNSIGNED-PAYLOAD",
            "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
        }
        headers["authorization"] = sigv4.authorization("PUT", path, headers, self.KEY_ID, self.SECRET, "us-east-1")
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port, PATIENCE, blocksize=1 << 20)) as link:
            link.request("PUT", path, body, headers)  # type: ignore[arg-type]
            return link.getresponse().status

    def _launch(self) -> None:
        addresses = ["--address", f"{LOOPBACK}:{self.port}", "--console-address", f"{LOOPBACK}:{free_port()}"]
        user = {"MINIO_ROOT_USER": self.KEY_ID, "MINIO_ROOT_PASSWORD": self.SECRET}
        quiet = {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off"}
        self._spawn(self.executable, "server", "--quiet", *addresses, self.root, **user, **quiet)  # type: ignore[arg-type]

    def _answers(self) -> bool:
        return self._put(f"/{self.BUCKET}") in (200, 409)  # made now, or before a restart
