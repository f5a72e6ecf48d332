"""A mount shows nobody more than the source does, and needs no privileges."""

import os
import shutil
import struct
import tempfile
from pathlib import Path

import pytest
from common import SMALL, contents, needs_root

from support import mount, program, read_metrics, require_fuse, require_program, run, wait_until

pytestmark = needs_root

NOBODY = 65534
ENERGY = "Events/energy.f32"


@pytest.fixture
def public():
    """A folder that every user can reach, unlike pytest's own."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name)
    os.umask(umask)


def as_nobody():
    return [require_program("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def nobody_reads(path):
    done = run(*as_nobody(), "cat", path, check=False, text=False, env={"LC_ALL": "C"})
    assert done.returncode == 0 or b"Permission denied" in done.stderr, done.stderr
    return done.returncode == 0


def place(path, mode, uid=0, gid=0):
    path.parent.mkdir(exist_ok=True)
    shutil.copy(SMALL, path)
    os.chown(path, uid, gid)
    path.chmod(mode)
    return path


def test_other_users_are_shut_out_by_default(public):
    with mount(place(public / "a.root", 0o644)) as mnt:
        assert not nobody_reads(mnt / ENERGY)


@pytest.mark.parametrize(
    "mode, uid, gid, allowed",
    [
        (0o644, 0, 0, True),
        (0o600, 0, 0, False),
        (0o640, 0, 0, False),
        (0o640, 0, NOBODY, True),
        (0o600, NOBODY, 0, True),
    ],
)
def test_allow_other_follows_the_source(mode, uid, gid, allowed, public):
    with mount(place(public / "a.root", mode, uid, gid), options="allow_other") as mnt:
        for name in ENERGY, "Events/.schema.json", "Events/.metrics":
            (mnt / name).read_bytes()  # a cached copy must not open the door
            assert nobody_reads(mnt / name) == allowed, name
        status = (mnt / ENERGY).stat()
        assert (status.st_mode & 0o7777, status.st_uid, status.st_gid) == (mode & 0o444, uid, gid)


def test_a_source_on_another_fuse_mount_is_the_owners_alone(public):
    (public / "Outer").mkdir()
    shutil.copy(SMALL, public / "Outer/inner.u8")
    run(program("rntuple"), "pack", public / "Outer", public / "outer.root")
    with mount(public / "outer.root") as outer:
        source = outer / "Outer/inner.u8"
        assert source.stat().st_mode & 0o777 == 0o444 and not nobody_reads(source)
        with mount(source, options="allow_other") as mnt:
            assert (mnt / ENERGY).read_bytes() and not nobody_reads(mnt / ENERGY)


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_closed_ancestor_closes_the_mount(through_a_link, public):
    source = place(public / "closed/a.root", 0o644)
    source.parent.chmod(0o700)
    (public / "link.root").symlink_to(source)
    with mount(public / "link.root" if through_a_link else source, options="allow_other") as mnt:
        assert not nobody_reads(mnt / ENERGY)


@pytest.mark.parametrize("holder", ["inner/a.root", "inner"])
def test_an_acl_that_denies_is_not_bypassed(holder, public):
    source = place(public / "inner/a.root", 0o644)
    entries = [(0x01, 7, -1), (0x02, 0, NOBODY), (0x04, 5, -1), (0x10, 5, -1), (0x20, 5, -1)]  # owner, nobody, ...
    acl = b"\2\0\0\0" + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(public / holder, "system.posix_acl_access", acl)
    except OSError as error:
        pytest.skip(f"no ACLs here: {error}")
    assert not nobody_reads(source)
    with mount(source, options="allow_other") as alone, mount(public, options="allow_other") as folder:
        assert not nobody_reads(alone / ENERGY)
        assert not nobody_reads(folder / "inner/a.root" / ENERGY)


@pytest.mark.parametrize(
    "first, second, allowed",
    [
        ((0o644, 0, 0), (0o644, 1, 1), True),
        ((0o644, 0, 0), (0o600, 0, 0), False),
        ((0o644, 0, 0), (0o600, NOBODY, 0), True),
        ((0o600, NOBODY, 0), (0o600, 0, 0), False),
        ((0o640, 0, NOBODY), (0o640, 0, 0), False),
        ((0o644, 0, 0), (0o604, 0, NOBODY), False),
    ],
)
def test_a_chain_is_as_closed_as_its_most_closed_member(first, second, allowed, public):
    members = [place(public / "a.root", *first), place(public / "b.root", *second)]
    assert all(map(nobody_reads, members)) == allowed
    for order in members, members[::-1]:
        with mount(*order, options="allow_other") as mnt:
            assert nobody_reads(mnt / ENERGY) == allowed


def test_a_folder_keeps_each_file_s_permissions(public):
    place(public / "open.root", 0o644)
    place(public / "private.root", 0o600)
    place(public / "closed/a.root", 0o644).parent.chmod(0o700)
    (public / "link.root").symlink_to("closed/a.root")
    with mount(public, options="allow_other") as mnt:
        names = "open.root", "private.root", "closed/a.root", "link.root"
        assert [name for name in names if nobody_reads(mnt / name / ENERGY)] == ["open.root"]


@pytest.mark.parametrize("closed", ["top/sub/a.root", "top/sub", "top", "."])
def test_a_folder_follows_when_a_source_is_closed_later(closed, public):
    (public / "top").mkdir()
    place(public / "top/sub/a.root", 0o644)
    with mount(public / "top", options="allow_other") as mnt:
        assert nobody_reads(mnt / "sub/a.root" / ENERGY)
        (public / closed).chmod(0o700)
        wait_until(lambda: not nobody_reads(mnt / "sub/a.root" / ENERGY), "the new permissions")
        assert (mnt / "sub/a.root" / ENERGY).read_bytes() == contents(SMALL)[ENERGY]


def test_a_folder_that_may_be_searched_but_not_listed_stays_so(public):
    place(public / "sub/a.root", 0o644).parent.chmod(0o711)
    with mount(public, options="allow_other") as mnt:
        assert os.listdir(mnt / "sub") == ["a.root"]
        assert nobody_reads(mnt / "sub/a.root" / ENERGY)
        assert run(*as_nobody(), "ls", mnt / "sub", check=False).returncode != 0


def test_only_the_owner_resets_the_metrics(public):
    tool = shutil.copy(program("rntuple"), public)
    with mount(place(public / "a.root", 0o644), options="allow_other") as mnt:
        size = len((mnt / ENERGY).read_bytes())
        done = run(*as_nobody(), tool, "reset-metrics", mnt, check=False)
        assert done.returncode != 0 and "only the user who mounted it" in done.stderr, done.stderr
        assert read_metrics(mnt.path)["szServed"] == size


def test_the_log_is_private(public):
    with mount(SMALL, options=f"log={public}/log"):
        assert not nobody_reads(public / "log")


@pytest.fixture
def unprivileged(public):
    """Runs a script as nobody, in mount and process namespaces that end with it and have a /dev/fuse of their own."""
    require_fuse()
    unshare = [require_program("unshare"), "--mount", "--pid", "--kill-child", "--mount-proc"]
    if run(*unshare, "true", check=False).returncode:
        pytest.skip("cannot make namespaces")
    shutil.copy(program("rntuplefs"), public)
    place(public / "a.root", 0o644)
    for name in "dev", "mine", "theirs":
        (public / name).mkdir()
    os.chown(public / "mine", NOBODY, NOBODY)
    (public / "fuse.conf").touch()

    def run_script(script, device_mode="666", prepare="true"):
        setup = f"""mount -t tmpfs tmpfs dev && mknod -m {device_mode} dev/fuse c 10 229 &&
            mount --bind dev/fuse /dev/fuse &&
            {{ [ ! -e /etc/fuse.conf ] || mount --bind fuse.conf /etc/fuse.conf; }} &&
            {prepare} && exec "$@" """
        command = [*unshare, "sh", "-c", setup, "sh", *as_nobody(), "sh", "-ec", script]
        return run(*command, cwd=public, check=False, encoding="latin-1", env={"LC_ALL": "C"})

    return run_script


def test_an_unprivileged_user_mounts_reads_and_unmounts(unprivileged, public):
    done = unprivileged(f"./rntuplefs a.root mine; od -An -v -tx1 mine/{ENERGY}; fusermount3 -u mine; ls -A mine")
    assert (done.returncode, done.stderr) == (0, "")
    assert bytes.fromhex(done.stdout) == contents(SMALL)[ENERGY]


def test_a_signal_unmounts_for_an_unprivileged_user(unprivileged):
    done = unprivileged(
        """./rntuplefs -f a.root mine &
        until [ -e mine/Events ]; do sleep 0.01; done
        kill $!; wait $!; ls -A mine"""
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(
    "arguments, setting, named",
    [
        ("a.root theirs", {}, "theirs"),
        ("a.root mine -o allow_other", {}, "user_allow_other"),
        ("a.root mine", {"device_mode": "600"}, "/dev/fuse"),
        ("a.root mine", {"prepare": "mount -t tmpfs tmpfs /dev && mknod -m 666 /dev/null c 1 3"}, "/dev/fuse"),
        ("a.root mine", {"prepare": 'mount --bind fuse.conf "$(command -v fusermount3)"'}, "fusermount3"),
        ("a.root mine", {"prepare": "chmod 600 a.root"}, "a.root: cannot open: Permission denied"),
    ],
    ids=["mount-point", "allow-other", "closed-device", "no-device", "no-fusermount", "source"],
)
def test_an_unprivileged_user_is_told_what_is_lacking(arguments, setting, named, unprivileged):
    done = unprivileged(f"./rntuplefs {arguments}", **setting)
    assert done.returncode == 1 and named in done.stderr, done.stderr
