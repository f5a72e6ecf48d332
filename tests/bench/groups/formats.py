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
        row = Row(name, [*readers.root_parallel(work), readers.cat(work), readers.cold(work)], description)
        made.add(row, *(Speed([name], run, readers.ROOT_BEST, 1) for run in ("cat", "cold read")))
    return made
