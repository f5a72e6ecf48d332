"""The six workloads, through every path."""

from bench import data, readers
from bench.model import Group, Row, Run, Speed
from bench.readers import LARGE_READ, MMAP, READ, ROOT_BEST, ROOT_IMT, ROOT_ONE
from bench.setting import Setting
from bench.workload import Workload, generated

WORKLOADS = {name: (name,) for name in ("MET_pt", "weight", "PV_npvs", "HLT_IsoMu24", "Jet_pt")} | {"muons": data.MUONS}
ROWS = list(WORKLOADS)
COLD_GOALS = [
    Speed(ROWS, "cold read", [ROOT_IMT], 2, floor=1.2, ceiling="ceiling read"),
    Speed(ROWS, "cold mmap", [ROOT_IMT], 2, ceiling="ceiling mmap"),
    Speed(ROWS, "cold direct_io", [ROOT_IMT], 2.5, ceiling="ceiling direct_io"),
]


def cold_runs(work: Workload) -> list[Run]:
    return [
        readers.cold(work),
        readers.cold(work, "cold mmap", MMAP),
        readers.cold(work, "cold direct_io", LARGE_READ, "direct_io"),
        readers.ceiling(work, "ceiling read", READ),
        readers.ceiling(work, "ceiling mmap", MMAP),
        readers.ceiling(work, "ceiling direct_io", LARGE_READ, "direct_io"),
    ]


def zstd(setting: Setting) -> Group:
    group = Group(
        "headline",
        "Six workloads",
        f"{setting.entries:,} entries with ROOT's default compression, in the page cache. `cat` is `rntuple cat` as a "
        "whole process; other times leave out process start. A cold mount is a fresh one, read in blocks of 128 KiB, "
        "or of 1 MiB with `direct_io`. The ceiling is a FUSE filesystem that serves files of the same sizes from one "
        "buffer. `muons` is five lists, whose identical offsets are hard links and are read once.",
    )
    for name, fields in WORKLOADS.items():
        work = generated(setting, "events", fields)
        runs = [readers.root(work, ROOT_ONE, count=1), *readers.root_parallel(work)]
        runs += [readers.cat(work, "cat 1 thread", 1), readers.cat(work, "cat all threads"), *cold_runs(work)]
        runs += [readers.unprivileged(work, "unprivileged read", READ)]
        runs += [readers.unprivileged(work, "unprivileged mmap", MMAP)]
        runs += [readers.warm(work), readers.ceiling(work, "ceiling warm", READ, passes=3)]
        group.add(Row(name, [*runs, readers.plain(work, "events")]))
    group.goals = [
        Speed(ROWS, "cat 1 thread", [ROOT_ONE], 3),
        Speed(ROWS, "cat all threads", ROOT_BEST, 3.5),
        *COLD_GOALS,
        Speed(ROWS, "unprivileged read", [ROOT_IMT]),
        Speed(ROWS, "unprivileged mmap", [ROOT_IMT]),
        Speed(ROWS, "warm read", [ROOT_IMT], 5),
        Speed(ROWS, "warm read", ["plain file"], 0.9, ceiling="ceiling warm"),
    ]
    return group


def lz4(setting: Setting) -> Group:
    group = Group("lz4", "Six workloads with LZ4", f"{setting.entries // 4:,} entries.")
    for name, fields in WORKLOADS.items():
        work = generated(setting, "lz4", fields)
        group.add(Row(name, [readers.root(work), readers.cat(work), *cold_runs(work)]))
    group.goals = [Speed(ROWS, "cat", [ROOT_IMT], 1), *COLD_GOALS]
    return group
