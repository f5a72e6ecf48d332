"""The plot of the six workloads."""

from pathlib import Path

from matplotlib.figure import Figure

from bench.model import Group, Results, Speed
from bench.verdicts import judge_speed, ratios


def draw(group: Group, results: Results, path: Path) -> None:
    """A bar for the geometric mean of each path, and a mark for each workload."""
    goals = [goal for goal in group.goals if isinstance(goal, Speed) and goal.against[0].startswith("ROOT")]
    measured = [(goal, each) for goal in goals if isinstance(each := ratios(goal, goal.run, results), list)]
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    places = range(len(measured))
    means = [judge_speed(goal, results).value or 0 for goal, _ in measured]
    axes.barh(places, means, color="#c6d9ec", label="geometric mean")
    for i, (row, marker) in enumerate(zip(group.rows, "osD^vP", strict=True)):
        axes.plot([each[i] for _, each in measured], places, marker, markersize=5, label=row.name)
    against = ["ROOT's best" if len(goal.against) > 1 else goal.against[0] for goal, _ in measured]
    labels = [
        f"{goal.run}: {mean:.2f}x\n{peer}" for (goal, _), mean, peer in zip(measured, means, against, strict=True)
    ]
    axes.set_yticks(places, labels, fontsize=9)
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("speed, as a multiple of that of ROOT's bulk API")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=7, frameon=False, fontsize=9, columnspacing=1)
    figure.savefig(path, dpi=110)
