"""A group has rows, a row has runs that do the same work in different ways, and goals judge their results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Sums = dict[str, int]  # for each column file, as programs/sums.h defines it


class Unavailable(Exception):
    """A run cannot be made on this machine, which is no failure."""


@dataclass
class Result:
    seconds: float | None = None
    sums: Sums = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)
    note: str = ""
    problem: str = ""  # why there is no measurement
    failed: bool = False


@dataclass
class Run:
    name: str
    measure: Callable[[], Result]
    peer: bool = False  # does not depend on the product
    slow: bool = False  # is made once, whatever --repeat says
    check: Callable[[], Sums] | None = None  # untimed, after the first measurement, if that cannot give the sums


@dataclass
class Row:
    name: str
    runs: list[Run]  # the first that gives sums is the reference for the others
    description: str = ""


@dataclass
class Speed:
    """`run` is `target` times as fast as the best of `against`, in the geometric mean over `rows`."""

    rows: Sequence[str]
    run: str
    against: Sequence[str]
    target: float | None = None
    floor: float = 0  # for every row
    ceiling: str = ""  # a run: if even that misses the target, 90% of its speed passes


@dataclass
class Limit:
    """A figure of a run is at most `limit`, after division by that of the run `per`, which is (row, run)."""

    row: str
    run: str
    figure: str  # a key of Result.figures, or "ms"
    limit: float | None = None
    per: tuple[str, str] | None = None


@dataclass
class Group:
    name: str
    title: str
    description: str
    rows: list[Row] = field(default_factory=list)
    goals: list[Speed | Limit] = field(default_factory=list)

    def add(self, row: Row, *goals: Speed | Limit) -> None:
        self.rows.append(row)
        self.goals += goals


Results = dict[str, dict[str, Result]]  # of one group, by row and run
