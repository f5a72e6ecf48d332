"""Real mounts that always end, and whose daemon must end cleanly."""

import contextlib
import ctypes
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pytest

from support.places import program
from support.processes import PATIENCE, children, run, wait_until

PR_SET_CHILD_SUBREAPER = 36
SYS_PIDFD_SEND_SIGNAL, SYS_PIDFD_OPEN = 424, 434
MARKER = "RNT_TEST_MOUNT"  # in the environment of a daemon, so that we can tell ours from any other


def _syscall(*arguments: int) -> int:
    """For the pidfd calls, which conda-forge's Python lacks."""
    result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def require_fuse() -> None:
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("/dev/fuse is missing or closed to this user")
    if not shutil.which("fusermount3"):
        pytest.skip("fusermount3 is not installed")


def mount_entry(point: Path) -> list[str] | None:
    """Source, mount point, type and options from the mount table. Unlike stat, this asks the daemon nothing."""
    for line in reversed(os.fsdecode(Path("/proc/self/mounts").read_bytes()).split("\n")[:-1]):
        words = [re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), word) for word in line.split(" ")]
        if words[1] == str(point):
            return words[:4]
    return None


def is_mounted(point: Path) -> bool:
    return mount_entry(point) is not None


def unmount(point: Path) -> None:
    """Detaches the mount, if there is one. Its daemon ends when the last file is closed."""
    if is_mounted(point):
        run("fusermount3", "-uzq", point, check=False)


@contextlib.contextmanager
def _adopting_orphans() -> Iterator[None]:
    """Makes a daemon our child when its parent exits, which is the only way to learn its exit status."""
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


class Mount:
    """One run of rntuplefs. `mount / "Events"` is a path in it."""

    def __init__(self, point: Path, scratch: Path) -> None:
        self.path = point
        self.pid = 0
        self.expected_status: int | None = 0  # a test that kills the daemon changes this; None accepts any
        self._scratch = scratch
        self._status: int | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._pidfd = -1

    def __truediv__(self, name: str | Path) -> Path:
        return self.path / name

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    @property
    def stderr(self) -> str:
        """The messages so far: those of start-up and, in the foreground, the log."""
        return (self._scratch / "stderr").read_text(errors="replace")

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            _syscall(SYS_PIDFD_SEND_SIGNAL, self._pidfd, number, 0, 0)

    def has_exited(self, seconds: float = 0) -> bool:
        return bool(select.select([self._pidfd], [], [], seconds)[0])

    def wait(self, seconds: float = PATIENCE) -> int:
        """The daemon's exit status, or minus the signal that killed it."""
        assert self.has_exited(seconds), f"the daemon still runs after {seconds} s"
        if self._status is None:
            if self._process:
                self._status = self._process.wait()
            else:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._status

    def _start(self, command: list[str], foreground: bool, env: Mapping[str, str], cwd: Path | None) -> None:
        environment = {**os.environ, **env, MARKER: str(self._scratch)}
        for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS":  # a daemon has no stderr to report on
            environment[name] = f"{environment.get(name, '')}:log_path={self._scratch}/reports/report"
        with open(self._scratch / "stderr", "ab") as stderr, _adopting_orphans():
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stderr, stderr=stderr, env=environment, cwd=cwd
            )
            if foreground:
                self._process = process
                self._watch(process.pid)
                wait_until(lambda: is_mounted(self.path) or self.has_exited(), "the mount")
            else:
                try:
                    status = process.wait(PATIENCE)
                finally:
                    process.kill()
                    self._watch(self._find_daemon())
                assert status == 0, f"{command} ended with {status}: {self.stderr}"
        assert self.pid and is_mounted(self.path), f"{command} mounted nothing: {self.stderr}"

    def _watch(self, pid: int) -> None:
        if pid:
            self.pid, self._pidfd = pid, _syscall(SYS_PIDFD_OPEN, pid, 0)

    def _find_daemon(self) -> int:
        marker = os.fsencode(f"{MARKER}={self._scratch}\0")
        for pid, name in children(os.getpid()).items():
            with contextlib.suppress(OSError):
                if not name.startswith("fusermount") and marker in Path(f"/proc/{pid}/environ").read_bytes():
                    return pid
        return 0

    def _check_end(self) -> None:
        status = self.wait()
        assert self.expected_status in (None, status), f"the daemon ended with {status}: {self.stderr}"

    def _clean_up(self) -> None:
        if self.pid:
            self.signal(signal.SIGKILL)
            self.wait()
            os.close(self._pidfd)
        unmount(self.path)
        reports = "".join(path.read_text(errors="replace") for path in (self._scratch / "reports").iterdir())
        assert not reports, f"a sanitizer reported:\n{reports}"


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Holds a mount point and the messages. Another user may enter it, to test permissions."""
    with tempfile.TemporaryDirectory(prefix="rnt-") as name:
        scratch = Path(name).resolve()
        scratch.chmod(0o755)
        (scratch / "mnt").mkdir()
        (scratch / "reports").mkdir()
        yield scratch


@contextlib.contextmanager
def mount(
    *arguments: object,
    options: str = "",
    foreground: bool = False,
    point: Path | None = None,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    launcher: Sequence[object] = (),
    command: Sequence[object] | None = None,
    lifetime: float = 300,
) -> Iterator[Mount]:
    """Runs `LAUNCHER rntuplefs ARGUMENTS POINT -o OPTIONS`, or else `command`, which must mount on `point`.

    Leaving the block unmounts. The daemon must then exit with status 0 and no sanitizer report, so close every file
    first. After `lifetime` seconds the daemon is killed, which ends the test's blocked reads. `env` adds to the
    environment. `launcher` is a command that ends by executing its arguments, such as prlimit.
    """
    require_fuse()
    with _scratch_folder() as scratch:
        mounted = Mount(point.resolve() if point else scratch / "mnt", scratch)
        if command is None:
            # A daemon would write to the machine's syslog. A log in `options` comes later, and so wins.
            flags = (["-f"] if foreground else ["-o", f"log={scratch}/log"]) + (["-o", options] if options else [])
            command = [*launcher, program("rntuplefs"), *arguments, mounted.path, *flags]
        watchdog = threading.Timer(lifetime, mounted.signal, [signal.SIGKILL])
        try:
            mounted._start([str(word) for word in command], foreground, env or {}, cwd)
            watchdog.start()
            yield mounted
            unmount(mounted.path)
            mounted._check_end()
        except Exception as error:
            for log in scratch / "stderr", scratch / "log":
                if log.exists():
                    error.add_note(f"the daemon's {log.name}:\n{log.read_text(errors='replace')}")
            raise
        finally:
            watchdog.cancel()
            mounted._clean_up()


def refused(*arguments: object, status: int = 1, env: Mapping[str, str] | None = None) -> str:
    """Asserts that `rntuplefs ARGUMENTS POINT` ends with `status` and mounts nothing. Returns its message."""
    require_fuse()
    with _scratch_folder() as scratch:
        point = scratch / "mnt"
        try:
            done = run(program("rntuplefs"), *arguments, point, check=False, env=env, errors="replace")
            assert not is_mounted(point), f"mounted, with status {done.returncode}: {done.stderr}"
        finally:
            unmount(point)
    assert done.returncode == status, f"ended with {done.returncode}: {done.stderr}"
    assert done.stderr.strip() and "Sanitizer" not in done.stderr, done.stderr
    return str(done.stderr)
