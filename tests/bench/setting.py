"""Where the programs are, how to run them, and what the machine is."""

import os
import platform
import re
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from support import REPOSITORY, program, root_prefix, run

HERE = Path(__file__).resolve().parent
PATIENCE = 600  # seconds
THREADS = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Setting:
    cache: Path
    scratch: Path  # on the cache's disk; goes when the benchmark ends
    seed: int
    entries: int
    mount_options: str
    physlite: Path | None
    nanoaod: Path | None
    resources: ExitStack  # servers and the like, which last until their group ends

    def tool(self, name: str) -> Path:
        """One of the programs that the Makefile builds."""
        return self.cache / "programs" / name

    def options(self, *more: str) -> str:
        return ",".join(filter(None, ["ro", self.mount_options, *more]))


def call(*command: object, env: dict[str, str] | None = None) -> str:
    return str(run(*command, timeout=PATIENCE, env=env, errors="replace").stdout)


def call_root(*command: object) -> str:
    """ROOT's interpreter needs the compiler of its environment on PATH."""
    return call(*command, env={"PATH": f"{root_prefix()}/bin:{os.environ['PATH']}"})


def time_process(*command: object, output: Path | str = os.devnull) -> float:
    """Seconds from the start of a process to its end. A timer keeps the time limit, since wait() would poll."""
    with open(output, "wb") as stdout, tempfile.TemporaryFile("w+", errors="replace") as stderr:
        watchdog = threading.Timer(PATIENCE, lambda: process.kill())
        watchdog.start()
        try:
            start = time.perf_counter()
            process = subprocess.Popen([str(word) for word in command], stdout=stdout, stderr=stderr)
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            watchdog.cancel()
        stderr.seek(0)
        assert status == 0, f"{process.args!r} ended with {status}: {stderr.read()}"
    return seconds


def build_product(cache: Path) -> Path:
    build = cache / "build"
    call("cmake", "-S", REPOSITORY, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=OFF")
    call("cmake", "--build", build, "--parallel", THREADS)
    return build / "bin"


def build_tools(cache: Path) -> None:
    (cache / "programs").mkdir(parents=True, exist_ok=True)
    call("make", f"-j{THREADS}", "-f", HERE / "Makefile", "-C", cache / "programs")


def describe_machine() -> str:
    cpu = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    programs = call(program("rntuplefs"), "--version").splitlines()
    programs.append("ROOT " + call_root(root_prefix() / "bin/root-config", "--version").strip())
    programs += [f"{name} {version(name)}" for name in ("uproot", "awkward", "pyarrow", "pandas")]
    user = "root" if os.geteuid() == 0 else "an unprivileged user"
    return (
        f"{THREADS} CPUs of {cpu[1] if cpu else platform.machine()}, {memory:.0f} GiB, Linux {platform.release()}, "
        f"as {user}; {', '.join(programs)}"
    )
