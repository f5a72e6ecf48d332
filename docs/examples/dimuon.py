"""The mass spectrum of opposite-sign muon pairs, with NumPy. Usage: python3 dimuon.py mnt dimuon.png"""

import sys
from pathlib import Path

import numpy as np

BINS = np.geomspace(1, 200, 161)  # GeV


def masses(mount: Path, first: int = 0, end: int | None = None) -> np.ndarray:
    """One mass for each event, from `first` up to `end`, that has exactly two muons of opposite charge."""
    offsets, charge, pt, eta, phi, mass = (
        np.load(mount / f".npy/Events/Muon_{name}.npy", mmap_mode="r")
        for name in ("pt.offsets", "charge", "pt", "eta", "phi", "mass")
    )
    starts, ends = offsets[:-1][first:end], offsets[1:][first:end]
    one = starts[ends - starts == 2]
    one = one[charge[one] != charge[one + 1]]
    pairs = np.stack([one, one + 1])
    pt, eta, phi, mass = (column[pairs].astype(np.float64) for column in (pt, eta, phi, mass))
    momentum = pt * np.stack([np.cos(phi), np.sin(phi), np.sinh(eta)])  # axis, muon, event
    energy = np.sqrt((momentum**2).sum(axis=0) + mass**2)
    return np.sqrt(energy.sum(axis=0) ** 2 - (momentum.sum(axis=1) ** 2).sum(axis=0))


def spectrum(mount: Path, first: int = 0, end: int | None = None) -> np.ndarray:
    return np.histogram(masses(mount, first, end), BINS)[0]


def report(counts: np.ndarray) -> None:
    for low, high, count in zip(BINS[:-1], BINS[1:], counts, strict=True):
        print(f"{low:8.3f} {high:8.3f} {count}")


def plot(counts: np.ndarray, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.stairs(counts, BINS, fill=True)
    axes.set(xscale="log", yscale="log", xlim=BINS[[0, -1]], ylim=(1, 4 * counts.max()))
    axes.set(xlabel="Dimuon mass (GeV)", ylabel="Events per bin")
    axes.xaxis.set_major_formatter("{x:g}")
    for name, mass in ("J/ψ", 3.097), ("Z", 91.19):
        axes.text(mass, 1.4 * counts[np.searchsorted(BINS, mass) - 1], name, ha="center")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    counts = spectrum(Path(sys.argv[1]))
    report(counts)
    plot(counts, sys.argv[2])
