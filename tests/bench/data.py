"""The data sets. Each is made on first use, appears under its name only when complete, and stays in the cache."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from bench.setting import HERE, Setting, call, call_root
from support import program

FULL_ENTRIES = 16_000_000

# Files of peers/events.cxx: the divisor of --entries, ROOT's compression setting, and the page size.
EVENTS = {
    "events": (1, 505, 1 << 20),
    "quarter": (4, 505, 1 << 20),
    "tenth": (10, 505, 1 << 20),
    "lz4": (4, 404, 1 << 20),
    "zlib": (4, 101, 1 << 20),
    "lzma": (16, 207, 1 << 20),
    "none": (4, 0, 1 << 20),
    "small-pages": (4, 505, 1 << 16),
}
SCALARS = ("run", "event", "weight", "MET_pt", "PV_npvs", "HLT_IsoMu24")
MUONS = tuple(f"Muon_{name}" for name in ("pt", "eta", "phi", "mass", "charge"))
JETS = tuple(name.replace("Muon", "Jet") for name in MUONS)
ALL_FIELDS = (*SCALARS, *MUONS, "Muon_tight", *JETS, "Jet_tight")
HUGE_PAGE_FIELDS = ("MET_pt", "Jet_pt")


def remove(path: Path) -> Path:
    if path.is_dir():
        call("chmod", "-R", "u+w", path)
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    return path


def cached(setting: Setting, name: str, make: Callable[[Path], object]) -> Path:
    path = setting.cache / f"data-{setting.seed}-{setting.entries}" / name
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = remove(path.with_name("partial-" + name))
        make(partial)
        partial.rename(path)
        os.sync()  # or the write-back would disturb a timing
    return path


def scaled(setting: Setting, count: int) -> int:
    """A number of files, which shrinks with --entries."""
    return max(4, min(count, count * setting.entries // FULL_ENTRIES))


def source(setting: Setting, name: str) -> Path:
    """A file of EVENTS, "types", "huge-page", or "columns-N" with N fields."""

    def make(path: Path) -> None:
        if name in EVENTS:
            divisor, compression, page_bytes = EVENTS[name]
            call_root(setting.tool("events"), path, setting.entries // divisor, compression, setting.seed, page_bytes)
        elif name == "types":
            call_root(setting.tool("shapes"), path, setting.seed, "types", setting.entries // 4)
        elif name == "huge-page":
            call(sys.executable, HERE / "clients.py", "rewrite", source(setting, "quarter"), path, *HUGE_PAGE_FIELDS)
        else:
            call_root(setting.tool("shapes"), path, setting.seed, "columns", name.removeprefix("columns-"), 4)

    return cached(setting, name + ".root", make)


def chain(setting: Setting) -> list[Path]:
    """Files of 1,000 columns and 4 clusters: separate copies of four."""

    def make(folder: Path) -> None:
        folder.mkdir()
        for i in range(scaled(setting, 1000)):
            if i < 4:
                call_root(setting.tool("shapes"), folder / f"{i:04}.root", setting.seed + i, "columns", 1000, 4)
            else:
                shutil.copyfile(folder / f"{i % 4:04}.root", folder / f"{i:04}.root")

    return sorted(cached(setting, "chain", make).iterdir())


def crowded_folder(setting: Setting) -> Path:
    def make(folder: Path) -> None:
        folder.mkdir()
        for i in range(scaled(setting, 10_000)):
            shutil.copyfile(source(setting, "columns-1"), folder / f"{i:05}.root")

    return cached(setting, "folder", make)


def exported(setting: Setting, name: str) -> Path:
    """The ntuple directory of a source, as plain files."""
    export = [program("rntuple"), "export", source(setting, name)]
    return cached(setting, name + "-exported", lambda path: call(*export, path)) / "Events"


def keep_in_memory(path: Path) -> Path:
    """Brings a file into the page cache."""
    with open(path, "rb") as file, open(os.devnull, "wb") as sink:
        while os.sendfile(sink.fileno(), file.fileno(), None, 1 << 30):
            pass
    return path


def drop_from_memory(path: Path) -> Path:
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return path


def prepare(setting: Setting) -> None:
    for name in (*EVENTS, "types", "huge-page", "columns-5000"):
        source(setting, name)
    chain(setting)
    crowded_folder(setting)
    for name in "events", "quarter":
        exported(setting, name)
