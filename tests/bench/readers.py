"""The ways to read a workload, each as a run."""

import mmap
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench import data
from bench.clients import dtype_of, sum_pieces
from bench.model import Result, Run, Sums, Unavailable
from bench.mounting import mount, serve
from bench.setting import HERE, THREADS, call, call_root, time_process
from bench.workload import Workload
from support import program, read_metrics

KIB, MIB = 1 << 10, 1 << 20
Pattern = tuple[str, int, int]  # the first three arguments of programs/reader.c
READ: Pattern = ("read", 128 * KIB, 1)
MMAP: Pattern = ("mmap", 128 * KIB, 1)
LARGE_READ: Pattern = ("read", MIB, 1)

ROOT_ONE, ROOT_IMT, ROOT_SPLIT = "ROOT 1 thread", "ROOT implicit MT", "ROOT reader per thread"
ROOT_BEST = (ROOT_IMT, ROOT_SPLIT)


def wake_memory(work: Workload) -> None:
    """A virtual machine may have returned its free memory to the host. Whoever ran first would pay to get it back."""
    size = sum(column.size for column in work.columns) + 32 * MIB
    for advice in mmap.MADV_HUGEPAGE, mmap.MADV_NOHUGEPAGE:  # they come from different free lists
        with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as memory:
            memory.madvise(advice)
            np.frombuffer(memory, "u1")[:: mmap.PAGESIZE] = 1


def read_with_root(work: Workload, mode: str = "bulk", count: int = THREADS, source: object = None) -> Result:
    command = [work.setting.tool("rootread"), source or work.locate(), work.ntuple, mode, count, *work.fields]
    wake_memory(work)
    return work.parse_peer(call_root(*command))


def root(work: Workload, name: str = ROOT_IMT, mode: str = "bulk", count: int = THREADS) -> Run:
    return Run(name, lambda: read_with_root(work, mode, count), peer=True)


def root_parallel(work: Workload) -> list[Run]:
    return [root(work), root(work, ROOT_SPLIT, "split")]


def client(*arguments: object) -> str:
    return call(sys.executable, HERE / "clients.py", *arguments)


def uproot(work: Workload, name: str = "uproot", job: str = "uproot") -> Run:
    return Run(name, lambda: work.parse_peer(client(job, work.locate(), *work.fields)), peer=True, slow=True)


def cat(work: Workload, name: str = "cat", threads: int = THREADS) -> Run:
    def command() -> list[object]:
        paths = work.paths()
        return [program("rntuple"), "cat", "--threads", threads, work.locate(), *paths]

    def check() -> Sums:
        with subprocess.Popen([str(word) for word in command()], stdout=subprocess.PIPE) as process:
            assert process.stdout
            sums = []
            for column in work.columns:
                blocks = (process.stdout.read(min(MIB, column.size - at)) for at in range(0, column.size, MIB))
                sums += sum_pieces((None, np.frombuffer(block, dtype_of(column.path))) for block in blocks)
            assert not process.stdout.read(1), "cat wrote too much"
        assert process.returncode == 0, f"cat ended with {process.returncode}"
        return work.name_sums(sums)

    def measure() -> Result:
        wake_memory(work)
        return Result(time_process(*command()))

    return Run(name, measure, check=check)


def read_files(work: Workload, folder: Path, pattern: Pattern = READ) -> Result:
    return work.parse_reader(call(work.setting.tool("reader"), *pattern, *work.paths(folder)))


def cold(work: Workload, name: str = "cold read", pattern: Pattern = READ, options: str = "") -> Run:
    """A fresh mount. The time is the reader's."""

    def measure() -> Result:
        wake_memory(work)  # before locate(), since it may read the source
        with mount(work.setting, work.locate(), options) as mounted:
            result = read_files(work, mounted.path, pattern)
            metrics = read_metrics(mounted.path)
            result.figures = {
                "peak MiB": mounted.peak_mib(),
                "peak MiB over the pool": mounted.peak_mib() - metrics["szPoolLimit"] / MIB,
                "pages decoded": metrics["nPagePopulated"],
                "pages decoded a read": metrics["nPagePopulated"] / pattern[2],
            }
        return result

    return Run(name, measure)


def warm(work: Workload) -> Run:
    def measure() -> Result:
        with mount(work.setting, work.locate()) as mounted:
            for _ in range(2):  # the second read moves the pages to the kernel's active list, once
                read_files(work, mounted.path)
            return read_files(work, mounted.path)

    return Run("warm read", measure)


def plain(work: Workload, name: str) -> Run:
    """The same bytes in cached files of the cache's filesystem."""

    def measure() -> Result:
        folder = data.exported(work.setting, name).parent
        for _ in range(2):
            read_files(work, folder)
        return read_files(work, folder)

    return Run("plain file", measure, peer=True)


def unprivileged(work: Workload, name: str, pattern: Pattern) -> Run:
    def measure() -> Result:
        if os.geteuid():
            raise Unavailable("every mount of this run is unprivileged")
        setting = work.setting
        namespaces = ["unshare", "--mount", "--pid", "--kill-child", "--mount-proc"]
        programs = [program("rntuplefs").parent, setting.tool("reader")]
        arguments = [work.locate(), setting.options(), *pattern, *work.paths(Path("mnt"))]
        wake_memory(work)
        with tempfile.TemporaryDirectory(dir="/tmp") as public:  # the cache may be closed to other users
            return work.parse_reader(call(*namespaces, HERE / "programs/unprivileged", public, *programs, *arguments))

    return Run(name, measure)


def readahead_setting(point: Path) -> Path:
    device = point.stat().st_dev
    return Path(f"/sys/class/bdi/{os.major(device)}:{os.minor(device)}/read_ahead_kb")


def ceiling(work: Workload, name: str, pattern: Pattern, caching: str = "cached", passes: int = 1) -> Run:
    """Files of the same sizes from programs/ceiling.c, with the readahead that the product has chosen."""

    def measure() -> Result:
        with mount(work.setting, work.locate()) as mounted, open(work.paths(mounted.path)[0], "rb"):
            kib = int(readahead_setting(mounted.path).read_text())
        names = [f"{column.size}-{i}{Path(column.path).suffix}" for i, column in enumerate(work.columns)]
        with serve(work.setting, lambda point: [work.setting.tool("ceiling"), point, caching, *names]) as served:
            point = served.path
            if int(readahead_setting(point).read_text()) != kib:
                readahead_setting(point).write_text(str(kib))
            wake_memory(work)
            for _ in range(passes):
                output = call(work.setting.tool("reader"), *pattern, *(point / each for each in names))
        return Result(float(output.split()[0]))

    return Run(name, measure, peer=True)
