"""Other ways to read a cold mount."""

from bench import data, readers
from bench.model import Group, Limit, Result, Row, Run, Speed
from bench.readers import KIB, READ, Pattern
from bench.setting import Setting, call_root
from bench.workload import Column, Workload, generated

RANDOM_READS = 100
ROOT_BACKWARDS, ROOT_RANDOM = "ROOT backwards", "ROOT random"


class JetValues(Workload):
    """The values of Jet_pt without its offsets."""

    @property
    def columns(self) -> list[Column]:
        return super().columns[1:]

    def read_with_root(self) -> Result:
        command = [self.setting.tool("rootread"), self.locate(), self.ntuple, "random", RANDOM_READS, "Jet_pt._0"]
        return self.parse_reader(call_root(*command))


def group(setting: Setting) -> Group:
    made = Group("patterns", "Access patterns", f"The muon set of {setting.entries // 4:,} entries, unless stated.")
    muons = generated(setting, "quarter", data.MUONS)

    def add(name: str, description: str, work: Workload, pattern: Pattern, *more: Run) -> None:
        row = Row(name, [*readers.root_parallel(work), *more, readers.cold(work, pattern=pattern)], description)
        peers = [run.name for run in row.runs if run.peer]
        made.add(row, *(Speed([name], run.name, peers, 1) for run in row.runs if not run.peer))

    uncached = Workload(setting, lambda: data.drop_from_memory(data.source(setting, "quarter")), data.MUONS)
    add("uncached", "the source is not in the page cache", uncached, READ, readers.cat(uncached))
    everything = generated(setting, "quarter", data.ALL_FIELDS)
    add("lockstep", "all 20 columns advance together", everything, ("lockstep", 128 * KIB, 1))
    add("small-reads", "4 KiB at a time", muons, ("read", 4 * KIB, 1))
    eight = readers.root(muons, "ROOT 8 readers", "split", 8)
    add("8-readers", "each takes an eighth of every file", muons, ("read", 128 * KIB, 8), eight)

    backwards = readers.cold(muons, pattern=("backwards", 128 * KIB, 1))
    made.add(
        Row("backwards", [readers.root(muons, ROOT_BACKWARDS, "backwards"), backwards], "ROOT goes back by clusters"),
        Speed(["backwards"], "cold read", [ROOT_BACKWARDS], 1),
    )

    jets = JetValues(setting, generated(setting, "events", []).locate, ["Jet_pt"])
    runs = [Run(ROOT_RANDOM, jets.read_with_root, peer=True)]
    runs += [readers.cold(jets, pattern=("random", 4 * KIB, RANDOM_READS))]
    made.add(
        Row("random", runs, f"{RANDOM_READS} reads of 4 KiB in `Jet_pt.f32` of {setting.entries:,} entries"),
        Speed(["random"], "cold read", [ROOT_RANDOM], 1),
        Limit("random", "cold read", "pages decoded a read", 1.1),  # a few reads straddle two pages
    )
    return made
