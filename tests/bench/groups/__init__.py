"""The rows of the benchmark and their targets."""

from bench.groups import formats, headline, limits, patterns, remote, views, writing
from bench.model import Group
from bench.setting import Setting


def all_groups(setting: Setting) -> list[Group]:
    makers = (headline.zstd, headline.lz4, formats.group, patterns.group, limits.group)
    return [make(setting) for make in (*makers, remote.latency, remote.many_files, views.group, writing.group)]
