"""The examples in Python."""

import gc
import runpy
import sys
from itertools import pairwise

import awkward as ak
import numpy as np
import pytest

from examples.known import EXAMPLES, SAMPLE, events, last_column, mean_met, spectrum, with_hard_muon
from support import checksums, manifest, mount, run
from views.datasets import column, every_dataset, ntuples

MAX_ENTRIES = 10_000  # that are compared as Python objects


def example(name, *arguments):
    return run(sys.executable, EXAMPLES / name, *arguments).stdout


def test_dimuon_spectrum(tmp_path):
    with mount(SAMPLE) as mnt:
        output = example("dimuon.py", mnt, tmp_path / "dimuon.png")
    assert last_column(output) == spectrum()
    peaks = sorted((line.split() for line in output.splitlines()), key=lambda words: -int(words[2]))[:3]
    for mass in 3.097, 91.19:  # as generated
        assert any(float(low) < mass < float(high) for low, high, _ in peaks)
    assert (tmp_path / "dimuon.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["query_duckdb.py", "query_polars.py"])
def test_query(name):
    groups = {n: [event for event in with_hard_muon() if len(event["pt"]) == n] for n in (1, 2, 3)}
    with mount(SAMPLE) as mnt:
        output = example(name, mnt / "Events.arrow")
    assert output.splitlines() == [f"{n} {len(group)} {mean_met(group):.4f}" for n, group in groups.items()]


@pytest.mark.parametrize("max_items, window", [(2, 3), (4, 4), (4, 1)])
def test_batches_hold_each_entry_once(max_items, window):
    epoch = runpy.run_path(str(EXAMPLES / "batches.py"))["epoch"]
    with mount(SAMPLE, SAMPLE) as mnt:
        batches, again, other = (list(epoch(mnt.path, seed, 300, max_items, window)) for seed in (1, 1, 2))
    assert [len(batch.entries) for batch in batches] == [300] * 53 + [100]
    entries, features, mask = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
    assert sorted(entries) == list(range(16000))
    assert len(set(batches[0].entries // 2000)) == window and 0.4 < np.mean(np.diff(entries) > 0) < 0.6
    assert list(again[0].entries) == list(batches[0].entries) != list(other[0].entries)
    for entry, found, real in zip(entries, features.tolist(), mask.tolist(), strict=True):
        event = events()[entry % 8000]
        muons = [list(muon) for muon in zip(event["pt"], event["eta"], event["phi"], strict=True)][:max_items]
        assert found == muons + [[0, 0, 0]] * (max_items - len(muons))
        assert real == [i < len(muons) for i in range(max_items)]


def test_scripts_run():
    with mount(SAMPLE) as mnt:
        muons = [int(line.split()[-2]) for line in example("batches.py", mnt).splitlines()]
        assert "Muon_pt: var * float32" in example("load_awkward.py", mnt / "Events", "Muon_pt")
    assert sum(muons) == sum(len(event["pt"]) for event in events())


def values(directory, field, n):
    """The first `n` instances of a field, as Python objects."""
    kind = field["kind"]
    if kind == "leaf":
        return column(directory / field["file"], field["dtype"])[:n].tolist()
    if kind == "array":
        size, items = field["size"], values(directory, field["item"], n * field["size"])
        return [items[i * size : (i + 1) * size] for i in range(n)]
    if kind == "record":
        members = {member["name"]: values(directory, member, n) for member in field["fields"]}
        return [{name: member[i] for name, member in members.items()} for i in range(n)]
    if kind == "variant":
        tags = column(directory / field["tags"], "i1")[:n].tolist()
        held = [(one["name"], iter(values(directory, one, tags.count(i)))) for i, one in enumerate(field["fields"])]
        return [{name: next(items) if i == tag else None for i, (name, items) in enumerate(held)} for tag in tags]
    offsets = column(directory / field["offsets"])[: n + 1].tolist()
    items = values(directory, field["item"], offsets[-1])
    convert = {
        "list": list,
        "optional": lambda part: part[0] if part else None,
        "bytes": bytes,
        "string": lambda part: bytes(part).decode(errors="surrogateescape"),
    }[kind]
    return [convert(items[start:end]) for start, end in pairwise(offsets)]


def check_loader(directory, schema):
    array = runpy.run_path(str(EXAMPLES / "load_awkward.py"))["load"](directory)
    assert ak.validity_error(array) == "" and len(array) == schema["entries"]
    n = min(len(array), MAX_ENTRIES)
    expected = values(directory, {"kind": "record", "fields": schema["fields"]}, n)
    same = repr(array[:n].to_list()) == repr(expected)  # as text, for NaN and -0.0
    assert same, directory


@every_dataset
def test_awkward_loader(sources, options, monkeypatch):
    # Awkward 2.6 cannot turn options into lists with a NumPy whose count is no Python int.
    monkeypatch.setattr(np, "count_nonzero", lambda *a, count=np.count_nonzero, **k: int(count(*a, **k)))
    with mount(*sources, options=options) as mnt:
        assert len(sources) > 1 or checksums(mnt.path) == manifest(sources[0])
        for directory, schema in ntuples(mnt.path):
            check_loader(directory, schema)
        gc.collect(1)  # a mapping would keep the daemon alive
