""".metrics against ROOT's page tables, the system calls made, and its own definitions."""

import math
import os
import random
import re
import select
import subprocess

import pytest
from common import BLOCK, BULK, SAMPLE, SMALL, contents, opened

from support import FIXTURES, mount, pages, parse_metrics, read_metrics, require_program, run, wait_until

COUNTS = """nReadV nRead szReadPayload szReadOverhead nClusterLoaded nPageLoaded timeWallRead timeCpuRead szUnzip
    nPagePopulated timeWallUnzip timeCpuUnzip szSkip transactions nReadMeta szReadMeta szServed nPageHit nPageMiss
    nPageEvicted nPagePrefetchUnused nChecksumFailure nRetry""".split()
RATIOS = "bwRead bwReadUnzip bwUnzip rtReadEfficiency rtCompression randomness".split()


def test_every_counter_is_there_from_the_start():
    with mount(SMALL) as mnt:
        whole, ntuple = read_metrics(mnt.path), read_metrics(mnt / "Events")
        assert all(len(line.split()) >= 3 for line in (mnt / ".metrics").read_text().splitlines() if line.strip())
    assert set(ntuple) >= {*COUNTS, *RATIOS, "szFile", "sparseness"}
    assert set(whole) >= {*ntuple, "szPool", "szPoolLimit"}
    assert all(math.isnan(whole[name]) for name in RATIOS)
    assert whole["nReadMeta"] > 0 and whole["szReadMeta"] > 0
    assert (whole["szFile"], whole["szPoolLimit"], whole["szReadPayload"]) == (SMALL.stat().st_size, 256 << 20, 0)


@pytest.mark.parametrize("size, limit", [("3M", 3 << 20), ("512k", 512 << 10), ("1G", 1 << 30), ("1000000", 10**6)])
def test_pool_limit(size, limit):
    with mount(SMALL, options=f"pool_size={size}") as mnt:
        assert read_metrics(mnt.path)["szPoolLimit"] == limit


@pytest.mark.parametrize("options", ["", "threads=1", "cluster_cache=off"])
def test_reading_a_column_counts_its_pages_once(options):
    stored = pages(BULK, "counter")
    with mount(BULK, options=options) as mnt:
        size = len((mnt / "Events/counter.u32").read_bytes())
        got = read_metrics(mnt / "Events")
    assert got["nPageLoaded"] == got["nPagePopulated"] == len(stored)
    assert got["szReadPayload"] == sum(page.size + 8 for page in stored)
    assert got["szUnzip"] == got["szServed"] == size == 4 * sum(page.elements for page in stored)
    assert got["szReadOverhead"] <= got["szReadPayload"] / 4
    assert got["nPageEvicted"] == got["nChecksumFailure"] == got["nRetry"] == got["nPagePrefetchUnused"] == 0
    if options == "cluster_cache=off":
        assert (got["nRead"], got["szReadOverhead"]) == (len(stored), 0)
    else:
        assert got["nReadV"] <= got["nRead"] < len(stored) / 2
        assert got["nClusterLoaded"] >= len({page.cluster for page in stored})


def test_ratios_follow_their_definitions():
    with mount(SAMPLE) as mnt:
        for name in "MET_pt.f32", "Muon_pt.f32":
            (mnt / "Events" / name).read_bytes()
        got = read_metrics(mnt.path)
    read = got["szReadPayload"] + got["szReadOverhead"]
    wanted = {
        "bwRead": 1000 * read / got["timeWallRead"],
        "bwReadUnzip": 1000 * got["szUnzip"] / got["timeWallRead"],
        "bwUnzip": 1000 * got["szUnzip"] / got["timeWallUnzip"],
        "rtReadEfficiency": got["szReadPayload"] / read,
        "rtCompression": got["szReadPayload"] / got["szUnzip"],
        "sparseness": read / SAMPLE.stat().st_size,
        "randomness": got["szSkip"] / read,
    }
    assert {name: got[name] for name in wanted} == pytest.approx(wanted, rel=0.01)
    assert got["timeCpuRead"] > 0 and got["timeCpuUnzip"] > 0


@pytest.mark.parametrize("options", ["", "cluster_cache=off"])
def test_reads_agree_with_strace(options, tmp_path):
    trace = tmp_path / "trace"
    command = [require_program("strace"), "-ff", "-o", trace, "-P", BULK, "-e", "trace=read,pread64,preadv,preadv2"]
    with mount(BULK, options=options) as mnt:
        before = read_metrics(mnt.path)
        with subprocess.Popen([*command, "-p", str(mnt.pid)], stderr=subprocess.PIPE, text=True) as strace:
            try:
                assert select.select([strace.stderr], [], [], 60)[0]
                if "attached" not in (greeting := strace.stderr.readline()):
                    pytest.skip(f"cannot trace: {greeting}")
                for name in "counter.u32", "ramp.i64":
                    (mnt / "Events" / name).read_bytes()
            finally:
                strace.terminate()
                strace.communicate()
        got = {name: value - before[name] for name, value in read_metrics(mnt.path).items()}
    sizes = [int(size) for path in tmp_path.iterdir() for size in re.findall(r"= (\d+)$", path.read_text(), re.M)]
    assert got["transactions"] == got["nRead"] + got["nReadMeta"] == len(sizes)
    assert got["szReadPayload"] + got["szReadOverhead"] + got["szReadMeta"] == sum(sizes)


def test_skipped_bytes():
    first, second = pages(BULK, "counter")[100], pages(BULK, "counter")[10]
    with mount(BULK, options="direct_io") as mnt, opened(mnt / "Events/counter.u32") as fd:
        for page in first, second:
            os.pread(fd, 4, 4 * page.first)
        assert read_metrics(mnt.path)["szSkip"] == first.offset + first.size + 8 - second.offset


def test_scattered_reads_fetch_only_their_pages_and_raise_randomness():
    with mount(BULK) as mnt:
        (mnt / "Events/ramp.i64").read_bytes()
        sequential = read_metrics(mnt.path)
    chosen = random.Random(2).sample(pages(BULK, "ramp")[5::5], 30)
    with mount(BULK, options="direct_io") as mnt, opened(mnt / "Events/ramp.i64") as fd:
        for page in chosen:
            os.pread(fd, 8, 8 * page.first)
        scattered = read_metrics(mnt.path)
    assert scattered["nPageLoaded"] == scattered["nPageMiss"] == len(chosen)
    assert scattered["randomness"] > 10 * sequential["randomness"]
    assert scattered["sparseness"] < sequential["sparseness"]


def test_a_sequential_reader_is_read_ahead_of():
    with mount(BULK, options="direct_io,threads=2") as mnt, opened(mnt / "Events/ramp.i64") as fd:
        for _ in range(16):
            os.read(fd, 64 << 10)
        wait_until(lambda: read_metrics(mnt.path)["nPageLoaded"] > 17, "pages that were not asked for")


def test_hits_and_evictions():
    with mount(BULK, options="direct_io,pool_size=1M") as mnt, opened(mnt / "Events/ramp.i64") as fd:
        for _ in range(5):
            os.pread(fd, 8, 1_000_000)
        got = read_metrics(mnt.path)
        assert (got["nPageMiss"], got["nPageHit"], got["nPageEvicted"], got["szServed"]) == (1, 4, 0, 40)
        (mnt / "Events/ramp.i64").read_bytes()
        assert read_metrics(mnt.path)["nPageEvicted"] >= len(pages(BULK, "ramp")) - 32


def test_the_mount_sums_its_ntuples_and_takes_the_size_once():
    source = FIXTURES / "codecs.root"
    with mount(source) as mnt:
        for name in contents(source):
            (mnt / name).read_bytes()
        parts = [read_metrics(mnt / name) for name in ("none", "zlib", "lzma", "old", "lz4", "zstd")]
        whole = read_metrics(mnt.path)
    for name in "nRead", "szReadPayload", "szUnzip", "nPagePopulated", "szServed":
        assert whole[name] == sum(part[name] for part in parts) and all(part[name] for part in parts), name
    assert whole["szFile"] == parts[0]["szFile"] == source.stat().st_size


def test_each_open_is_a_snapshot():
    with mount(SMALL) as mnt, opened(mnt / ".metrics") as early:
        texts = {early: os.read(early, 7)}
        size = len((mnt / "Events/energy.f32").read_bytes())
        with opened(mnt / ".metrics") as late:
            texts[late] = b""
            for _ in range(4 * BLOCK // 50):
                for fd in early, late:
                    texts[fd] += os.read(fd, 50)
            assert os.pread(early, 20, 100) == texts[early][100:120]
    assert [parse_metrics(text.decode())["szServed"] for text in texts.values()] == [0, size]


READERS = {
    "cat": 'cat "$1" >"$2"',
    "busybox": 'busybox cat "$1" >"$2"',
    "busybox-to-a-pipe": 'busybox cat "$1" | cat >"$2"',
    "cp": 'cp -f "$1" "$2"',
    "dd": 'dd bs=1 if="$1" of="$2"',
    "awk": """awk '$1 == "szServed" {print $1, $2}' "$1" >"$2" """,
}


def splice_all(fd):
    reading, writing = os.pipe()
    with open(reading, "rb") as output:
        with open(writing, "wb"):
            while os.splice(fd, writing, BLOCK):
                pass
        return output.read()


@pytest.mark.parametrize("reader", [*READERS, "splice"])
def test_every_reader_sees_fresh_values(reader, tmp_path):
    served = 0
    with mount(SMALL) as mnt:
        for name, data in contents(SMALL).items():
            assert (mnt / name).read_bytes() == data
            served += len(data)
            if reader == "splice":
                with opened(mnt / ".metrics") as fd:
                    text = splice_all(fd).decode()
            else:
                require_program(READERS[reader].split()[0])
                run("sh", "-c", READERS[reader], "read", mnt / ".metrics", tmp_path / "copy")
                text = (tmp_path / "copy").read_text()
            assert parse_metrics(text)["szServed"] == served
