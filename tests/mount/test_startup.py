"""The command line, and becoming a daemon."""

import os
import re
import shutil

import pytest
from common import SMALL, contents, descriptors, needs_root, read_all

from support import mount, program, refused, require_fuse, require_program, run, unmount
from support.mounts import mount_entry

OPTIONS = "threads pool_size cluster_cache field ntuple missing strings direct_io log timeout nocache_readdir".split()


@pytest.fixture
def point(tmp_path):
    (tmp_path / "mnt").mkdir()
    return tmp_path / "mnt"


@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help(flag):
    text = run(program("rntuplefs"), flag).stdout
    assert "usage" in text.lower()
    assert [option for option in OPTIONS if option not in text] == []


@pytest.mark.parametrize("flag", ["-V", "--version"])
def test_version(flag):
    assert re.match(r"rntuplefs (version )?\d+\.\d+\.\d+", run(program("rntuplefs"), flag).stdout)


@pytest.mark.parametrize("operands", [[], [SMALL]], ids=["none", "one"])
def test_too_few_operands(operands):
    done = run(program("rntuplefs"), *operands, check=False)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr


@pytest.mark.parametrize(
    "option",
    """threads=many threads=-1 threads=2x threads= threads=99999999999999999999 pool_size=big pool_size=-1M pool_size=1X
    pool_size=99999999999999G cluster_cache=maybe missing=one strings=wide timeout=soon no_such_option""".split(),
)
def test_a_bad_option_is_named(option):
    assert option.split("=")[0] in refused(SMALL, "-o", option, status=2)


def test_an_unknown_flag_is_named():
    assert "--frobnicate" in refused(SMALL, "--frobnicate", status=2)


@pytest.mark.parametrize(
    "order", ["-o field=energy SRC MNT", "SRC -ofield=energy MNT", "-s SRC MNT -o ro -o field=energy"]
)
def test_options_go_anywhere(order, point):
    words = [{"SRC": SMALL, "MNT": point}.get(word, word) for word in order.split()]
    with mount(point=point, command=[program("rntuplefs"), *words]) as mnt:
        assert read_all(mnt.path) == {"Events/energy.f32": contents(SMALL)["Events/energy.f32"]}


def test_debug_stays_in_the_foreground_and_shows_requests(point):
    with mount(point=point, command=[program("rntuplefs"), "-d", SMALL, point], foreground=True) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        assert "opcode: READ" in mnt.stderr


def test_relative_paths(tmp_path, point, foreground):
    shutil.copy(SMALL, tmp_path / "-data.root")
    command = [program("rntuplefs"), *["-f"] * foreground, "-o", "log=log.txt", "--", "-data.root", "mnt"]
    with mount(point=point, command=command, cwd=tmp_path, foreground=foreground) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        assert (tmp_path / "log.txt").exists()
        assert foreground or os.readlink(f"/proc/{mnt.pid}/cwd") == "/"


def test_closed_standard_streams():
    with mount(SMALL, launcher=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]) as mnt:
        assert read_all(mnt.path) == contents(SMALL)


def test_the_daemon_lets_go_of_its_caller():
    with mount(SMALL, launcher=["sh", "-c", 'output=$("$@" 2>&1)', "sh"]) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        assert [os.readlink(f"/proc/{mnt.pid}/fd/{fd}") for fd in range(3)] == ["/dev/null"] * 3
        assert os.getsid(mnt.pid) != os.getsid(0)
        assert descriptors(mnt).count("/dev/fuse") >= 1


@pytest.mark.parametrize("name", ["a,b.root", "a\\b.root", "a b.root", "a,allow_other", "μ.root"])
def test_the_mount_table_names_the_source(name, tmp_path):
    source = shutil.copy(SMALL, tmp_path / name)
    with mount(source) as mnt:
        shown, _, kind, options = mount_entry(mnt.path)
        assert (shown, kind) == (str(source), "fuse.rntuplefs")
        assert "allow_other" not in options.split(",")
        assert read_all(mnt.path) == contents(SMALL)


def test_safe_mount_flags_are_forced():
    with mount(SMALL, options="rw,dev,suid,exec,noatime") as mnt:
        assert set(mount_entry(mnt.path)[3].split(",")) >= {"ro", "nodev", "nosuid", "default_permissions"}


def on_path():
    return {"PATH": f"{program('rntuplefs').parent}:{os.environ['PATH']}"}


@needs_root
@pytest.mark.parametrize("options", ["rw,nofail", "ro,noauto,user,_netdev,threads=2,pool_size=8M"])
def test_mount_helper(options, point):
    command = [require_program("mount.fuse3"), SMALL, point, "-t", "fuse.rntuplefs", "-o", options]
    with mount(point=point, command=command, env=on_path()) as mnt:
        assert read_all(mnt.path) == contents(SMALL)


@needs_root
def test_mount_helper_passes_a_descriptor(point):
    """With drop_privileges the helper mounts, and gives /dev/fd/N as the mount point."""
    command = [require_program("mount.fuse3"), f"{program('rntuplefs')}#{SMALL}", point, "-o", "drop_privileges"]
    with mount(point=point, command=command) as mnt:
        assert read_all(mnt.path) == contents(SMALL)


@needs_root
def test_fstab(tmp_path, point):
    """mount clears PATH for its helper, so the entry names the program by its path."""
    (tmp_path / "fstab").write_text(f"{program('rntuplefs')}#{SMALL} {point} fuse3 defaults,nofail,threads=2 0 0\n")
    require_program("mount.fuse3")
    with mount(point=point, command=["mount", "--fstab", tmp_path / "fstab", point]) as mnt:
        assert read_all(mnt.path) == contents(SMALL)
        run("umount", point)


@pytest.mark.parametrize("kind", ["missing", "file"])
def test_a_bad_mount_point_is_named(kind, tmp_path):
    require_fuse()
    point = tmp_path / "point"
    if kind == "file":
        point.touch()
    try:
        done = run(program("rntuplefs"), SMALL, point, check=False)
    finally:
        unmount(point)
    assert done.returncode == 1 and str(point) in done.stderr


def test_a_log_that_cannot_be_written_is_named(tmp_path):
    assert "absent/log" in refused(SMALL, "-o", f"log={tmp_path}/absent/log")
