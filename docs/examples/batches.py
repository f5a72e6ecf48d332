"""Shuffled, padded batches of muons for training. Usage: python3 batches.py mnt

Random entries from the whole data set would decode a page for each value. This shuffles the clusters, reads a few at a
time from front to back, and shuffles their entries in memory.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

FEATURES = "Muon_pt", "Muon_eta", "Muon_phi"  # lists of the same lengths


class Batch(NamedTuple):
    entries: np.ndarray  # (batch,): the entry numbers, to look up labels or weights
    features: np.ndarray  # (batch, max_items, features), padded with zeros
    mask: np.ndarray  # (batch, max_items): true for a real item


def read_padded(columns: Path, first: int, end: int, max_items: int) -> Batch:
    offsets = np.load(columns / f"{FEATURES[0]}.offsets.npy", mmap_mode="r")[first : end + 1]
    mask = np.arange(max_items) < np.diff(offsets)[:, None]
    items = (offsets[:-1, None] + np.arange(max_items))[mask]
    features = np.zeros((*mask.shape, len(FEATURES)), np.float32)
    for i, name in enumerate(FEATURES):
        features[mask, i] = np.load(columns / f"{name}.npy", mmap_mode="r")[items]
    return Batch(np.arange(first, end), features, mask)


def epoch(mount: Path, seed: int, size: int = 256, max_items: int = 4, window: int = 4) -> Iterator[Batch]:
    """Each entry once, mixed over `window` clusters. Longer lists are cut, and only the last batch may be short."""
    bounds = json.loads((mount / "Events/.schema.json").read_bytes())["clusters"]
    dice = np.random.default_rng(seed)
    clusters = dice.permutation(len(bounds) - 1)
    parts: list[Batch] = []
    for at in range(0, len(clusters), window):
        for cluster in clusters[at : at + window]:
            parts.append(read_padded(mount / ".npy/Events", bounds[cluster], bounds[cluster + 1], max_items))
        pool = [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
        order = dice.permutation(len(pool[0]))
        ready = len(order) if at + window >= len(clusters) else len(order) // size * size
        for start in range(0, ready, size):
            yield Batch(*(array[order[start : start + size]] for array in pool))
        parts = [Batch(*(array[order[ready:]] for array in pool))]


if __name__ == "__main__":
    for batch in epoch(Path(sys.argv[1]), seed=1):
        print(batch.features.shape, batch.mask.sum(), "muons")
