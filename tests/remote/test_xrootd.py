"""root:// and roots:// against a real server."""

import base64
import os
import shutil
import socket
import time

import pytest

from remote.servers import LOOPBACK, Xrootd
from remote.shell import DATA, FOREVER, HEAD_BYTES, OTHER_DATA, Cost, Failure, scattered, shell
from remote.xrootd_wire import hear_token_login
from support import program, wait_until
from support.processes import PATIENCE

pytestmark = pytest.mark.usefixtures("xrootd_module")


@pytest.fixture
def server():
    with Xrootd() as running:
        yield running


@pytest.fixture
def url(server):
    return server.put("a.root", DATA)


def test_files_of_any_size_open(server):
    with shell() as storage:
        for size in 0, 1, HEAD_BYTES, HEAD_BYTES + 1:
            source = storage.open(server.put(f"é {size}", DATA[:size]).replace("root:", "ROOT:"), DATA[:size])
            storage.read(source, [(size - 1, 1)] if size else [])
            assert source.mode == 0o400


def test_vector_reads_are_split_at_the_limits(url):
    with shell() as storage:
        source = storage.open(url)
        assert storage.read(source, scattered(1024)) == Cost(1, 0)
        assert storage.read(source, scattered(1025)) == Cost(2, 0)
        assert storage.read(source, [(1, 2097136), (2, 2097137), (0, len(DATA))]) == Cost(1, 0)


def test_many_files_and_threads(url):
    with shell(launcher=["prlimit", "--nofile=256"]) as storage:
        sources = [storage.finish_open(number) for number in [storage.send("open", url) for _ in range(500)]]
        for number in [storage.start_read(source, scattered(300, 3000)) for source in sources[:8] * 4]:
            storage.finish_read(number, scattered(300, 3000))
        assert len({source.host for source in sources}) == 1


def test_tls(authority):
    with Xrootd(authority) as server, shell(env=server.env) as storage:
        storage.read(storage.open(server.put("a.root", DATA)), scattered(100))


def test_a_server_that_demands_a_login():
    with Xrootd(extra="xrootd.seclib libXrdSec.so\nsec.protocol unix") as server, shell() as storage:
        storage.read(storage.open(server.put("a.root", DATA)))


@pytest.mark.parametrize("listed", [False, True])
def test_a_token_goes_only_to_listed_hosts(authority, listed):
    token = base64.urlsafe_b64encode(b'{"alg":"none","typ":"JWT"}').decode().rstrip("=") + ".hush.hush"
    env = {"BEARER_TOKEN": token, "X509_CERT_DIR": authority.directory}
    with socket.create_server((LOOPBACK, 0)) as listener, shell(token_hosts=["localhost"] * listed, env=env) as storage:
        listener.settimeout(PATIENCE)
        opening = storage.send("open", f"roots://localhost:{listener.getsockname()[1]}//a.root")
        assert (token.encode() in hear_token_login(listener, authority)) == listed
        with pytest.raises(Failure, match="EACCES" if listed else "EACCES: .*token_host"):
            storage.result(opening)


def test_failures_to_open_name_the_cause_and_no_secret(server):
    server.put("folder/closed", DATA)
    (server.root / "folder/closed").chmod(0)
    with shell(FOREVER) as storage:
        for name, status in ("absent", "ENOENT"), ("folder", "EINVAL"), ("folder/closed", "EACCES"):
            with pytest.raises(Failure, match=f"{status}: {server.base}{name}: .*{name}") as caught:
                storage.open(f"{server.base}{name}?authz=hush")
            assert "hush" not in str(caught.value)
    server.kill()
    with shell(FOREVER) as storage, pytest.raises(Failure, match="EIO: .*Connection error"):
        storage.open(server.base + "a.root")


@pytest.mark.parametrize("how", ["rewrite", "rewrite and restore the time", "truncate"])
def test_a_change_in_place_is_stale(server, url, how):
    path = server.root / "a.root"
    os.utime(path, (1, 1))
    with shell() as storage:
        source = storage.open(url)
        if "restore" in how:
            time.sleep(1.1)  # the protocol gives times in seconds
        path.write_bytes(b"short" if how == "truncate" else OTHER_DATA)
        if "restore" in how:
            os.utime(path, (1, 1))
        with pytest.raises(Failure, match="ESTALE"):
            storage.read(source)


def test_reads_outlast_a_restart(server, url):
    with shell() as storage:
        busy, idle = storage.open(url), storage.open(url)
        server.pause()
        waiting = [storage.start_read(busy, scattered(100)) for _ in range(8)]
        time.sleep(0.2)  # passes either way, but tests more if the requests are in flight
        server.kill()
        server.start()
        for number in waiting:
            storage.finish_read(number, scattered(100))
        assert storage.read(idle).retries == 1


@pytest.mark.parametrize("how", ["replaced", "deleted"])
def test_a_file_that_changed_across_a_restart_is_stale(server, url, how):
    with shell() as storage:
        source = storage.open(url)
        server.kill()
        if how == "replaced":
            server.put("a.root", OTHER_DATA)
        else:
            (server.root / "a.root").unlink()
        server.start()
        for _ in range(2):
            with pytest.raises(Failure, match="ESTALE"):
                storage.read(source)


@pytest.mark.parametrize(("harm", "cure"), [(Xrootd.pause, Xrootd.resume), (Xrootd.kill, Xrootd.start)])
def test_a_server_that_times_out_fails_fast_delays_no_other_and_heals(server, url, harm, cure):
    with Xrootd() as other, shell(2) as storage:
        source, live = storage.open(url), storage.open(other.put("a.root", DATA))
        harm(server)
        waiting = storage.start_read(source)
        storage.read(live)
        with pytest.raises(Failure, match="EIO: timed out"):
            storage.result(waiting)
        with pytest.raises(Failure, match="a moment ago"):
            storage.read(source)
        cure(server)
        wait_until(lambda: storage.can_read(source), "the host to heal")


@pytest.mark.parametrize("late_replies", [False, True])
def test_cancelling_ends_calls_and_a_stopped_server_does_not_hold_the_exit(server, url, late_replies):
    with shell(FOREVER) as storage:
        source = storage.open(url)
        server.pause()
        waiting = [storage.start_read(source, scattered(100)), storage.send("open", url)]
        time.sleep(0.2)  # as above
        storage.send("cancel")
        for number in waiting:
            with pytest.raises(Failure, match="cancelled"):
                storage.result(number)
        if late_replies:
            server.resume()


def test_the_module_moves_with_the_program(url, tmp_path):
    built = program("storage_shell")
    module = next(built.parents[1].glob("lib*/**/rntuplefs/xrootd.so"))
    for file in built, module:
        copy = tmp_path / file.relative_to(built.parents[1])
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
    with shell(executable=tmp_path / "bin" / built.name) as storage:
        storage.open(url)
    copy.write_bytes(b"")
    with shell(executable=tmp_path / "bin" / built.name) as storage:
        with pytest.raises(Failure, match="EUNSUPPORTED: .*install libxrootd-client-dev"):
            storage.open(url)


def test_a_path_with_one_slash_is_explained():
    with Xrootd() as server, shell() as storage, pytest.raises(Failure, match="root://host//path"):
        storage.open(server.put("a.root", DATA).replace("//a.root", "/a.root"))
