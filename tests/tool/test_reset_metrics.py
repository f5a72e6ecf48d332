"""rntuple reset-metrics."""

from support import mount, parse_metrics, read_metrics
from tool import NOT_FOUND, SMALL, USAGE, failure, rntuple


def test_the_counters_of_a_mount_are_zeroed():
    with mount(SMALL) as mounted:
        size = len((mounted / "Events/energy.f32").read_bytes())
        assert parse_metrics(rntuple("reset-metrics", mounted, "--metrics").stderr)["szServed"] == size
        assert read_metrics(mounted.path)["szServed"] == read_metrics(mounted / "Events")["szServed"] == 0


def test_another_directory_is_refused(tmp_path):
    (tmp_path / ".metrics").write_text("nRead 1\n")
    assert "not the mount point" in failure(USAGE, "reset-metrics", tmp_path)
    assert "No such file" in failure(NOT_FOUND, "reset-metrics", tmp_path / "none")
