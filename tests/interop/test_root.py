"""ROOT reads, lists, merges and updates what rntuple writes."""

import array
import shutil

import pytest
from reference import root_program, root_reads, use
from writing import CHAINS, chain, contents, expected, export, interrupted, make, noise, ntuple_folders, refusal, within

from support import FIXTURES, checksums, manifest, mount, program, run
from support.manifests import sha256
from tool import KINDS, every_source, rntuple

LATER = {"Later/n.i32": sha256(array.array("i", range(5000)).tobytes())}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.root"


def warnings(done):
    return {line for line in done.stderr.splitlines() if line.startswith(("Warning", "Error", "Fatal"))}


@every_source
def test_mount_pack_root(source, tmp_path):
    with mount(source) as mnt:
        for number, folder in enumerate(ntuple_folders(mnt.path)):
            path = folder.relative_to(mnt.path)
            for command in "pack", "merge":
                if refusal(folder, command):
                    continue
                out = tmp_path / f"{command}{number}.root"
                operands = [folder, out] if command == "pack" else [out, source, "--ntuple", path]
                rntuple(command, "--drop-attributes", "--name=T", *operands)
                assert within(root_reads(out), "T") == expected(source, mnt.path, folder)
                if (
                    command == "pack"
                    and "%" not in str(path)
                    and not (original := use("frame", source, path)).returncode
                ):
                    ours = use("frame", out, "T")
                    assert ours.stdout == original.stdout and warnings(ours) <= warnings(original)


@pytest.mark.parametrize("words", CHAINS)
def test_merged_chains(words, out):
    rntuple("merge", out, *chain(words))
    assert root_reads(out) == contents(*chain(words))


@pytest.mark.parametrize("codec", ["none", "zstd:19", "zlib", "lz4", "lz4:9", "lzma"])
def test_codecs_and_large_pages(codec, tmp_path, out):
    folder = make(tmp_path / "T", {"x.i32": array.array("i", range(1000)).tobytes() * 4500})
    rntuple("pack", "--compression", codec, "--page-size=17M", folder, out)
    assert within(root_reads(out), "T") == checksums(folder)


@pytest.mark.parametrize("container", ["root", "bare"])
def test_the_library_in_cluster_groups(container, tmp_path, out):
    run(program("rntuple").parents[1] / "tests/interop/write_container", container, out)
    files = {"T/pt.offsets": [0, 2, 4, 6], "T/pt.f32": [2, 0.5, 4, 0.5, 6, 0.5], "T/n.u32": [2, 2, 2]}
    assert root_reads(out) == checksums(make(tmp_path / "expected", files))


def test_types_from_file_names(tmp_path, out):
    files = {"v.offsets": [0, 2], "v.f32": [1, 2], "jets.offsets": [0, 1], "jets/pt.f64": [9], "s.offsets": [0, 1]}
    files |= {"s.char": b"a", "u.tags": [1], "u.index": [0], "u/_0.u8": [], "u/_1.f32": [3]}
    rntuple("pack", make(tmp_path / "T", files), out)
    assert within(root_reads(out), "T") == checksums(tmp_path / "T")
    done = use("frame", out, "T")
    assert not done.stderr and {"1", "v ROOT::VecOps::RVec<float>", "jets.pt ROOT::VecOps::RVec<double>"} <= set(
        done.stdout.splitlines()
    )


@pytest.mark.parametrize("how", ["half", "trunc:17", "quant:13:-1:1"])
def test_root_decodes_narrow_floats_as_we_do(how, tmp_path, out):
    values = [i / 1000 for i in range(-1000, 1001)]
    rntuple("pack", f"--floats=*={how}", make(tmp_path / "T", {"f.f32": values, "d.f64": values}), out)
    assert root_reads(out) == contents(out)
    assert array.array("d", rntuple("cat", out, "T/d.f64", text=False).stdout).tolist() == pytest.approx(
        values, abs=0.004
    )


@pytest.mark.parametrize("flag", ["-fk", "-f505"])
def test_rootls_and_hadd(flag, tmp_path, out):
    parts = [tmp_path / f"{name}.root" for name in "abc"]
    for part in parts:
        for folder in ntuple_folders(export(tmp_path / part.stem, FIXTURES / "chain" / part.name)):
            rntuple("pack", "--append", folder, part)
    listed = root_program("rootls", "-l", parts[0])
    assert "ROOT::RNTuple" in listed.stdout and not listed.stderr
    ours = root_program("hadd", flag, out, *parts)
    original = root_program("hadd", flag, tmp_path / "original.root", *chain("chain/a chain/b chain/c"))
    assert warnings(ours) <= warnings(original)
    assert root_reads(out) == manifest(FIXTURES / "chain/abc.root")


@pytest.mark.parametrize("name", [None, "kinds", "directories", "cycles"])
def test_root_updates_after_an_append(name, tmp_path, out):
    before = manifest(FIXTURES / f"{name}.root") if name else {}
    if name:
        shutil.copyfile(FIXTURES / f"{name}.root", out)
    for size in 5000, 9000:  # the second gets a new cycle
        rntuple("pack", "--append", "--force", noise(tmp_path / "More", size), out)
    done = use("update", out)
    assert not done.returncode and not [line for line in warnings(done) if "no dictionary" not in line]
    rntuple("pack", "--append", "--name=Last", tmp_path / "More", out)
    ours = checksums(tmp_path / "More")["x.u8"]
    assert root_reads(out) == before | LATER | {"More/x.u8": ours, "Last/x.u8": ours}


@pytest.mark.parametrize("how", ["kill", "full"])
def test_root_reads_and_updates_after_an_interrupted_append(how, tmp_path, out):
    folder, before = noise(tmp_path / "More", 2 << 20), manifest(KINDS)
    for _ in interrupted(how, KINDS, out, "pack", "--append", folder, out):
        found = root_reads(out)
        assert found in (before, before | {"More/x.u8": checksums(folder)["x.u8"]})
        assert not use("update", out).returncode
        assert root_reads(out) == found | LATER
