"""Every subcommand and view on whole files of three shapes, to show where one falls behind."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import data, readers
from bench.model import Group, Result, Row, Run
from bench.mounting import timed_mount
from bench.setting import HERE, Setting, call, call_root, time_process
from support import program

SHOWN_ENTRIES = 1_000_000


def mixed(setting: Setting, n_fields: int, n_entries: int) -> Path:
    command = [sys.executable, HERE / "clients.py", "mixed"]
    name = f"mixed-{n_fields}-{n_entries}.root"
    return data.cached(setting, name, lambda path: call(*command, path, setting.seed, n_fields, n_entries))


def large(setting: Setting) -> Path:
    """Another seed and page size than the other groups have."""
    arguments = [setting.entries // 2, 505, setting.seed + 100, 1 << 18]
    return data.cached(setting, "survey.root", lambda path: call_root(setting.tool("events"), path, *arguments))


def runs(setting: Setting, locate: Callable[[], Path], column: str) -> list[Run]:
    folder, output = setting.scratch / "exported", setting.scratch / "output.root"

    def source() -> Path:
        return data.keep_in_memory(locate())

    def paths(prefix: str) -> list[str]:
        listed = call(program("rntuple"), "ls", "--paths", source()).splitlines()
        return [path for path in listed if path.startswith(prefix) and "/." not in path]

    def tool(name: str, arguments: Callable[[], list[object]]) -> Run:
        return Run(name, lambda: Result(time_process(program("rntuple"), name.split()[0], *arguments())))

    def mounted(name: str, prefix: str) -> Run:
        def measure() -> Result:
            chosen = paths(prefix)
            return timed_mount(setting, source(), lambda at: Result(time_process("cat", *(at / p for p in chosen))))

        return Run(name, measure)

    def uproot() -> Result:
        return Result(float(readers.client("whole", source())))

    return [
        Run("uproot, all arrays", uproot, peer=True, slow=True),
        tool("ls", lambda: [source()]),
        tool("ls --json", lambda: ["--json", source()]),
        tool("show 10 entries", lambda: ["--entries=:10", source()]),
        *(
            tool(
                f"show {form}",
                partial(lambda form: [f"--format={form}", f"--entries=:{SHOWN_ENTRIES}", source()], form),
            )
            for form in ("table", "csv", "jsonl")
        ),
        tool("hist", lambda: [source(), column]),
        tool("cat", lambda: [source(), *paths("Events/")]),
        tool("verify", lambda: [source()]),
        tool("export", lambda: [source(), data.remove(folder)]),
        tool("pack", lambda: [folder / "Events", data.remove(output)]),
        tool("merge", lambda: [data.remove(output), source(), source()]),
        mounted("mount, column files", "Events/"),
        mounted("mount, .npy", ".npy/"),
        mounted("mount, Arrow", "Events.arrow"),
    ]


def group(setting: Setting) -> Group:
    made = Group(
        "survey",
        "Every subcommand and view",
        f"Whole processes on all fields, but for `hist`. `show` stops after {SHOWN_ENTRIES:,} entries, `pack` takes "
        "what `export` wrote, `merge` takes the file twice, and the times of a mount include mounting.",
    )
    kinds = "numbers, lists, strings and records, written by uproot"
    made.add(Row("tiny", runs(setting, lambda: mixed(setting, 8, 10), "Events/f0.f32"), f"10 entries of 8 {kinds}"))
    made.add(Row("wide", runs(setting, lambda: mixed(setting, 2000, 5000), "Events/f0.f32"), "5,000 entries of 2,000"))
    description = f"{setting.entries // 2:,} entries of the skim, with another seed and pages of 256 KiB"
    made.add(Row("large", runs(setting, lambda: large(setting), "Events/Jet_eta.f32"), description))
    return made
