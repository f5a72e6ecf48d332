"""A mounted folder mirrors the source tree, with each ROOT file as a directory."""

import errno
import os
import shutil

import pytest
from common import KINDS, OTHER, SMALL, contents, descriptors, fails_with, read_all, schema

from support import FIXTURES, checksums, manifest, mount, read_metrics, wait_until


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    (folder / "sub/deeper").mkdir(parents=True)
    shutil.copy(SMALL, folder / "a.root")
    shutil.copy(KINDS, folder / "sub/deeper/b.root")
    return folder


def listing(path):
    return set(os.listdir(path)) - {".metrics"}


def under(prefix, source):
    return {f"{prefix}/{name}": digest for name, digest in manifest(source).items()}


MIRRORED = under("a.root", SMALL) | under("sub/deeper/b.root", KINDS)


def test_the_tree_is_mirrored(data, foreground):
    with mount(data, foreground=foreground) as mnt:
        assert checksums(mnt.path) == MIRRORED


def test_a_file_s_directory_is_what_mounting_it_alone_shows(data):
    with mount(data) as mnt, mount(SMALL) as alone:
        assert sorted(os.listdir(mnt / "a.root")) == sorted(os.listdir(alone))
        assert schema(mnt / "a.root/Events")["entries"] == 13


def test_which_names_show(data):
    shown = {"B.ROOT", "c.Root", "d.root.1", "e.root.23", "with space.root"}
    for name in shown | {"notes.txt", ".hidden.root", "f.root.bak", "g.root.", "root", "h.rootx", ".metrics"}:
        shutil.copy(SMALL, data / name)
    (data / ".git").mkdir()
    (data / "plain.root").mkdir()
    with mount(data) as mnt:
        assert listing(mnt) == shown | {"a.root", "sub", "plain.root"}
        assert all(read_all(mnt / name) == contents(SMALL) for name in shown)
        assert listing(mnt / "plain.root") == set()
        assert "nRead" in read_metrics(mnt.path)
        assert not any((mnt / name).exists() for name in ("notes.txt", ".hidden.root", ".git"))


def test_files_open_on_first_use(data):
    with mount(data) as mnt:
        assert all(entry.stat() for entry in os.scandir(mnt))
        assert read_metrics(mnt.path)["nReadMeta"] == 0
        assert not [target for target in descriptors(mnt) if target.endswith(".root")]
        size = len((mnt / "a.root/Events/energy.f32").read_bytes())
        assert read_metrics(mnt.path)["szServed"] == read_metrics(mnt / "a.root")["szServed"] == size
        assert read_metrics(mnt / "sub/deeper/b.root")["szServed"] == 0


@pytest.mark.parametrize("options", ["", "nocache_readdir"])
def test_files_appear_and_disappear(options, data):
    with mount(data, options=options) as mnt:
        assert listing(mnt) == {"a.root", "sub"} and not (mnt / "new.root").exists()
        assert read_all(mnt / "a.root") == contents(SMALL)
        shutil.copy(OTHER, data / "new.root")
        (data / "a.root").unlink()
        wait_until(lambda: (mnt / "new.root").exists() and not (mnt / "a.root").exists(), "the lookups", 10)
        wait_until(lambda: listing(mnt) == {"new.root", "sub"}, "the listing", 10)
        assert read_all(mnt / "new.root") == contents(OTHER)


def test_a_bad_file_fails_alone_and_reads_once_it_is_complete(data):
    (data / "bad.root").write_bytes(SMALL.read_bytes()[:1000])
    with mount(data, foreground=True) as mnt:
        assert listing(mnt) == {"a.root", "bad.root", "sub"}
        with fails_with(errno.EIO):
            os.listdir(mnt / "bad.root")
        with fails_with(errno.EIO):
            (mnt / "bad.root/Events").stat()
        assert "bad.root" in mnt.stderr
        assert read_all(mnt / "a.root") == contents(SMALL)
        shutil.copy(SMALL, data / "bad.root")
        wait_until(lambda: os.path.exists(mnt / "bad.root/Events"), "the completed file", 10)
        assert read_all(mnt / "bad.root") == contents(SMALL)


def test_a_file_with_no_ntuple_has_only_metrics(data):
    shutil.copy(FIXTURES / "refused/ttree-only.root", data / "tree.root")
    with mount(data) as mnt:
        assert os.listdir(mnt / "tree.root") == [".metrics"]


def test_selection_applies_to_each_file(data):
    with mount(data, options="field=energy") as mnt:
        assert read_all(mnt / "a.root") == {"Events/energy.f32": contents(SMALL)["Events/energy.f32"]}


def test_links_are_followed_and_special_files_block_nothing(data):
    (data / "link.root").symlink_to(OTHER)
    (data / "shortcut").symlink_to("sub/deeper")
    (data / "dangling.root").symlink_to("nowhere")
    (data / "loop.root").symlink_to("loop.root")
    os.mkfifo(data / "fifo.root")
    with mount(data, lifetime=60) as mnt:
        assert read_all(mnt / "link.root") == contents(OTHER)
        assert checksums(mnt / "shortcut") == under("b.root", KINDS)
        assert {"a.root", "link.root", "shortcut"} <= listing(mnt)
        for name in "dangling.root", "loop.root", "fifo.root":
            with fails_with(errno.ENOENT, errno.EIO):
                os.listdir(mnt / name)


def test_a_link_to_an_ancestor_makes_no_endless_tree(data):
    (data / "sub/up").symlink_to("..")
    with mount(data, lifetime=60) as mnt:
        assert max(path.count("/up") for path, _, _ in os.walk(mnt)) <= 1


def test_a_mount_over_its_folder(data, foreground):
    with mount(data, point=data, foreground=foreground, lifetime=60) as mnt:
        assert checksums(mnt.path) == MIRRORED


def test_a_mount_over_the_parent_of_its_folder(data):
    with mount(data, point=data.parent, lifetime=60) as mnt:
        assert checksums(mnt.path) == MIRRORED


def test_a_mount_over_the_folder_of_its_files(data):
    with mount(data / "a.root", point=data, lifetime=60) as mnt:
        assert read_all(mnt.path) == contents(SMALL)


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_mount_inside_its_folder_does_not_show_itself(through_a_link, data, tmp_path):
    (data / "sub/mnt").mkdir()
    (tmp_path / "alias").symlink_to(data)
    with mount(tmp_path / "alias" if through_a_link else data, point=data / "sub/mnt", lifetime=60) as mnt:
        assert listing(mnt / "sub") == {"deeper"}
        assert not (mnt / "sub/mnt").exists()
        assert checksums(mnt.path) == MIRRORED


def test_links_into_the_mount_are_not_followed_there(data, tmp_path):
    point = tmp_path / "mnt"
    point.mkdir()
    (data / "back").symlink_to(point)
    (data / "relative").symlink_to("../mnt/sub")
    (data / "self.root").symlink_to(point / "self.root")
    with mount("-s", data, point=point, lifetime=60) as mnt:
        assert {"a.root", "sub"} <= listing(mnt)
        for name in "back/a.root", "relative/deeper", "self.root/Events":
            with fails_with(errno.ENOENT, errno.EIO):
                (mnt / name).stat()
