"""Drives storage_shell, and so the storage layer without the reader above it."""

import contextlib
import os
import random
import subprocess
import tempfile
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from support import program
from support.processes import PATIENCE

STATUSES = "OK EINVAL ENOENT EACCES EEXIST EIO ESTALE ECORRUPT EUNSUPPORTED ENOMEM".split()
HEAD_BYTES = 128 << 10
DATA = random.Random(1).randbytes(3 << 20)  # too large to be taken whole
OTHER_DATA = DATA[::-1]
FOREVER = 1000  # a timeout that no test waits for

Ranges = Sequence[tuple[int, int]]
ONE_RANGE: Ranges = [(200_000, 50_000)]


class Failure(Exception):
    """Its text is the status, a colon and the message."""


@dataclass
class Source:
    number: int
    size: int
    mode: int
    host: int


@dataclass
class Cost:
    transactions: int
    retries: int


class Shell:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self._n_sent = 0
        self._replies: dict[int, tuple[str, str]] = {}

    def send(self, *words: object) -> int:
        """Starts a command, and returns its number."""
        assert self.process.stdin
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        self._n_sent += 1
        return self._n_sent - 1

    def result(self, number: int) -> str:
        assert self.process.stdout
        while number not in self._replies:
            line = self.process.stdout.readline()
            assert line, "storage_shell crashed or hung"
            replied, status, text = line.rstrip("\n").split(" ", 2)
            self._replies[int(replied)] = STATUSES[int(status)], text
        status, text = self._replies.pop(number)
        if status != "OK":
            raise Failure(f"{status}: {text}")
        return text

    def finish_open(self, number: int, data: bytes = DATA) -> Source:
        """Asserts that the source has the size and head of `data`."""
        size, mode, host, crc = map(int, self.result(number).split())
        assert (size, crc) == (len(data), zlib.crc32(data[:HEAD_BYTES]))
        return Source(number, size, mode, host)

    def open(self, url: str, data: bytes = DATA) -> Source:
        return self.finish_open(self.send("open", url), data)

    def start_read(self, source: Source, ranges: Ranges = ONE_RANGE) -> int:
        return self.send("read", source.number, *(number for pair in ranges for number in pair))

    def finish_read(self, number: int, ranges: Ranges = ONE_RANGE, data: bytes = DATA) -> Cost:
        """Asserts that the read gave these ranges of `data`."""
        transactions, retries, crc = map(int, self.result(number).split())
        assert crc == zlib.crc32(b"".join(data[offset : offset + size] for offset, size in ranges))
        return Cost(transactions, retries)

    def read(self, source: Source, ranges: Ranges = ONE_RANGE, data: bytes = DATA) -> Cost:
        return self.finish_read(self.start_read(source, ranges), ranges, data)

    def can_read(self, source: Source) -> bool:
        with contextlib.suppress(Failure):
            return bool(self.read(source))
        return False


@contextlib.contextmanager
def shell(
    timeout: int = 30,
    token_hosts: Sequence[str] = (),
    env: Mapping[str, object] | None = None,
    cwd: Path | None = None,
    launcher: Sequence[str] = (),
    executable: Path | None = None,
) -> Iterator[Shell]:
    """The program must end cleanly, having written nothing to its standard error."""
    command = [*launcher, str(executable or program("storage_shell")), str(timeout), *token_hosts]
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, text=True, env=environment, cwd=cwd)
        watchdog = threading.Timer(2 * PATIENCE, process.kill)
        watchdog.start()
        try:
            yield Shell(process)
            process.communicate()
        finally:
            watchdog.cancel()
            process.kill()
            process.wait()
            stderr.seek(0)
            print(complaints := stderr.read())
        assert (process.returncode, complaints) == (0, "")


def scattered(count: int, size: int = 100) -> Ranges:
    """`count` ranges of DATA, in no order."""
    return [(offset, size) for offset in random.Random(count).sample(range(len(DATA) - size), count)]
