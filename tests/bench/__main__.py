"""Times the product beside ROOT and uproot, checks that they read the same values, and prints Markdown tables.

Each result is saved, and the tables show the last one of every run. The exit status is 1 if a run failed or read other
values; a missed target does not change it.

  tests/bench/run --docs                                everything, into docs/performance.md
  tests/bench/run headline 'formats/lz*'                a group, and two rows of another
  tests/bench/run 'headline/*/cold*' -o threads=1       some runs, judged against the saved times of the others
"""

import argparse
import os
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from bench import data, plot, report
from bench.groups import all_groups
from bench.model import Group, Row, Run
from bench.runner import Record, measure_group
from bench.setting import Setting, build_product, build_tools, describe_machine
from bench.verdicts import checked
from support import REPOSITORY


def absolute(text: str) -> Path:
    return Path(text).resolve()


def sample(pattern: str) -> Path | None:
    corpus = os.environ.get("RNT_CORPUS")
    return min(absolute(corpus).rglob(pattern), default=None) if corpus else None


def parse_arguments() -> argparse.Namespace:
    home = os.environ.get("RNT_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rntuplefs")
    parser = argparse.ArgumentParser("tests/bench/run", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="GROUP[/ROW[/RUN]]", help="globs of what to run (everything)")
    add("--list", action="store_true", help="print the names of those runs")
    add("--repeat", type=int, default=3, metavar="N", help="keep the best of N turns; slow peers run once (3)")
    add("--no-peers", action="store_true", help="reuse the saved times of peers and ceilings, where there are any")
    add("-o", dest="options", action="append", default=[], help="more options for every mount")
    add("--bin", type=absolute, metavar="DIR", help="the programs to time (a Release build in the cache)")
    add("--cache", type=absolute, default=Path(home, "bench").resolve(), metavar="DIR", help="data and programs")
    add("--results", type=absolute, metavar="DIR", help="a JSON file for each group (in the cache)")
    add("--entries", type=int, default=data.FULL_ENTRIES, metavar="N", help="of the largest file (16000000)")
    add("--seed", type=int, default=1, metavar="N", help="of the data (1)")
    add("--physlite", type=absolute, default=sample("*physlite*.root"), help="ATLAS's sample (from $RNT_CORPUS)")
    add("--nanoaod", type=absolute, default=sample("*NANOAOD*.root"), help="CMS's sample (from $RNT_CORPUS)")
    add("--prepare", action="store_true", help="only make the data")
    add("--report", action="store_true", help="run nothing, and show the saved results")
    add("--docs", nargs="?", type=absolute, const=REPOSITORY / "docs/performance.md", metavar="FILE", help=DOCS_HELP)
    arguments = parser.parse_intermixed_args()
    if arguments.repeat < 1 or arguments.entries < 10_000:
        parser.error("--repeat must be at least 1, and --entries at least 10000")
    arguments.results = arguments.results or arguments.cache / f"results-{arguments.seed}-{arguments.entries}"
    return arguments


DOCS_HELP = "write all saved tables between the markers of FILE (docs/performance.md),\nand the plot beside it"


def matches(patterns: list[str], group: Group, row: Row, run: Run) -> bool:
    names = group.name, row.name, run.name
    return any(all(map(fnmatchcase, names, pattern.split("/"))) for pattern in patterns or ["*"])


def selected(patterns: list[str], groups: list[Group]) -> list[tuple[Group, Row, Run]]:
    runs = [(group, row, run) for group in groups for row in group.rows for run in row.runs]
    for pattern in patterns:
        if not any(matches([pattern], *each) for each in runs):
            raise SystemExit(f"nothing matches {pattern}; see --list")
    return [each for each in runs if matches(patterns, *each)]


def measure(arguments: argparse.Namespace, setting: Setting, groups: list[Group]) -> None:
    def wanted(group: Group, record: Record, row: Row, run: Run) -> bool:
        saved = record.results.get(row.name, {}).get(run.name)
        reused = arguments.no_peers and run.peer and saved and not saved.problem
        return matches(arguments.patterns, group, row, run) and not reused

    machine = f"{describe_machine()}. Best of {arguments.repeat}, seed {setting.seed}"
    machine += f", mounted with `-o {setting.mount_options}`." if setting.mount_options else "."
    for group in groups:
        path, start = arguments.results / f"{group.name}.json", time.monotonic()
        record = Record(machine, Record.load(path).results)
        print(group.name, file=sys.stderr)
        with setting.resources:
            measure_group(group, record, path, partial(wanted, group, record), arguments.repeat)
        print(f"  took {time.monotonic() - start:.0f} s", file=sys.stderr)


def render(folder: Path, groups: list[Group], picture: Path) -> tuple[str, bool]:
    """The Markdown of the saved results, and whether any is a failure."""
    parts, machine, failed = [], "", False
    for group in groups:
        record = Record.load(folder / f"{group.name}.json")
        if not record.results:
            continue
        results = checked(group, record.results)
        failed |= any(result.failed for runs in results.values() for result in runs.values())
        if record.machine != machine:
            machine = record.machine
            parts.append(textwrap.fill(f"Measured on {machine}", 120))
        parts.append(report.section(group, results))
        if group.name == "headline":
            plot.draw(group, results, picture)
            parts.append(f"![Speed on the six workloads, against ROOT]({picture.name})")
    return "\n\n".join(parts), failed


def main() -> int:
    arguments = parse_arguments()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.cache) as scratch:
        data_set = arguments.seed, arguments.entries
        samples = arguments.physlite, arguments.nanoaod
        setting = Setting(arguments.cache, Path(scratch), *data_set, ",".join(arguments.options), *samples, ExitStack())
        groups = all_groups(setting)
        runs = selected(arguments.patterns, groups)
        chosen = list({group.name: group for group, _, _ in runs}.values())
        if arguments.list:
            print("\n".join("/".join(part.name for part in each) for each in runs))
            return 0
        if not arguments.report:
            os.environ["RNT_BIN"] = str(arguments.bin or build_product(arguments.cache))
            build_tools(arguments.cache)
            if arguments.prepare:
                data.prepare(setting)
                return 0
            measure(arguments, setting, chosen)

    text, failed = render(arguments.results, chosen, arguments.results / "performance.png")
    print(text)
    if arguments.docs:
        everything, _ = render(arguments.results, groups, arguments.docs.with_suffix(".png"))
        report.write_between_markers(arguments.docs, everything)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
