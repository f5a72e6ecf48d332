"""Makes the runs of a group in turn, and keeps the best of each in a JSON file."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pytest

from bench.model import Group, Result, Results, Row, Run, Unavailable


@dataclass
class Record:
    """What is saved of a group."""

    machine: str = ""
    results: Results = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> "Record":
        if not path.exists():
            return cls()
        saved = json.loads(path.read_text())
        rows = saved["results"].items()
        return cls(saved["machine"], {row: {run: Result(**runs[run]) for run in runs} for row, runs in rows})

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".partial").write_text(json.dumps(asdict(self), indent=1))
        path.with_suffix(".partial").replace(path)


def attempt(run: Run, best: Result | None) -> Result:
    """One more measurement. Gives the better of it and `best`, with the larger of each figure."""
    try:
        result = run.measure()
        if run.check:
            result.sums = best.sums if best else run.check()
    except (Unavailable, pytest.skip.Exception) as reason:
        return Result(problem=str(reason))
    except Exception as error:
        print(f"{run.name}: {type(error).__name__}: {error}".strip(), file=sys.stderr)
        cause = re.sub(r"^\[.*\] (?=ended with)", "", str(error))  # the command line is too long for a table
        return Result(problem=cause or type(error).__name__, failed=True)
    if not best:
        return result
    if result.sums != best.sums:
        return Result(problem="the values changed from one repetition to the next", failed=True)
    figures = {name: max(value, best.figures[name]) for name, value in result.figures.items()}
    result = min(result, best, key=lambda each: each.seconds or 0)
    result.figures = figures
    return result


def measure_row(row: Row, runs: list[Run], repeat: int) -> dict[str, Result]:
    results: dict[str, Result] = {}
    for turn in range(repeat):
        for run in runs:
            if not turn or not (run.slow or results[run.name].problem):
                results[run.name] = attempt(run, results.get(run.name))
    for name, result in results.items():
        shown = result.problem or (f"{1000 * result.seconds:.1f} ms" if result.seconds else "done")
        print(f"  {row.name}/{name}: {shown.splitlines()[0]}", file=sys.stderr)
    return results


def measure_group(group: Group, record: Record, path: Path, wanted: Callable[[Row, Run], bool], repeat: int) -> None:
    for row in group.rows:
        if runs := [run for run in row.runs if wanted(row, run)]:
            record.results.setdefault(row.name, {}).update(measure_row(row, runs, repeat))
            record.save(path)
