"""The Arrow view, and the tool's text output."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bench import data, readers
from bench.clients import sum_elements
from bench.model import Group, Result, Row, Run, Speed, Sums
from bench.mounting import mount
from bench.setting import Setting, time_process
from bench.workload import generated
from support import program

CSV_TYPES = {".u32": "u4", ".u64": "u8", ".i32": "i4", ".f32": "f4", ".f64": "f8", ".bool": "?"}


def add_arrow(made: Group, setting: Setting) -> None:
    work = generated(setting, "events", ["MET_pt", "weight", "PV_npvs", "Muon_pt", "Jet_pt"])

    def arrow() -> Result:
        with mount(setting, work.locate()) as mounted:
            return work.parse_peer(readers.client("arrow", mounted.path / "Events.arrow", *work.fields))

    def raw() -> Result:
        with mount(setting, work.locate()) as mounted:
            return work.parse_reader(readers.client("raw", *work.paths(mounted.path)))

    runs = [readers.uproot(work, job="uproot-arrow"), Run("raw files", raw), Run("Events.arrow", arrow)]
    description = (
        f"five fields of {setting.entries:,} entries, one after another, mapped from a cold mount by NumPy and by "
        "pyarrow; uproot adds `ak.to_arrow_table`"
    )
    made.add(
        Row("arrow", runs, description),
        Speed(["arrow"], "Events.arrow", ["raw files"], 0.8),
        Speed(["arrow"], "Events.arrow", ["uproot"], 2),
    )


def add_csv(made: Group, setting: Setting) -> None:
    work = generated(setting, "tenth", data.SCALARS)
    output = setting.scratch / "output.csv"

    def parse() -> Sums:
        paths = work.paths()
        types = {path.stem: pa.from_numpy_dtype(np.dtype(CSV_TYPES[path.suffix])) for path in paths}
        table = pyarrow.csv.read_csv(output, convert_options=pyarrow.csv.ConvertOptions(column_types=types))
        return work.name_sums([sum_elements(table[path.stem].to_numpy()) for path in paths])

    def uproot() -> Result:
        return Result(float(readers.client("csv", work.locate(), data.remove(output), *work.fields)))

    def show() -> Result:
        command = [program("rntuple"), "show", work.locate(), "--format", "csv"]
        command += [f"--field={field}" for field in work.fields]
        return Result(time_process(*command, output=data.remove(output)))

    runs = [Run("uproot", uproot, peer=True, slow=True, check=parse), Run("show", show, check=parse)]
    made.add(
        Row("csv", runs, f"six numbers of {setting.entries // 10:,} entries to a file; uproot adds pandas"),
        Speed(["csv"], "show", ["uproot"], 5),
    )


def add_histogram(made: Group, setting: Setting) -> None:
    work = generated(setting, "events", ["MET_pt"])

    def hist() -> Result:
        output = Path(setting.scratch, "histogram")
        seconds = time_process(program("rntuple"), "hist", work.locate(), *work.paths(), output=output)
        assert re.search(rf"\b{setting.entries}\b", output.read_text().replace(",", "")), "hist gave another count"
        return Result(seconds)

    runs = [readers.root(work), readers.cat(work), Run("hist", hist)]
    made.add(Row("hist", runs, f"`MET_pt` of {setting.entries:,} entries"), Speed(["hist"], "hist", ["cat"], 0.9))


def group(setting: Setting) -> Group:
    made = Group("views", "Arrow, CSV and histograms", "Python's times leave out its start and its imports.")
    for add in add_arrow, add_csv, add_histogram:
        add(made, setting)
    return made
