"""rntuple hist, against exact arithmetic on ROOT's columns."""

import bisect
import math
import re
from array import array
from fractions import Fraction

import pytest

from support import FIXTURES, parse_metrics
from tool import BULK, NOT_FOUND, SMALL, USAGE, code_of, columns, every_source, failure, rntuple


@every_source
def test_summary_and_bins_are_exact(source):
    for path, data in columns(source).items():
        code = code_of(path)
        values = array(code, data)
        if len(values) > 5_000_000:
            continue
        head, _, bars = rntuple("hist", source, "--", path).stdout.partition("\n\n")
        summary = dict(line.split() for line in head.splitlines())
        finite = sorted(filter(math.isfinite, values))
        number = float if code in "fd" else int
        assert int(summary["count"]) == len(values)
        if number is float:
            counts = sum(map(math.isnan, values)), values.count(-math.inf), values.count(math.inf)
            assert tuple(int(summary[name]) for name in ("NaN", "-inf", "+inf")) == counts
        if not finite:
            assert not bars and "mean" not in summary
            continue
        assert list(array(code, [number(summary["min"]), number(summary["max"])])) == [finite[0], finite[-1]]
        mean = Fraction(sum(map(Fraction, finite) if number is float else finite), len(finite))
        assert float(summary["mean"]) == pytest.approx(float(mean), rel=3e-16, abs=0), path
        rows = re.findall(r"^\[ *(\S+), +(\S+)([)\]]) +(\d+)", bars, re.MULTILINE)
        assert len(rows) <= 32 and sum(int(row[3]) for row in rows) == len(finite)
        for low, high, bracket, count in rows if finite[0] != finite[-1] else []:
            end = (bisect.bisect_left if bracket == ")" else bisect.bisect_right)(finite, number(high))
            assert int(count) == end - bisect.bisect_left(finite, number(low)), path


def test_the_column_is_served_once():
    done = rntuple("hist", BULK, "Events/ramp.i64", "--metrics", "--pool-size=1M")
    assert parse_metrics(done.stderr)["szServed"] == len(columns(BULK, "Events/ramp")["Events/ramp.i64"])


@pytest.mark.parametrize("path", ["Events/hits", "hits"])
def test_a_stem_names_the_values(path):
    (full,) = (name for name in columns(SMALL, "Events/hits") if not name.endswith("offsets"))
    assert rntuple("hist", SMALL, path).stdout == rntuple("hist", SMALL, full).stdout


def test_bins_can_be_limited():
    assert 2 <= rntuple("hist", BULK, "ramp", "--bins=4").stdout.count("[") <= 4


def test_what_has_no_histogram_is_refused():
    assert "not a column file" in failure(USAGE, "hist", SMALL, "Events.arrow")
    assert "did you mean Events/energy.f32?" in failure(NOT_FOUND, "hist", SMALL, "enregy")
    assert "Events, Runs" in failure(USAGE, "hist", FIXTURES / "directories.root", "x")
    assert "--bins" in failure(USAGE, "hist", SMALL, "energy", "--bins=1000")
