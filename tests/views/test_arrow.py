"""The Arrow view: valid for pyarrow, of the documented types, and equal to the column files."""

import random

import numpy as np
import pyarrow as pa
import pytest

from support import FIXTURES, Patch, mount, read_mapped
from views.datasets import column, every_dataset, ntuples, written_by_root


def assert_equal(found, expected, what):
    assert np.array_equal(found, expected), what


def compare(directory, field, array, text_type):
    """Asserts that an Arrow array of all instances of `field` holds what its column files do."""
    kind, what = field["kind"], f"{directory}: {field}"
    if field.get("size") == 0 or field.get("fields") == []:
        assert array.type == pa.null(), what
        return
    assert array.null_count == 0, what
    if kind == "leaf":
        assert array.type == pa.from_numpy_dtype(np.dtype(field["dtype"])), what
        assert_equal(array.to_numpy(zero_copy_only=False).view("u1"), column(directory / field["file"], "u1"), what)
    elif kind == "array":
        assert pa.types.is_fixed_size_list(array.type) and array.type.list_size == field["size"], what
        compare(directory, field["item"], array.flatten(), text_type)
    elif kind in ("record", "variant"):
        assert [child.name for child in array.type] == [member["name"] for member in field["fields"]], what
        for tag, (member, child) in enumerate(zip(field["fields"], array.flatten(), strict=True)):
            if kind == "variant":
                assert pa.types.is_large_list(child.type), what
                chosen = column(directory / field["tags"], "i1") == tag
                assert_equal(np.diff(child.offsets), chosen, what)
                assert_equal(child.offsets.to_numpy()[:-1][chosen], column(directory / field["index"])[chosen], what)
                child = child.flatten()
            compare(directory, member, child, text_type)
    elif kind in ("string", "bytes"):
        assert array.type == (text_type if kind == "string" else pa.large_binary()), what
        data, offsets = (directory / field["item"]["file"]).read_bytes(), column(directory / field["offsets"]).tolist()
        expected = [data[start:end] for start, end in zip(offsets, offsets[1:], strict=False)]
        assert array.cast(pa.large_binary()).to_pylist() == expected, what
    else:
        assert pa.types.is_large_list(array.type), what
        assert_equal(array.value_lengths(), np.diff(column(directory / field["offsets"])), what)
        compare(directory, field["item"], array.flatten(), text_type)


def is_utf8(directory, field):
    if field["kind"] != "string":
        return all(
            is_utf8(directory, below) for below in field.get("fields", [field["item"]] if "item" in field else [])
        )
    data, offsets = (directory / field["item"]["file"]).read_bytes(), column(directory / field["offsets"]).tolist()
    texts = (data[start:end] for start, end in zip(offsets, offsets[1:], strict=False))
    return all(text.decode(errors="replace").encode() == text for text in texts)


def check_ntuple(directory, schema, text_type):
    data = read_mapped(directory.with_name(f"{directory.name}.arrow"))
    reader = pa.ipc.open_file(data)
    rows = [reader.get_batch(i).num_rows for i in range(reader.num_record_batches)]
    assert rows == np.diff(schema["clusters"]).tolist()
    assert [batch.num_rows for batch in pa.ipc.open_stream(data[8:])] == rows
    table = reader.read_all()
    assert table.column_names == [field["name"] for field in schema["fields"]]
    for field, chunks in zip(schema["fields"], table.columns, strict=True):
        if text_type == pa.large_binary() or is_utf8(directory, field):
            chunks.validate(full=True)
        else:
            with pytest.raises(pa.ArrowInvalid, match="UTF8"):
                chunks.validate(full=True)
        compare(directory, field, chunks.combine_chunks(), text_type)


@every_dataset
@pytest.mark.parametrize("strings, text_type", [("utf8", pa.large_string()), ("binary", pa.large_binary())])
def test_table_is_valid_and_equals_the_columns(sources, options, strings, text_type):
    with mount(*sources, "-o", f"strings={strings}", options=options) as mnt:
        found = list(ntuples(mnt.path))
        assert found
        for directory, schema in found:
            check_ntuple(directory, schema, text_type)


def test_arrays_of_size_0_in_variants_and_records(tmp_path):
    source = written_by_root("hollow", tmp_path)
    with mount(source, FIXTURES / "small.root", source, options="missing=zero") as mnt:
        check_ntuple(*next(ntuples(mnt.path)), pa.large_string())


@pytest.mark.parametrize("name", ["kinds", "columnless", "late-fields", "tiny-pages", "projected"])
def test_reads_of_any_offset_and_size_agree(name):
    sources = [FIXTURES / f"{name}.root"] * 9  # more batches than the view remembers the layout of
    with mount(*sources) as mnt:
        whole = (mnt / "Events.arrow").read_bytes()
    dice = random.Random(name)
    with mount(*sources, options="direct_io") as mnt, open(mnt / "Events.arrow", "rb", buffering=0) as file:
        for _ in range(2000):
            start, size = file.seek(dice.randrange(len(whole))), dice.choice([1, 3, 7, 64, 1001])
            assert file.read(size) == whole[start : start + size], (start, size)


def test_names_that_are_not_utf8_are_escaped_and_stay_apart(tmp_path):
    source = Patch().field_name(0, b"\xe4\xce\xbc").field_name(1, b"\xf6\xce").save(tmp_path / "latin1.root")
    with mount(source) as point:
        table = pa.ipc.open_file(read_mapped(point / "Events.arrow")).read_all()
    table.validate(full=True)
    assert table.column_names[:2] == ["%E4\u03bc", "%F6%CE"]
