"""Fixtures and hooks of every pytest test."""

import pytest

pytest.register_assert_rewrite("support")

EXIT_SKIPPED = 77


@pytest.fixture(params=[False, True], ids=["daemon", "foreground"])
def foreground(request):
    """Runs a test twice: pass the value on as mount(..., foreground=foreground)."""
    return request.param


def pytest_sessionfinish(session, exitstatus):
    """Tells ctest when every test was skipped, so that it does not show the file as passed."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        if stats.get("skipped") and not stats.get("passed"):
            session.exitstatus = EXIT_SKIPPED
