"""Distant servers, long chains and full folders."""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bench import data, readers
from bench.model import Group, Limit, Result, Row, Run, Speed, Unavailable
from bench.mounting import mount, timed_mount
from bench.readers import ROOT_BEST
from bench.setting import THREADS, Setting, time_process
from bench.workload import Workload
from remote.servers import Nginx, Server, Xrootd
from support import read_metrics

ROUND_TRIP_MS = 20
COUNTING_MS = 200  # so long that all else is lost in the rounding
UPROOT_FILES = 4
PEERS = (*ROOT_BEST, "uproot")
TRIPS = "round trips after TCP's handshake"


@contextlib.contextmanager
def delayed(setting: Setting, server: Server, url: str, milliseconds: int) -> Iterator[str]:
    """Gives the URL through the proxy."""
    command = [str(setting.tool("delay")), str(server.port), str(milliseconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as proxy:
        try:
            assert proxy.stdout
            yield url.replace(f":{server.port}/", f":{int(proxy.stdout.readline())}/")
        finally:
            proxy.kill()


def add_protocol(made: Group, setting: Setting, protocol: str, kind: type[Server]) -> None:
    @cache
    def serve() -> tuple[Server, str]:
        server = setting.resources.enter_context(kind())
        return server, server.put("events.root", data.source(setting, "events"))

    @cache
    def distant() -> str:
        return setting.resources.enter_context(delayed(setting, *serve(), ROUND_TRIP_MS))

    def mount_and_read(work: Workload) -> Run:
        def measure() -> Result:
            readers.wake_memory(work)
            return timed_mount(setting, distant(), lambda point: readers.read_files(work, point))

        return Run("mount and read", measure)

    def no_uproot() -> Result:
        raise Unavailable("uproot needs XRootD's Python bindings, which are not among the peers")

    def count_round_trips() -> Result:
        seconds = []
        for milliseconds in 0, COUNTING_MS:
            with delayed(setting, *serve(), milliseconds) as url:
                seconds.append(timed_mount(setting, url, lambda _: Result()).seconds or 0)
        return Result(figures={TRIPS: round((seconds[1] - seconds[0]) * 1000 / COUNTING_MS) - 1})

    for name, fields in (f"{protocol}-MET_pt", ("MET_pt",)), (f"{protocol}-muons", data.MUONS):
        work = Workload(setting, distant, fields)
        uproot = readers.uproot(work) if kind is Nginx else Run("uproot", no_uproot, peer=True)
        row = Row(name, [*readers.root_parallel(work), uproot, readers.cat(work), mount_and_read(work)])
        made.add(row, *(Speed([name], run, PEERS, 2) for run in ("cat", "mount and read")))
    name = f"{protocol}-open"
    made.add(Row(name, [Run("mount", count_round_trips, slow=True)]), Limit(name, "mount", TRIPS, 5))


def latency(setting: Setting) -> Group:
    made = Group(
        "remote",
        "Remote files",
        f"{setting.entries:,} entries from nginx and xrootd, through a loopback proxy that adds "
        f"{ROUND_TRIP_MS} ms to each round trip and to each new connection. Times include opening the file. The server "
        "and the proxy share the CPUs with the reader.",
    )
    add_protocol(made, setting, "http", Nginx)
    add_protocol(made, setting, "xrootd", Xrootd)
    return made


def add_chain(made: Group, setting: Setting) -> None:
    count = data.scaled(setting, 1000)

    def listed(n_files: int = count) -> str:
        path = setting.scratch / f"chain-{n_files}.txt"
        path.write_text("".join(f"{data.keep_in_memory(file)}\n" for file in data.chain(setting)[:n_files]))
        return f"@{path}"

    work = Workload(setting, listed, ["c500"])

    def uproot() -> Result:
        seconds = float(readers.client("uproot", listed(UPROOT_FILES), *work.fields).split()[0])
        return Result(seconds * count / UPROOT_FILES, note=f"extrapolated from {UPROOT_FILES} files")

    def mounted() -> Result:
        work.paths()
        source, start = listed(), time.perf_counter()
        with mount(setting, source, launcher=["prlimit", "--nofile=256:256"]) as chain:
            result = readers.read_files(work, chain.path)
            return Result(time.perf_counter() - start, result.sums, {"peak MiB": chain.peak_mib()})

    root = Run(readers.ROOT_SPLIT, lambda: readers.read_with_root(work, "split", THREADS), peer=True, slow=True)
    runs = [root, Run("uproot", uproot, peer=True, slow=True), readers.cat(work), Run("mount and read", mounted)]
    made.add(
        Row(
            "chain", runs, f"one column of {count:,} files of 1,000 columns and 4 clusters; mounted at `ulimit -n 256`"
        ),
        *(Speed(["chain"], run, [root.name, "uproot"], 2) for run in ("cat", "mount and read")),
        Limit("chain", "mount and read", "peak MiB", 1024),
    )


def add_folder(made: Group, setting: Setting) -> None:
    count = data.scaled(setting, 10_000)

    def measure() -> Result:
        listing = Path(setting.scratch, "listing")
        with mount(setting, data.crowded_folder(setting)) as mounted:
            seconds = time_process("ls", "-l", mounted.path, output=listing)
            reads = read_metrics(mounted.path)["nReadMeta"]
        assert listing.read_text().count(".root\n") == count, "ls did not show every file"
        return Result(seconds, figures={"reads of the files": reads})

    row = Row("folder", [Run("ls -l", measure)], f"{count:,} files")
    made.add(row, Limit("folder", "ls -l", "reads of the files", 0))


def many_files(setting: Setting) -> Group:
    made = Group("files", "Many files", "Local files in the page cache.")
    add_chain(made, setting)
    add_folder(made, setting)
    return made
