"""The Dask example, with a scheduler and two worker processes that listen on loopback alone."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from examples.known import EXAMPLES, SAMPLE, last_column, spectrum
from support import program, require_fuse, run, wait_until

COPIES = 25  # of 4 clusters each
# Dask serves HTTP even without its dashboard.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# A worker with this preload is killed as it starts its second cluster, and the result of its first is lost.
DOOMED = """
import os, signal, distributed

class Doom(distributed.WorkerPlugin):
    started = 0

    def transition(self, key, start, finish, **_):
        self.started += finish == "executing" and "spectrum" in str(key)
        if self.started == 2:
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(Doom())
"""


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, a worker that lives and one that will be killed."""
    require_fuse()
    (tmp_path / "doomed.py").write_text(DOOMED)
    contact, log = tmp_path / "scheduler.json", tmp_path / "log"
    env = {**os.environ, "PATH": f"{program('')}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(open(log, "ab"))

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", contact]
            process = stack.enter_context(subprocess.Popen(command, env=env, stdout=output, stderr=output))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        worker = "worker", "--no-nanny", "--nthreads", "1"
        workers = start(*worker), start(*worker, "--preload", tmp_path / "doomed.py")
        wait_until(lambda: log.read_text().count("Registered to:") == 2, f"two workers in {log}")
        yield json.loads(contact.read_text())["address"], *workers


def daemons(tmp_path):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.fsencode(tmp_path / "rntuplefs-") in (process / "cmdline").read_bytes():
                found.append(process)
    return found


def test_a_killed_worker_costs_no_event_and_leaves_no_mount(cluster, tmp_path):
    address, survivor, victim = cluster
    done = run(sys.executable, EXAMPLES / "dask_dimuon.py", address, tmp_path / "absent.root", check=False)
    assert done.returncode == 1 and "absent.root: cannot open" in done.stderr

    output = run(sys.executable, EXAMPLES / "dask_dimuon.py", address, *[SAMPLE] * COPIES).stdout
    assert last_column(output) == [COPIES * count for count in spectrum()]
    assert (survivor.poll(), victim.wait(1)) == (None, -signal.SIGKILL)
    wait_until(lambda: not daemons(tmp_path), "the daemons to end")
    assert str(tmp_path) not in Path("/proc/self/mounts").read_text() and not list(tmp_path.glob("rntuplefs-*"))
