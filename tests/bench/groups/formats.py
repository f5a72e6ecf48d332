"""Other codecs, page sizes and types."""

from bench import data, readers
from bench.model import Group, Row, Speed
from bench.setting import Setting
from bench.workload import generated

ROWS = [
    ("zlib", "zlib", data.MUONS, "the muon set"),
    ("lz4", "lz4", data.MUONS, "the muon set"),
    ("lzma", "lzma", data.MUONS, "the muon set, with a quarter of the entries"),
    ("uncompressed", "none", data.MUONS, "the muon set"),
    ("small-pages", "small-pages", data.MUONS, "the muon set in pages of 64 KiB"),
    ("huge-page", "huge-page", data.HUGE_PAGE_FIELDS, "`MET_pt` and `Jet_pt` as uproot writes them, one page a column"),
    ("strings", "types", ["label"], ""),
    ("half", "types", ["half"], ""),
    ("truncated", "types", ["truncated"], "floats of 19 bits"),
    ("quantised", "types", ["quantised"], "floats of 13 bits"),
    ("variants", "types", ["choice"], "`std::variant<std::int32_t, float>`"),
]


def group(setting: Setting) -> Group:
    made = Group("formats", "Codecs, pages and types", f"{setting.entries // 4:,} entries.")
    for name, source, fields, description in ROWS:
        work = generated(setting, source, fields)
        peers = readers.root_parallel(work)
        if name in ("truncated", "quantised"):
            peers[0] = readers.root(work, readers.ROOT_ONE, count=1)
            description += "; ROOT 6.40 throws on these with implicit MT"
        row = Row(name, [*peers, readers.cat(work), readers.cold(work)], description)
        made.add(row, *(Speed([name], run, [peer.name for peer in peers], 1) for run in ("cat", "cold read")))
    return made
