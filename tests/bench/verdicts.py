"""Compares the values that runs have read, and their results with the goals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from bench.model import Group, Limit, Result, Results, Speed

NOT_RUN = Result(problem="not run")


def checked(group: Group, saved: Results) -> Results:
    """A result for every run. One whose sums differ from its row's reference has failed."""
    results: Results = {}
    for row in group.rows:
        runs = results[row.name] = {run.name: saved.get(row.name, {}).get(run.name, NOT_RUN) for run in row.runs}
        reference = next((name for name, result in runs.items() if result.sums), "")
        for name, result in runs.items():
            if result.sums and (wrong := dict(result.sums.items() ^ runs[reference].sums.items())):
                problem = f"values differ from those of {reference} in {', '.join(sorted(wrong))}"
                runs[name] = replace(result, problem=problem, failed=True)
    return results


@dataclass
class Verdict:
    word: str  # pass, miss, and so on
    value: float | None = None
    worst: float | None = None
    ceiling: float | None = None


def absent(results: Sequence[Result]) -> Verdict | None:
    if any(result.failed for result in results):
        return Verdict("**failed**")
    return Verdict("not run") if any(result.problem for result in results) else None


def best_of(runs: dict[str, Result], names: Sequence[str]) -> Result:
    """Peers that cannot do the work drop out."""
    able = [runs[name] for name in names if not runs[name].problem]
    return min(able, key=lambda result: result.seconds or 0, default=runs[names[0]])


def ratios(goal: Speed, run: str, results: Results) -> list[float] | Verdict:
    pairs = [(best_of(results[row], goal.against), results[row][run]) for row in goal.rows]
    lacking = absent([result for pair in pairs for result in pair])
    return lacking or [(theirs.seconds or 0) / (ours.seconds or 1) for theirs, ours in pairs]


def judge_speed(goal: Speed, results: Results) -> Verdict:
    each = ratios(goal, goal.run, results)
    if isinstance(each, Verdict):
        return each
    tops = ratios(goal, goal.ceiling, results) if goal.ceiling else None
    mean, top = geometric_mean(each), geometric_mean(tops) if isinstance(tops, list) else None
    if goal.target is None:
        word = ""
    elif min(each) < goal.floor:
        word = "**miss**"
    elif mean >= goal.target:
        word = "pass"
    else:
        word = "pass, at the ceiling" if top and top < goal.target and mean >= 0.9 * top else "**miss**"
    return Verdict(word, mean, min(each), top)


def judge_limit(goal: Limit, results: Results) -> Verdict:
    parts = [results[row][run] for row, run in [(goal.row, goal.run), *([goal.per] if goal.per else [])]]
    if lacking := absent(parts):
        return lacking
    values = [1000 * (part.seconds or 0) if goal.figure == "ms" else part.figures[goal.figure] for part in parts]
    value = values[0] / values[1] if goal.per else values[0]
    return Verdict("" if goal.limit is None else "pass" if value <= goal.limit else "**miss**", value)
