"""Start-up, listing and memory."""

import time
from collections.abc import Callable
from pathlib import Path

from bench import data, readers
from bench.model import Group, Limit, Result, Row, Run, Speed, Unavailable
from bench.mounting import mount, timed_mount
from bench.setting import Setting, time_process
from bench.workload import Workload, generated

OVER_POOL = "peak MiB over the pool"


def whole(measure: Callable[[], Result]) -> Result:
    """Replaces the time that a program reports by that of its process."""
    start = time.perf_counter()
    result = measure()
    result.seconds = time.perf_counter() - start
    return result


def add_startup(made: Group, setting: Setting) -> None:
    def locate() -> Path:
        if not setting.physlite:
            raise Unavailable("needs --physlite")
        return data.keep_in_memory(setting.physlite)

    work = Workload(setting, locate, ["AnalysisMuonsAuxDyn:pt"], "EventData")

    def root() -> Result:
        work.paths()
        return whole(lambda: readers.read_with_root(work, "process", 1))

    def mounted() -> Result:
        work.paths()
        return timed_mount(setting, locate(), lambda point: whole(lambda: readers.read_files(work, point)))

    runs = [Run("ROOT process", root, peer=True), Run("mount and read", mounted), readers.cat(work)]
    made.add(
        Row("startup", runs, "one column of the ATLAS PHYSLITE sample, as whole processes"),
        Speed(["startup"], "mount and read", ["ROOT process"], 20),
        Speed(["startup"], "cat", ["ROOT process"], 20),
        Limit("startup", "mount and read", "ms", 20),
    )


def add_listing(made: Group, setting: Setting) -> None:
    def measure() -> Result:
        listing = setting.scratch / "listing"
        with mount(setting, data.source(setting, "columns-5000")) as mounted:
            seconds = time_process("ls", "-lR", mounted.path, output=listing)
        assert listing.read_text().count(".f32\n") == 5000, "ls did not show every field"
        return Result(seconds)

    row = Row("listing", [Run("ls -lR", measure)], "5,000 fields in a fresh mount")
    made.add(row, Limit("listing", "ls -lR", "ms", 100))


def add_memory(made: Group, setting: Setting) -> None:
    small_pool = "cold read, pool of 32M"
    for name, source, divisor in ("tenth", "tenth", 10), ("tenfold", "events", 1):
        work = generated(setting, source, data.MUONS)
        runs = [readers.root(work), readers.cat(work), readers.cold(work)]
        runs += [readers.cold(work, small_pool, options="pool_size=32M")]
        made.add(
            Row(name, runs, f"the muon set of {setting.entries // divisor:,} entries"),
            Limit(name, "cold read", "peak MiB"),
            Limit(name, "cold read", OVER_POOL, 64),
            Limit(name, small_pool, OVER_POOL, 64),
        )
    made.goals += [Limit("tenfold", run, "ms", 11, per=("tenth", run)) for run in ("cat", "cold read")]
    made.goals += [Limit("tenfold", small_pool, "peak MiB", per=("tenth", small_pool))]

    work = generated(setting, "huge-page", data.HUGE_PAGE_FIELDS)
    page_mib = setting.entries // 4 * 5 * 4 / readers.MIB  # an entry has five jets on average
    made.add(
        Row(
            "huge-page",
            [readers.root(work), readers.cold(work, small_pool, options="pool_size=32M")],
            f"the limit allows for a page of {page_mib:.0f} MiB stored, unpacked and decoded",
        ),
        Limit("huge-page", small_pool, OVER_POOL, round(64 + 3 * page_mib)),
    )


def group(setting: Setting) -> Group:
    made = Group("limits", "Start-up and memory", "Peaks are of the daemon's resident memory.")
    for add in add_startup, add_listing, add_memory:
        add(made, setting)
    return made
