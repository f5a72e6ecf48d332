"""rntuple pack and rntuple merge."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path

from bench import data, readers
from bench.model import Group, Limit, Result, Row, Run, Speed, Unavailable
from bench.readers import KIB, MIB
from bench.setting import THREADS, Setting, call, call_root
from bench.workload import Workload, generated
from support import program, root_prefix

N_MERGED = 4
SIZE, PAGES, PEAK = "MB written", "kB of pages", "peak MiB"
DISK = "write and fsync"


def write(setting: Setting, *command: object) -> Result:
    """Times, as a whole process, a command that creates output(). GNU time gives the peak: a child of ours would
    inherit our own."""
    peak = setting.scratch / "peak"
    data.remove(output(setting))
    os.sync()
    start = time.perf_counter()
    printed = call_root("time", "-f", "%M", "-o", peak, *command)
    seconds = time.perf_counter() - start
    figures = {SIZE: output(setting).stat().st_size / 1e6, PEAK: int(peak.read_text()) / KIB}
    return Result(float(printed) if command[0] == setting.tool("rootwrite") else seconds, figures=figures)


def output(setting: Setting) -> Path:
    return setting.scratch / "output.root"


def hadd(setting: Setting, flag: str, *sources: object) -> Result:
    return write(setting, root_prefix() / "bin/hadd", flag, output(setting), *sources)


def writer(work: Workload, name: str, measure: Callable[[], Result], peer: bool = False, slow: bool = False) -> Run:
    """ROOT reads the output back."""
    return Run(name, measure, peer, slow, lambda: readers.read_with_root(work, source=output(work.setting)).sums)


def disk(setting: Setting, size: Callable[[], int]) -> Run:
    def measure() -> Result:
        block, n_blocks = os.urandom(MIB), -(-size() // MIB)
        data.remove(output(setting))
        os.sync()
        start = time.perf_counter()
        with open(output(setting), "wb", buffering=0) as file:
            for _ in range(n_blocks):
                file.write(block)
            os.fsync(file.fileno())
        return Result(time.perf_counter() - start)

    return Run(DISK, measure, peer=True)


def add_pack(made: Group, work: Workload) -> None:
    setting = work.setting

    def arrays() -> Path:
        folder = data.exported(setting, "quarter")
        for path in work.paths(folder.parent):
            data.keep_in_memory(path)
        return folder

    def root() -> Result:
        return write(setting, setting.tool("rootwrite"), arrays(), output(setting), THREADS)

    def recompress() -> Result:
        return hadd(setting, "-f505", data.keep_in_memory(data.source(setting, "lz4")))

    runs = [
        writer(work, "ROOT writer", root, peer=True, slow=True),
        writer(work, "hadd", recompress, peer=True, slow=True),
        writer(work, "rntuple", lambda: write(setting, program("rntuple"), "pack", arrays(), output(setting))),
        disk(setting, lambda: data.source(setting, "quarter").stat().st_size),
    ]
    description = (
        f"{setting.entries // 4:,} entries from exported files; ROOT's writer fills from memory with implicit MT, "
        "and `hadd -f505` recompresses the same entries from LZ4"
    )
    made.add(
        Row("pack", runs, description),
        Speed(["pack"], "rntuple", ["ROOT writer"], 5),
        Speed(["pack"], "rntuple", ["hadd"], 10),
        Speed(["pack"], "rntuple", [DISK]),
        Limit("pack", "rntuple", SIZE, 1.02, per=("pack", "ROOT writer")),
        *(Limit("pack", run, PEAK) for run in ("ROOT writer", "hadd", "rntuple")),
    )


def add_merge(made: Group, work: Workload) -> None:
    setting = work.setting

    def merge() -> Result:
        return write(setting, program("rntuple"), "merge", output(setting), *[work.locate()] * N_MERGED)

    runs = [
        writer(work, "hadd", lambda: hadd(setting, "-fk", *[work.locate()] * N_MERGED), peer=True),
        writer(work, "rntuple", merge),
        disk(setting, lambda: N_MERGED * data.source(setting, "quarter").stat().st_size),
    ]
    made.add(
        Row("merge", runs, f"that data {N_MERGED} times over, against `hadd -fk`"),
        Speed(["merge"], "rntuple", ["hadd"], 2),
        Speed(["merge"], "rntuple", [DISK]),
        *(Limit("merge", run, PEAK) for run in ("hadd", "rntuple")),
    )


def page_sizes(source: Path, ntuple: str) -> Result:
    schema = call(program("rntuple"), "cat", source, f"{ntuple}/.schema.json")
    stored: list[int] = []
    json.loads(schema, object_hook=lambda field: stored.append(field.get("stored_bytes", 0)))
    return Result(figures={PAGES: sum(stored) / 1e3})


def add_sample(made: Group, setting: Setting, name: str, sample: Path | None, ntuple: str) -> None:
    """The size of the pages, since a sample holds other objects too."""

    def source() -> Path:
        if not sample:
            raise Unavailable(f"needs --{name}")
        return sample

    def root() -> Result:
        return page_sizes(source(), ntuple)

    def pack() -> Result:
        folder = data.remove(setting.scratch / name)
        call(program("rntuple"), "export", source(), folder)
        write(setting, program("rntuple"), "pack", folder / ntuple, output(setting))
        return page_sizes(output(setting), ntuple)

    description = f"the sample's `{ntuple}`, packed, against its pages as ROOT wrote them with its default compression"
    made.add(
        Row(name, [Run("ROOT", root, slow=True), Run("rntuple", pack, slow=True)], description),
        Limit(name, "rntuple", PAGES),
        Limit(name, "rntuple", PAGES, 1.02, per=(name, "ROOT")),
    )


def group(setting: Setting) -> Group:
    made = Group(
        "write", "Writing", "`rntuple` and `hadd` are whole processes and sync their output; ROOT's writer does not."
    )
    work = generated(setting, "quarter", data.ALL_FIELDS)
    add_pack(made, work)
    add_merge(made, work)
    add_sample(made, setting, "nanoaod", setting.nanoaod, "Events")
    add_sample(made, setting, "physlite", setting.physlite, "EventData")
    return made
