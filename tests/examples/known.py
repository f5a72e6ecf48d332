"""What the examples must find in sample.root, worked out in plain Python from columns that match ROOT's checksums."""

import array
import bisect
import functools
import math
from itertools import pairwise
from typing import Any

from support import FIXTURES, REPOSITORY, checksums, manifest, mount

EXAMPLES = REPOSITORY / "docs/examples"
SAMPLE = FIXTURES / "sample.root"


@functools.cache
def events() -> list[dict[str, Any]]:
    with mount(SAMPLE) as mnt:
        assert checksums(mnt.path) == manifest(SAMPLE)

        def read(name: str, code: str) -> list[Any]:
            return array.array(code, (mnt / "Events" / name).read_bytes()).tolist()

        muons = {name: read(f"Muon_{name}.f32", "f") for name in ("pt", "eta", "phi", "mass")}
        muons["charge"] = read("Muon_charge.i32", "i")
        return [
            {"met": met, **{name: values[start:end] for name, values in muons.items()}}
            for met, (start, end) in zip(read("MET_pt.f32", "f"), pairwise(read("Muon_pt.offsets", "q")), strict=True)
        ]


def with_hard_muon() -> list[dict[str, Any]]:
    return [event for event in events() if any(pt > 25 for pt in event["pt"])]


def mean_met(chosen: list[dict[str, Any]]) -> float:
    return math.fsum(event["met"] for event in chosen) / len(chosen)


def spectrum() -> list[int]:
    """By m^2 = m1^2 + m2^2 + 2 (E1 E2 - p1.p2), which the example does not use."""
    edges, counts = [200 ** (i / 160) for i in range(161)], [0] * 160
    for event in events():
        if sorted(event["charge"]) == [-1, 1]:
            pt, eta, phi, mass = event["pt"], event["eta"], event["phi"], event["mass"]
            energies = math.prod(math.hypot(pt[i] * math.cosh(eta[i]), mass[i]) for i in (0, 1))
            dot = pt[0] * pt[1] * (math.cos(phi[0] - phi[1]) + math.sinh(eta[0]) * math.sinh(eta[1]))
            pair_mass = math.sqrt(mass[0] ** 2 + mass[1] ** 2 + 2 * (energies - dot))
            if 1 <= pair_mass < 200:
                counts[bisect.bisect(edges, pair_mass) - 1] += 1
    return counts


def last_column(output: str) -> list[int]:
    return [int(line.split()[-1]) for line in output.splitlines()]
