"""What the pytest tests share. It needs only the standard library and pytest."""

from support.manifests import checksums, column_files, manifest, read_mapped
from support.metrics import parse_metrics, read_metrics
from support.mounts import Mount, is_mounted, mount, refused, require_fuse, unmount
from support.pages import damaged, pages
from support.patching import Patch
from support.places import (
    FIXTURES,
    REPOSITORY,
    corpus,
    preloading,
    program,
    require_program,
    root_prefix,
    valid_fixtures,
)
from support.processes import run, wait_until

__all__ = [
    "FIXTURES",
    "REPOSITORY",
    "Mount",
    "Patch",
    "checksums",
    "column_files",
    "corpus",
    "damaged",
    "is_mounted",
    "manifest",
    "mount",
    "pages",
    "parse_metrics",
    "preloading",
    "program",
    "read_mapped",
    "read_metrics",
    "refused",
    "require_fuse",
    "require_program",
    "root_prefix",
    "run",
    "unmount",
    "valid_fixtures",
    "wait_until",
]
