"""Remote sources as users see them: through real mounts."""

import contextlib
import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mount.common import descriptors
from remote.mock import Mock, answer, behave, change, cut, stall
from remote.servers import LOOPBACK, Minio, Nginx, Xrootd
from remote.shell import FOREVER
from remote.xrootd_wire import OPEN, READV, xrootd_relay
from support import (
    FIXTURES,
    checksums,
    corpus,
    manifest,
    mount,
    program,
    read_mapped,
    read_metrics,
    refused,
    require_fuse,
    run,
    unmount,
    valid_fixtures,
    wait_until,
)
from support.manifests import sha256
from support.mounts import mount_entry
from support.processes import PATIENCE, children

BULK = FIXTURES / "bulk.root"
COLUMN = "Events/counter.u32"
SERVERS = {
    "http": lambda _: Nginx(),
    "https-token": lambda authority: Nginx(authority, token="hush"),
    "https-proxy": lambda authority: Nginx(authority, certificate=True),
    "s3": lambda _: Minio(),
    "root": lambda _: Xrootd(),
    "roots": Xrootd,
}
TRUST = f"token_host={LOOPBACK}"


def start(kind, request):
    if kind.startswith("root"):
        request.getfixturevalue("xrootd_module")
    return SERVERS[kind](request.getfixturevalue("authority"))


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    with start(request.param, request) as running:
        yield running


@pytest.fixture(params=["http", "s3", "root"])
def own_server(request):
    """A server that the test may stop and kill."""
    with start(request.param, request) as running:
        yield running


@pytest.fixture
def bulk_mock():
    with Mock(BULK.read_bytes()) as running:
        yield running


def is_right(mounted):
    return sha256((mounted / COLUMN).read_bytes()) == manifest(BULK)[COLUMN]


def error_of(mounted):
    with pytest.raises(OSError) as caught:
        (mounted / COLUMN).read_bytes()
    return caught.value.errno


def heals(mounted):
    with contextlib.suppress(OSError):
        return is_right(mounted)


@contextlib.contextmanager
def readers(commands):
    processes = [
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.wait(PATIENCE)


@pytest.mark.parametrize("source", valid_fixtures() + corpus(), ids=lambda path: path.stem)
def test_every_file_reads_as_in_root(server, source):
    with mount(server.put(source.name, source), options=TRUST, env=server.env) as mounted:
        assert checksums(mounted.path) == manifest(source)


def test_a_chain_of_urls_and_paths_can_be_mapped(server, foreground):
    a, b, c = (FIXTURES / "chain" / f"{name}.root" for name in "abc")
    sources = server.put("é b+c=d/a.root", a), b, server.put("c.root", c)
    with mount(*sources, options=TRUST, env=server.env, foreground=foreground) as mounted:
        assert checksums(mounted.path, read_mapped) == manifest(a.with_stem("abc"))


def test_the_daemon_keeps_no_copy_of_its_callers_streams(server):
    with mount(server.put("a.root", BULK), options=TRUST, env=server.env) as mounted:
        assert is_right(mounted)
        assert not [target for target in descriptors(mounted) if target.endswith("/stderr")]


def test_the_tool_reads_urls(own_server):
    done = run(program("rntuple"), "cat", own_server.put("a.root", BULK), COLUMN, env=own_server.env, text=False)
    assert sha256(done.stdout) == manifest(BULK)[COLUMN]


def test_a_missing_file_is_named(server):
    assert f"{server.base}absent.root" in refused(server.base + "absent.root", "-o", TRUST, env=server.env)


def test_a_daemon_that_dies_while_starting_fails_its_command(bulk_mock, tmp_path):
    require_fuse()
    bulk_mock.always = stall()
    command = [program("rntuplefs"), bulk_mock.url, tmp_path, "-o", f"timeout={FOREVER}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as starter:
        try:
            wait_until(lambda: bulk_mock.seen, "the request")
        finally:
            for child in children(starter.pid):
                os.kill(child, signal.SIGKILL)
        assert starter.wait(PATIENCE) == 1
        assert "stopped while starting: Killed" in starter.stderr.read()
    assert mount_entry(tmp_path) is None


def test_daos_is_refused():
    assert "DAOS" in refused("daos://pool/container")


def test_local_use_loads_no_network_code():
    with mount(BULK) as mounted:
        assert is_right(mounted)
        libraries = Path(f"/proc/{mounted.pid}/maps").read_text()
    assert "libcurl" not in libraries and "libXrd" not in libraries


@pytest.mark.parametrize("name", ["small", "bulk", "sample"])
def test_opening_over_http_takes_five_requests_at_most(name):
    with Mock((FIXTURES / f"{name}.root").read_bytes()) as mock, mount(mock.url) as mounted:
        assert list(mounted.path.glob("*/*"))
        assert len(mock.seen) <= 5


@pytest.mark.usefixtures("xrootd_module")
def test_opening_over_xrootd_takes_five_requests_at_most():
    with Xrootd() as server, xrootd_relay(server.port) as (port, codes):
        with mount(server.put("a.root", BULK).replace(str(server.port), str(port))) as mounted:
            assert (mounted / COLUMN).stat().st_size
            assert codes.count(OPEN) == 1 and 1 <= codes.count(READV) <= 4


def test_a_chain_of_a_thousand_urls_needs_few_descriptors(tmp_path):
    small, column = FIXTURES / "small.root", "Events/energy.f32"
    with mount(small) as mounted:
        assert checksums(mounted.path) == manifest(small)
        once = (mounted / column).read_bytes()
    with Nginx() as server:
        (tmp_path / "list").write_text("".join(f"{server.put(f'{index}.root', small)}\n" for index in range(1000)))
        with mount(f"@{tmp_path}/list", launcher=["prlimit", "--nofile=256"]) as mounted:
            assert (mounted / column).read_bytes() == once * 1000
        assert len(set(server.connections())) <= 32


def test_retries_are_counted(bulk_mock):
    with mount(bulk_mock.url) as mounted:
        bulk_mock.once = [answer(503), behave, cut(5)]
        assert checksums(mounted.path) == manifest(BULK)
        assert read_metrics(mounted.path)["nRetry"] >= 1


@pytest.mark.parametrize(
    ("script", "number"),
    [
        (change(Content_Range="bytes 0-0/*"), errno.EIO),
        (cut(5), errno.EIO),
        (stall(5), errno.EIO),
        (answer(403), errno.EACCES),
    ],
    ids=["wrong range", "dropped", "stalled", "denied"],
)
def test_a_fault_gives_an_error_and_then_heals(bulk_mock, script, number):
    with mount(bulk_mock.url, options="timeout=1") as mounted:
        bulk_mock.always = script
        assert error_of(mounted) == number
        bulk_mock.always = behave
        wait_until(lambda: heals(mounted), "the file to heal")


def test_a_replaced_file_is_stale(own_server):
    small, column = FIXTURES / "small.root", "Events/energy.f32"
    url = own_server.put("a.root", small)
    with contextlib.suppress(FileNotFoundError):
        os.utime(own_server.root / "a.root", (1, 1))  # servers give times in seconds
    with mount(url, env=own_server.env) as mounted, open(mounted / column, "rb") as file:
        if isinstance(own_server, Minio):
            own_server.put("a.root", FIXTURES / "other.root")
        else:
            (own_server.root / "a.root").write_bytes((FIXTURES / "other.root").read_bytes())
        with pytest.raises(OSError) as caught:
            file.read()
        assert caught.value.errno == errno.ESTALE


def test_a_stopped_server_gives_eio_and_heals(own_server, foreground):
    with mount(
        own_server.put("a.root", BULK), options="timeout=2", env=own_server.env, foreground=foreground
    ) as mounted:
        own_server.pause()
        assert error_of(mounted) == errno.EIO
        own_server.resume()
        wait_until(lambda: heals(mounted), "the file to heal")


def test_a_read_outlasts_a_server_that_is_killed_and_restarted(own_server):
    with mount(own_server.put("a.root", BULK), env=own_server.env) as mounted, ThreadPoolExecutor() as pool:
        own_server.pause()
        reading = pool.submit(checksums, mounted.path)
        wait_until(lambda: read_metrics(mounted.path)["transactions"] > 0, "the request")
        own_server.kill()
        own_server.start()
        assert reading.result() == manifest(BULK)


@pytest.mark.parametrize("how", ["unmount", signal.SIGTERM, signal.SIGINT])
def test_the_daemon_ends_during_a_stalled_fetch(own_server, foreground, how):
    url = own_server.put("a.root", BULK)
    timeout = 2 if how == "unmount" else FOREVER
    with mount(url, options=f"timeout={timeout}", env=own_server.env, foreground=foreground) as mounted:
        own_server.pause()
        with readers([["cat", mounted / COLUMN]]) as [reader]:
            wait_until(lambda: read_metrics(mounted.path)["transactions"] > 0, "the request")
            if how == "unmount":
                unmount(mounted.path)
            else:  # the first may only detach the mount
                wait_until(lambda: mounted.signal(how) or mounted.has_exited(0.2), "the daemon to end")
            assert reader.wait(PATIENCE) == 1
        assert mounted.wait() == 0


def test_a_stalled_host_stalls_nothing_else_and_its_readers_can_be_killed(bulk_mock):
    with mount(BULK) as mounted:
        assert is_right(mounted)
        once = (mounted / COLUMN).read_bytes()
    with mount(BULK, BULK, *[bulk_mock.url] * 64, options="timeout=10") as mounted:
        n_requests = len(bulk_mock.seen)
        bulk_mock.always = stall()
        dd = ["dd", f"if={mounted / COLUMN}", "iflag=skip_bytes", "count=1"]
        with readers([*dd, f"skip={(2 + index) * len(once) + len(once) // 2}"] for index in range(64)) as waiting:
            wait_until(lambda: len(bulk_mock.seen) >= n_requests + 8, "the requests")
            with open(mounted / COLUMN, "rb", buffering=0) as file:
                assert file.read(4096) == once[:4096]
            assert read_metrics(mounted.path)["szServed"] >= 4096
            assert [process.poll() for process in waiting] == [None] * 64


HASH_UNDER_A_TIMER = """
import hashlib, mmap, signal, sys
with open(sys.argv[1], "rb") as file:
    view = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
digest = hashlib.sha256(view).hexdigest()
signal.setitimer(signal.ITIMER_REAL, 0)
print(digest)
"""


def test_signals_do_not_break_a_map_of_a_slow_source(bulk_mock):
    """A profiler's timer interrupts every wait, and EINTR for a page fault would become SIGBUS."""
    with mount(bulk_mock.url) as mounted:
        bulk_mock.always = lambda _: time.sleep(0.03)
        done = run(sys.executable, "-c", HASH_UNDER_A_TIMER, mounted / COLUMN)
    assert done.stdout.strip() == manifest(BULK)[COLUMN]


def test_secrets_show_nowhere(bulk_mock, tmp_path):
    url = bulk_mock.url.replace("://", "://ann:hush@") + "?signature=hush"
    with mount(url, options=f"log={tmp_path}/log") as mounted:
        assert (mounted / COLUMN).stat().st_mode & 0o777 == 0o400
        bulk_mock.always = answer(403, b"denied: hush")
        assert error_of(mounted) == errno.EACCES
        wait_until(lambda: "403" in (tmp_path / "log").read_text(), "the log")
        shown = [mount_entry(mounted.path)[0], (tmp_path / "log").read_text(), refused(url)]
        shown += [(mounted / "Events/.schema.json").read_text()]
    for text in shown:
        assert bulk_mock.url in text and "hush" not in text
