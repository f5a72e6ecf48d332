"""The examples in shell, C and Fortran."""

import math

import pytest

from examples.known import EXAMPLES, SAMPLE, events, last_column, mean_met, with_hard_muon
from support import FIXTURES, mount, program, require_program, run


def test_od_awk_and_gnuplot(tmp_path):
    require_program("gnuplot")
    with mount(SAMPLE) as mnt:
        output = run(EXAMPLES / "histogram.sh", mnt / "Events/MET_pt.f32", tmp_path / "met.svg").stdout
    assert last_column(output) == [sum(event["met"] // 5 == i for event in events()) for i in range(20)]
    assert "gnuplot_plot_1" in (tmp_path / "met.svg").read_text()


def test_c_with_mmap():
    with mount(SAMPLE) as mnt:
        output = run(program("example_mmap"), mnt / "Events/Muon_pt.offsets", mnt / "Events/Muon_pt.f32").stdout
    assert output == f"{len(with_hard_muon())} of 8000 events\n"


def test_c_with_mmap_on_an_empty_column():
    with mount(FIXTURES / "columnless.root") as mnt:
        output = run(program("example_mmap"), mnt / "Events/never.offsets", mnt / "Events/never.f32").stdout
    assert output == "0 of 163 events\n"


@pytest.mark.parametrize("copies", [1, 20])
def test_c_with_the_library(copies):
    output = run(program("example_library"), "Events/MET_pt.f32", *[SAMPLE] * copies).stdout
    assert output == f"{8000 * copies} values, mean {mean_met(events()):.6f}\n"


def test_fortran(tmp_path):
    run(
        require_program("gfortran"),
        "-std=f2008",
        "-Wall",
        "-Werror",
        "-fcheck=all",
        EXAMPLES / "stream.f90",
        cwd=tmp_path,
    )
    with mount(SAMPLE) as mnt:
        output = run(tmp_path / "a.out", mnt / "Events").stdout
    total = math.fsum(pt for event in events() for pt in event["pt"])
    assert output == f"8000 events, mean sum of pt {total / 8000:.6f}\n"


def test_the_index_names_every_example():
    index = (EXAMPLES / "README.md").read_text()
    names = {path.name for path in EXAMPLES.iterdir() if path.is_file()} - {"README.md"}
    assert {name for name in names if f"]({name})" not in index} == set()
