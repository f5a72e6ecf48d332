"""Mounts for one measurement: of the product, timed or not, and of the ceiling filesystem."""

import contextlib
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.model import Result
from bench.setting import Setting, time_process
from support import is_mounted, program, unmount, wait_until


@dataclass
class Mount:
    path: Path
    pid: int

    def peak_mib(self) -> float:
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())
        assert peak
        return int(peak[1]) / 1024


@contextlib.contextmanager
def serve(setting: Setting, command: Callable[[Path], Sequence[object]]) -> Iterator[Mount]:
    """Runs a filesystem that stays in the foreground. `command` is given the mount point."""
    point = Path(tempfile.mkdtemp(dir=setting.scratch))
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(list(map(str, command(point))), stderr=log) as daemon:
        try:
            wait_until(lambda: is_mounted(point) or daemon.poll() is not None, "the mount")
            log.seek(0)
            assert is_mounted(point), f"{daemon.args!r} mounted nothing: {log.read()}"
            point.stat()  # is answered once the filesystem is ready
            yield Mount(point, daemon.pid)
        finally:
            unmount(point)
            daemon.kill()


def mount(
    setting: Setting, source: object, options: str = "", launcher: Sequence[str] = ()
) -> contextlib.AbstractContextManager[Mount]:
    flags = ["-f", "-o", setting.options(options)]
    return serve(setting, lambda point: [*launcher, program("rntuplefs"), source, point, *flags])


def timed_mount(setting: Setting, source: object, use: Callable[[Path], Result]) -> Result:
    """Adds the time of the mount command, as a user types it, to that of `use`."""
    point = Path(tempfile.mkdtemp(dir=setting.scratch))
    try:
        seconds = time_process(program("rntuplefs"), source, point, "-o", setting.options())
        result = use(point)
    finally:
        unmount(point)
    result.seconds = seconds + (result.seconds or 0)
    return result
