"""Running programs and waiting, always under a time limit."""

import os
import subprocess
import time
from collections.abc import Callable
from typing import Any

PATIENCE = 60.0  # seconds; reached only when something hangs


def run(*command: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[Any]:
    """Runs a command and captures its output, as text unless text=False. `env` adds to the environment."""
    options = {"timeout": PATIENCE, "text": True, **options, "env": {**os.environ, **(options.get("env") or {})}}
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert not check or done.returncode == 0, f"{done.args} ended with {done.returncode}: {done.stderr}"
    return done


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.005)
