"""What users get from a clone, an installation and the Debian package, all away from the checkout."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from examples.known import EXAMPLES, SAMPLE, events, mean_met
from support import REPOSITORY, checksums, manifest, mount, require_fuse, require_program, run

JOBS = len(os.sched_getaffinity(0))
UNOPTIMISED = "-DCMAKE_C_FLAGS_RELEASE=", "-DCMAKE_CXX_FLAGS_RELEASE="  # compiles several times faster


def build(source, folder, *settings, target="all"):
    run("cmake", "-S", source, "-B", folder, *settings, timeout=300)
    run("cmake", "--build", folder, "--parallel", JOBS, "--target", target, timeout=900)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A repository whose branch main is our last commit."""
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this is no git checkout")
    bare = tmp_path_factory.mktemp("origin")
    run(require_program("git"), "init", "--bare", "--initial-branch=main", bare)
    run("git", "-C", bare, "fetch", "--update-shallow", REPOSITORY, "HEAD:main")
    return bare.as_uri()


@pytest.fixture(scope="module")
def installed(url, tmp_path_factory):
    """A folder with the installation in `moved`, the Debian package if it can be made, and no source or build."""
    top = tmp_path_factory.mktemp("installed")
    run("git", "clone", url, top / "source")
    settings = "-DBUILD_TESTING=OFF", f"-DCMAKE_INSTALL_PREFIX={top / 'prefix'}", "-DCMAKE_INSTALL_LIBDIR=lib"
    build(top / "source", top / "source/build", *settings, *UNOPTIMISED, target="install")
    if shutil.which("dpkg-shlibdeps"):
        run("cpack", "-B", top, cwd=top / "source/build", timeout=300)
    shutil.rmtree(top / "source")
    (top / "prefix").rename(top / "moved")
    return top


@pytest.fixture
def prefix(installed):
    return installed / "moved"


@pytest.fixture
def package(installed):
    require_program("dpkg-shlibdeps")
    (path,) = installed.glob("*.deb")
    return path


@pytest.fixture
def consumer(tmp_path):
    shutil.copy(EXAMPLES / "library.c", shutil.copytree(Path(__file__).with_name("consumer"), tmp_path / "consumer"))
    return tmp_path / "consumer"


def check_consumer(path, shared, env=None):
    assert run(path, "Events/MET_pt.f32", SAMPLE, env=env).stdout == f"8000 values, mean {mean_met(events()):.6f}\n"
    assert ("librntuple.so" in run("readelf", "--dynamic", path).stdout) == shared


def test_the_installed_clone_mounts(prefix, tmp_path):
    (tmp_path / "mnt").mkdir()
    command = [prefix / "bin/rntuplefs", shutil.copy(SAMPLE, tmp_path), "mnt"]
    with mount(command=command, point=tmp_path / "mnt", cwd=tmp_path) as mnt:
        assert checksums(mnt.path) == manifest(SAMPLE)
        column = (mnt / "Events/MET_pt.f32").read_bytes()
    assert run(prefix / "bin/rntuple", "cat", SAMPLE, "Events/MET_pt.f32", text=False, cwd=tmp_path).stdout == column
    assert (prefix / "share/man/man1/rntuplefs.1").exists()


@pytest.mark.parametrize("components", ["", "static"])
def test_find_package(prefix, consumer, components):
    build(consumer, consumer / "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCOMPONENTS={components}")
    check_consumer(consumer / "build" / (components or "shared"), shared=not components)


@pytest.mark.parametrize("compiler, static", [("cc", False), ("c++", False), ("cc", True)])
def test_pkg_config(prefix, consumer, compiler, static):
    env = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"), "LD_LIBRARY_PATH": str(prefix / "lib")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", *["--static"] * static, "rntuple", env=env).stdout)
    run(
        compiler, "library.c", *(["-l:librntuple.a" if f == "-lrntuple" and static else f for f in flags]), cwd=consumer
    )
    check_consumer(consumer / "a.out", shared=not static, env=env)


def test_fetch_content(url, consumer):
    build(consumer, consumer / "build", f"-DREPOSITORY={url}", "-DRNT_WITH_XROOTD=OFF")
    check_consumer(consumer / "build/shared", shared=True)
    check_consumer(consumer / "build/static", shared=False)
    run("cmake", consumer / "build")  # BUILD_TESTING is on by now
    assert "Total Tests: 0" in run("ctest", "-N", cwd=consumer / "build").stdout
    assert not list(consumer.glob("build/**/bin/rntuple*")) and not list(consumer.glob("build/CPack*"))


def test_the_package_requires_only_what_local_files_need(package):
    def field(name):
        return set(re.findall(r"(?:^|, )([^\s,]+)", run("dpkg-deb", "--field", package, name).stdout))

    libraries = {"libc6", "libdeflate0", "libjson-c5", "liblz4-1", "liblzma5", "libxxhash0", "libzstd1"}
    assert {name for name in field("Depends") if not name.startswith("libfuse3")} == libraries | {"fuse3"}
    assert any(name.startswith("libfuse3") for name in field("Depends"))
    assert "libcurl4" in field("Recommends")
    has_module = "xrootd.so" in run("dpkg-deb", "--contents", package).stdout
    assert any(name.startswith("libxrdcl") for name in field("Suggests")) == has_module


# In a mount namespace of its own, over copy-on-write system folders, so that the system stays as it was.
INSTALL_AND_USE = """
mount -t tmpfs layers layers
for folder in /usr /etc /var/lib /var/cache /var/log; do
  mkdir -p "layers$folder/upper" "layers$folder/work"
  mount -t overlay overlay -o "lowerdir=$folder,upperdir=layers$folder/upper,workdir=layers$folder/work" "$folder"
done
dpkg --install "$1" >&2
trap 'fusermount3 -uzq mnt || true' EXIT
/usr/bin/rntuplefs sample.root mnt
(cd mnt && sha256sum --quiet --check ../sample.sha256)
fusermount3 -u mnt
cc library.c $(pkg-config --cflags --libs rntuple)
./a.out Events/MET_pt.f32 sample.root
dpkg --purge rntuplefs >&2
test ! -e /usr/bin/rntuplefs
"""


def test_the_package_installs_and_mounts(package, tmp_path):
    require_fuse()
    if (
        run("unshare", "--mount", "true", check=False).returncode
        or "overlay" not in Path("/proc/filesystems").read_text()
    ):
        pytest.skip("needs a mount namespace and overlayfs")
    for file in SAMPLE, SAMPLE.with_suffix(".sha256"), EXAMPLES / "library.c":
        shutil.copy(file, tmp_path)
    for name in "layers", "mnt":
        (tmp_path / name).mkdir()
    before = Path("/var/lib/dpkg/status").stat().st_mtime_ns
    done = run("unshare", "--mount", "sh", "-ec", INSTALL_AND_USE, "sh", package, cwd=tmp_path, timeout=300)
    assert done.stdout == f"8000 values, mean {mean_met(events()):.6f}\n"
    assert Path("/var/lib/dpkg/status").stat().st_mtime_ns == before
