"""The tables, in Markdown, and their place in a document."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from bench.model import Group, Limit, Result, Results, Speed
from bench.verdicts import judge_limit, judge_speed


def table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    rows = [f"| {' | '.join(cells)} |" for cells in (header, *lines)]
    return "\n".join([rows[0], "|---" * len(header) + "|", *rows[1:]]) if lines else ""


def number(value: float | None, unit: str = "") -> str:
    if value is None:
        return ""
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") + unit


def milliseconds(result: Result | None) -> str:
    if result and result.problem:
        return "**failed**" if result.failed else "-"
    return number(1000 * result.seconds) if result and result.seconds else ""


def times(results: Results) -> str:
    """The longer of the two lists of names goes down the page."""
    timed = {row: runs for row, runs in results.items() if any(map(milliseconds, runs.values()))}
    rows, runs = list(timed), list(dict.fromkeys(run for each in timed.values() for run in each))
    if len(runs) > len(rows):
        return table(["ms", *rows], [[run, *(milliseconds(timed[row].get(run)) for row in rows)] for run in runs])
    return table(["ms", *runs], [[row, *(milliseconds(timed[row].get(run)) for run in runs)] for row in rows])


def speeds(goals: Sequence[Speed], results: Results) -> str:
    means = any(len(goal.rows) > 1 for goal in goals)
    lines = []
    for goal in goals:
        verdict = judge_speed(goal, results)
        against = goal.against[0] if len(goal.against) == 1 else "the best peer"
        target = number(goal.target, "x") + (f", none under {goal.floor}x" if goal.floor else "")
        figures = [verdict.value, verdict.worst, verdict.ceiling] if means else [verdict.value]
        names = [goal.run, against] if means else [goal.rows[0], goal.run, against]
        lines.append([*names, *(number(figure, "x") for figure in figures), target, verdict.word])
    header = ["Path", "Against", "Geometric mean", "Worst", "Ceiling"] if means else ["Row", "Path", "Against", "Speed"]
    return table([*header, "Target", "Verdict"], lines)


def limits(goals: Sequence[Limit], results: Results) -> str:
    lines = []
    for goal in goals:
        verdict = judge_limit(goal, results)
        figure, unit = goal.figure, ""
        if goal.per:
            figure, unit = f"{figure}, against {goal.per[goal.per[0] == goal.row]}", "x"
        value = f"{verdict.value:.3f}x" if goal.per and verdict.value else number(verdict.value)
        lines.append([goal.row, goal.run, figure, value, number(goal.limit, unit), verdict.word])
    return table(["Row", "Path", "Figure", "Value", "At most", "Verdict"], lines)


def notes(group: Group, results: Results) -> str:
    lines = [f"{row.name}: {row.description}." for row in group.rows if row.description]
    places: dict[tuple[str, str], list[str]] = {}
    for row, runs in results.items():
        for run, result in runs.items():
            if (text := result.problem or result.note) and text != "not run":
                places.setdefault((run, textwrap.shorten(text, 300)), []).append(row)
    for (run, text), rows in places.items():
        lines.append(f"{run}{'' if len(rows) == len(results) else ' in ' + ', '.join(rows)}: {text}.")
    return "\n".join(
        textwrap.fill(line, 120, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def section(group: Group, results: Results) -> str:
    parts = [
        f"### {group.title}",
        textwrap.fill(group.description, 120),
        speeds([goal for goal in group.goals if isinstance(goal, Speed)], results),
        limits([goal for goal in group.goals if isinstance(goal, Limit)], results),
        times(results),
        notes(group, results),
    ]
    return "\n\n".join(filter(None, parts))


def write_between_markers(document: Path, text: str) -> None:
    """Adds the markers at the end if the document lacks them."""
    begin, end = "<!-- bench:begin -->", "<!-- bench:end -->"
    old = document.read_text() if document.exists() else "# Performance\n"
    if begin not in old:
        old += f"\n{begin}\n{end}\n"
    before, _, rest = old.partition(begin)
    if end not in rest:
        raise SystemExit(f"{document}: {begin} has no {end}")
    document.write_text(f"{before}{begin}\n\n{text}\n\n{end}{rest.partition(end)[2]}")
