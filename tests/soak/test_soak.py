"""Many readers on a small pool, while readers die and the server restarts. $RNT_SOAK_SECONDS says for how long."""

import mmap
import multiprocessing
import os
import random
import time

from mount.common import BULK, contents, process_status, sanitized
from remote.servers import Nginx
from support import mount, read_metrics, wait_until

READERS = 64
POOL_MIB = 32
SECONDS = float(os.environ.get("RNT_SOAK_SECONDS", "5"))


def check_stretch(fd, expected, rng):
    """Reads part of a chain of copies of `expected` in one of three ways. Returns how many bytes were right."""
    size = os.fstat(fd).st_size
    way = rng.choice(["sequential", "random", "mmap"])
    step = rng.choice([4096, 100_000, 1 << 20]) if way == "sequential" else rng.randrange(1, 10_000)
    start = rng.randrange(size)
    offsets = range(start, size, step)[:40] if way == "sequential" else [rng.randrange(size) for _ in range(20)]
    os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)  # or the kernel's cache would soon answer everything
    with mmap.mmap(fd, 0, prot=mmap.PROT_READ) as view:
        for offset in offsets:
            at = offset % len(expected)
            wanted = expected[at : at + step]
            got = view[offset : offset + len(wanted)] if way == "mmap" else os.pread(fd, len(wanted), offset)
            assert got == wanted, f"wrong bytes at {offset} by {way} access"
    return len(offsets) * step


def read_forever(top, columns, seed, progress, slot):
    rng = random.Random(seed)
    while True:
        name = rng.choice(sorted(columns))
        fd = os.open(top / name, os.O_RDONLY)
        progress[slot] += check_stretch(fd, columns[name], rng)
        os.close(fd)


def is_at_rest(mnt):
    before = read_metrics(mnt.path)
    time.sleep(0.2)
    return read_metrics(mnt.path) == before


def test_soak():
    # The offsets of a chain are no copies of those of its members.
    columns = {name: data for name, data in contents(BULK).items() if not name.endswith(".offsets")}
    rng = random.Random(1)
    processes = multiprocessing.get_context("fork")
    progress = processes.RawArray("q", READERS)
    with Nginx() as server:
        url = server.put("bulk.root", BULK)
        with mount(BULK, url, BULK, url, options=f"pool_size={POOL_MIB}M", lifetime=SECONDS + 300) as mnt:

            def start(slot):
                reader = processes.Process(target=read_forever, args=(mnt.path, columns, rng.random(), progress, slot))
                reader.start()
                return reader

            readers = [start(slot) for slot in range(READERS)]
            kills, end = 0, time.monotonic() + SECONDS
            try:
                while time.monotonic() < end or kills < 12:
                    time.sleep(0.2)
                    assert all(reader.is_alive() for reader in readers), "a reader met an error or wrong bytes"
                    slot = rng.randrange(READERS)
                    readers[slot].kill()
                    readers[slot].join()
                    readers[slot] = start(slot)
                    if (kills := kills + 1) % 50 == 10:
                        server.kill()
                        server.start()
                before = list(progress)
                wait_until(lambda: all(now > then for now, then in zip(progress, before, strict=True)), "every reader")
            finally:
                for reader in readers:
                    reader.kill()
                for reader in readers:
                    reader.join()

            wait_until(lambda: is_at_rest(mnt), "the counters and gauges to rest")
            for name, expected in columns.items():
                assert (mnt / name).read_bytes() == expected * 4
            metrics, peak_mib = read_metrics(mnt.path), process_status(mnt, "VmHWM") / 1024
            print(f"{sum(progress) / 1e9:.1f} GB compared, {kills} readers killed, peak RSS {peak_mib:.0f} MiB")
            assert metrics["nPageEvicted"] > 0 and metrics["nChecksumFailure"] == 0
            assert metrics["szPool"] <= metrics["szPoolLimit"]
            assert sanitized() or peak_mib < POOL_MIB + 64
