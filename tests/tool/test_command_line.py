"""What all commands of rntuple share: options, messages, exit codes, the manual and the completion."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support import FIXTURES, REPOSITORY, parse_metrics, program, run
from tool import BULK, DAMAGED, IO, NOT_FOUND, SMALL, UNSUPPORTED, USAGE, failure, on_terminal, rntuple

WRITERS = [["cat", BULK, "Events/ramp.i64"], ["show", BULK], ["ls", BULK], ["hist", BULK, "ramp"], ["verify", BULK]]


def commands():
    return re.findall(r"^  ([a-z-]+) ", rntuple("--help").stdout.partition("\nOptions")[0], re.MULTILINE)


def test_the_manual_lists_what_help_lists():
    page = (REPOSITORY / "docs/man/rntuple.1").read_text().replace("\\-", "-")
    assert re.findall(r"^\.SS \"?([a-z-]+)", page, re.MULTILINE) == commands()
    options = re.findall(r"^  (--[a-z-]+)", rntuple("--help").stdout, re.MULTILINE)
    assert set(re.findall(r"^\.TP\n\.B[IR]? \"?(--[a-z-]+)", page, re.MULTILINE)) == set(options)


def test_help_and_version():
    assert re.fullmatch(r"rntuple \d+\.\d+\.\d+\n", rntuple("--version").stdout)
    for name in commands():
        assert rntuple(name, "--help").stdout.startswith(f"usage: rntuple {name} ")
        assert f"usage: rntuple {name} " in failure(USAGE, name)
    assert "usage" in failure(USAGE)


def test_options_go_anywhere():
    expected = rntuple("show", "--field=energy", "--format=csv", SMALL).stdout
    assert (
        rntuple("--field", "energy", "show", SMALL, "--format", "CSV", env={"POSIXLY_CORRECT": "1"}).stdout == expected
    )


@pytest.mark.parametrize(
    "status, arguments, meant",
    [
        (USAGE, ["verfiy", SMALL], "verify"),
        (USAGE, ["show", SMALL, "--entires=:3"], "--entries"),
        (USAGE, ["ls", SMALL, "--pool_size", "1G"], "--pool-size"),
        (USAGE, ["show", SMALL, "--format=json"], "jsonl"),
        (NOT_FOUND, ["cat", SMALL, "events/enrgy.f32"], "Events/energy.f32"),
        (NOT_FOUND, ["cat", SMALL, "Events/energy.f64"], "Events/energy.f32"),
        (NOT_FOUND, ["cat", SMALL, "energy"], "Events/energy.f32"),
        (NOT_FOUND, ["ls", SMALL, "--field=hits", "--field=chrage"], "charge"),
        (NOT_FOUND, ["ls", SMALL, "--field=Ener*"], "energy"),
        (NOT_FOUND, ["ls", SMALL, "--ntuple=Evnts", "--field=hits"], "Events"),
        (NOT_FOUND, ["verify", FIXTURES / "chain", "--field=lable"], "label"),
    ],
)
def test_a_typo_gets_the_nearest_name(status, arguments, meant):
    assert failure(status, *arguments).endswith(f"did you mean {meant}?\n")


def test_a_far_name_gets_no_suggestion():
    assert "did you mean" not in failure(NOT_FOUND, "cat", SMALL, "Events/quixotic")


@pytest.mark.parametrize(
    "option", ["--threads=0", "--pool-size=1X", "--missing=x", "--field=", "--metrics=1", "--timeout"]
)
def test_a_bad_value_is_refused(option):
    assert option.partition("=")[0] in failure(USAGE, "ls", SMALL, option)


def test_causes_have_their_own_exit_codes(tmp_path):
    failure(NOT_FOUND, "ls", tmp_path / "none.root")
    failure(DAMAGED, "ls", FIXTURES / "refused/never-closed.root")
    failure(UNSUPPORTED, "ls", FIXTURES / "refused/ttree-only.root")


def test_messages_cannot_steer_a_terminal():
    assert on_terminal("ls", SMALL, "--x\x1b[2J\udc9b").startswith(b"rntuple: unknown option --x\\x1b[2J\\x9b")


@pytest.mark.parametrize("arguments", WRITERS, ids=lambda arguments: arguments[0])
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed, open("/dev/full", "wb") as full:
        quiet, loud = (
            subprocess.run([program("rntuple"), *arguments], stdout=output, stderr=subprocess.PIPE, timeout=60)
            for output in (closed, full)
        )
    assert (quiet.returncode, quiet.stderr) == (-signal.SIGPIPE, b"")
    assert loud.returncode == IO and b"standard output: No space left" in loud.stderr


@pytest.mark.parametrize("arguments", WRITERS, ids=lambda arguments: arguments[0])
def test_metrics_go_to_stderr(arguments):
    done = rntuple(*arguments, "--field=ramp", "--metrics", text=False)
    assert parse_metrics(done.stderr.decode())["szFile"] == BULK.stat().st_size


@pytest.mark.parametrize(
    "line, expected",
    [
        ("ve", ["verify"]),
        ("show --f", ["--field", "--format"]),
        ("ls --j", ["--json"]),
        ("show --format ", ["csv", "jsonl", "table"]),
        ("show --format=c", ["csv"]),
        ("ls a", ["a.root"]),
        ("cat a.root Ev", ["Events.arrow", "Events/"]),
        ("hist --threads 2 a.root Events/e", ["Events/energy.f32"]),
        ("show a.root --field c", ["charge"]),
        ("show a.root --ntuple ", ["Events"]),
    ],
)
def test_completion(tmp_path, line, expected):
    shutil.copy(SMALL, tmp_path / "a.root")
    script = """
        source "$1"
        COMP_LINE=$2 COMP_POINT=${#2}
        _rntuple rntuple "${2##*[ =]}"
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    done = run(
        "bash", "-c", script, "-", REPOSITORY / "tools/rntuple.bash", f"{program('rntuple')} {line}", cwd=tmp_path
    )
    assert sorted(done.stdout.split()) == expected
