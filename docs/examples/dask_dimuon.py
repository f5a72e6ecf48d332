"""The spectrum of dimuon.py on a Dask cluster. Usage: python3 dask_dimuon.py SCHEDULER_ADDRESS SOURCE...

Each worker mounts the sources itself, so it needs rntuplefs in its PATH and must reach them under the same names.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import dimuon
import numpy as np
from distributed import Client, Worker, WorkerPlugin, get_worker


class Mount(WorkerPlugin):
    """A mount that ends with its worker, even a killed one: it is detached at once, and only a descriptor holds it."""

    name = "rntuplefs"

    def __init__(self, sources: list[str]) -> None:
        self.sources = sources

    def setup(self, worker: Worker) -> None:
        point = tempfile.mkdtemp(prefix="rntuplefs-")
        try:
            command = ["rntuplefs", "-o", f"threads={worker.state.nthreads}", "--", *self.sources, point]
            if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise OSError(done.stderr)
            try:
                self.fd = os.open(point, os.O_RDONLY | os.O_DIRECTORY)
            finally:
                subprocess.run(["fusermount3", "-uz", point], check=True)
        finally:
            os.rmdir(point)

    def teardown(self, worker: Worker) -> None:
        if hasattr(self, "fd"):
            os.close(self.fd)


def mounted() -> Path:
    return Path(f"/proc/self/fd/{get_worker().plugins[Mount.name].fd}")  # type: ignore[attr-defined]


def cluster_bounds() -> list[int]:
    return json.loads((mounted() / "Events/.schema.json").read_bytes())["clusters"]


def spectrum(entries: tuple[int, int]) -> np.ndarray:
    return dimuon.spectrum(mounted(), *entries)


if __name__ == "__main__":
    with Client(sys.argv[1]) as client:
        client.upload_file(dimuon.__file__)
        try:
            client.register_plugin(Mount(sys.argv[2:]))  # for workers that join later too
            bounds = client.submit(cluster_bounds, pure=False).result()
            tasks = client.map(spectrum, list(pairwise(bounds)), pure=False)
            dimuon.report(sum(client.gather(tasks), np.zeros(len(dimuon.BINS) - 1, int)))
        finally:
            client.unregister_worker_plugin(Mount.name)
