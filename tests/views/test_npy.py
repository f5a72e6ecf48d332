"""The .npy view, as NumPy reads it."""

import numpy as np

from support import FIXTURES, column_files, mount, read_metrics
from views.datasets import column, every_dataset, ntuples, written_by_root


def arrays(directory, field, shape):
    """The column file, .npy name, dtype and shape of all below a field whose instances have `shape`."""
    count = int(np.prod(shape))
    if field["kind"] == "leaf":
        yield field["file"], field["file"].rpartition(".")[0], field["dtype"], shape
    elif field["kind"] == "array":
        yield from arrays(directory, field["item"], (*shape, field["size"]))
    elif field["kind"] == "record":
        for member in field["fields"]:
            yield from arrays(directory, member, (count,))
    elif field["kind"] == "variant":
        yield field["tags"], field["tags"], "i1", (count,)
        yield field["index"], field["index"], "<i8", (count,)
        tags = column(directory / field["tags"], "i1")
        for tag, alternative in enumerate(field["fields"]):
            yield from arrays(directory, alternative, (int((tags == tag).sum()),))
    else:
        yield field["offsets"], field["offsets"], "<i8", (count + 1,)
        yield from arrays(directory, field["item"], (int(column(directory / field["offsets"])[-1]),))


def check(path, dtype, shape, data):
    for mode in "r", None:
        array = np.load(path, mmap_mode=mode)
        found = array.dtype, array.shape, array.tobytes() == data, array.flags.aligned
        del array  # a mapping would keep the daemon alive
        assert found == (np.dtype(dtype), shape, True, True), path


@every_dataset
def test_each_column_has_its_dtype_shape_and_bytes(sources, options):
    with mount(*sources, options=options) as mnt:
        expected = set()
        for directory, schema in ntuples(mnt.path):
            twin = mnt / ".npy" / directory.relative_to(mnt.path)
            for field in schema["fields"]:
                for file, name, dtype, shape in arrays(directory, field, (schema["entries"],)):
                    check(twin / f"{name}.npy", dtype, shape, (directory / file).read_bytes())
                    expected.add(twin / f"{name}.npy")
        assert set((mnt / ".npy").rglob("*.npy")) == expected
        assert len(expected) == len(list(column_files(mnt.path)))


def test_fixed_arrays_become_dimensions():
    with mount(FIXTURES / "kinds.root") as mnt:
        shapes = {name: np.load(mnt / f".npy/Events/{name}.npy").shape for name in ("array", "matrix", "bitset")}
    assert shapes == {"array": (100, 3), "matrix": (100, 3, 2), "bitset": (100, 67)}


def test_arrays_of_size_0_have_their_rows(tmp_path):
    source = written_by_root("hollow", tmp_path)
    with mount(source, FIXTURES / "small.root", source, options="missing=zero") as mnt:
        shapes = [np.load(mnt / f".npy/Events/{name}.npy", mmap_mode="r").shape for name in ("either/_1", "pairs/_1")]
    assert shapes == [(20 + 20, 0), (2 * (30 + 13 + 30), 5, 0)]


def test_sizes_cost_no_page():
    with mount(FIXTURES / "zero-length-arrays.root", FIXTURES / "kinds.root", options="missing=zero") as mnt:
        assert all(path.stat().st_size >= 64 for path in (mnt / ".npy").rglob("*.npy"))
        assert (mnt / "Events.arrow").stat().st_size > 0
        assert read_metrics(mnt.path)["nPageLoaded"] == 0
