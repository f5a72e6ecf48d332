"""The rows of the benchmark and their targets."""

from bench.groups import formats, headline, limits, patterns, remote, survey, views, writing
from bench.model import Group
from bench.setting import Setting


def all_groups(setting: Setting) -> list[Group]:
    local = (headline.zstd, headline.lz4, formats.group, patterns.group, limits.group)
    others = (remote.latency, remote.many_files, views.group, writing.group, survey.group)
    return [make(setting) for make in (*local, *others)]
