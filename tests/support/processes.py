"""Running programs and waiting, always under a time limit."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATIENCE = 60.0  # seconds; reached only when something hangs


def run(*command: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[Any]:
    """Runs a command and captures its output, as text unless text=False. `env` adds to the environment."""
    options = {"timeout": PATIENCE, "text": True, **options, "env": {**os.environ, **(options.get("env") or {})}}
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert not check or done.returncode == 0, f"{done.args} ended with {done.returncode}: {done.stderr}"
    return done


def children(parent: int) -> dict[int, str]:
    """The id and the name of each child of a process."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            head, _, tail = (process / "stat").read_text(errors="replace").rpartition(")")
            if int(tail.split()[1]) == parent:
                found[int(process.name)] = head.partition("(")[2]
    return found


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.005)
