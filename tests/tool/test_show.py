"""rntuple show: the text is parsed back into columns, and those are compared with ROOT's."""

import csv
import io
import json
import math
import re
import struct
from array import array

import pytest

from support import FIXTURES, Patch, damaged, pages, parse_metrics
from support.patching import xxh3
from tool import BULK, DAMAGED, KINDS, USAGE, code_of, columns, every_source, failure, ntuples, rntuple

csv.field_size_limit(1 << 30)


def parse(line):
    return json.loads(line, parse_constant=pytest.fail)


def jsonl(*arguments):
    return [parse(line) for line in rntuple("show", "--format", "jsonl", *arguments).stdout.split("\n")[:-1]]


def csv_rows(*arguments, encoding="utf-8"):
    text = rntuple("show", "--format", "csv", *arguments, text=False).stdout.decode(encoding)
    assert text.endswith("\r\n")
    return list(csv.reader(io.StringIO(text, newline=""), strict=True))


def flatten(field, values, out):
    """Adds the columns of a field of .schema.json, given its instances."""
    kind = field["kind"]
    if kind == "leaf":
        out[field["file"]] = [float(value) if isinstance(value, str) else value for value in values]
    elif kind == "record":
        assert all(list(value) == [member["name"] for member in field["fields"]] for value in values)
        for member in field["fields"]:
            flatten(member, [value[member["name"]] for value in values], out)
    elif kind == "variant":
        names = [member["name"] for member in field["fields"]]
        held = [[] for _ in names]
        tags, index = out[field["tags"]], out[field["index"]] = [], []
        for value in values:
            tags.append(names.index(*value) if value else -1)
            index.append(len(held[tags[-1]]) if value else -1)
            held[tags[-1]] += value.values() if value else []
        for member, instances in zip(field["fields"], held, strict=True):
            flatten(member, instances, out)
    else:
        if kind in ("string", "bytes"):
            values = [value.encode("latin-1") if kind == "string" else bytes.fromhex(value) for value in values]
        elif kind == "optional":
            wrapped = field["item"]["kind"] in ("optional", "variant")
            values = [[] if value is None else value if wrapped else [value] for value in values]
        if kind != "array":
            offsets = out[field["offsets"]] = [0]
            for value in values:
                offsets.append(offsets[-1] + len(value))
        flatten(field["item"], [item for value in values for item in value], out)


def packed(code, values):
    """Text keeps no NaN's sign or payload."""
    return array(code, (math.nan if value != value else value for value in values)).tobytes()


@every_source
def test_json_holds_exactly_the_columns(source):
    for ntuple in ntuples(source):
        if ntuple["unpacked_bytes"] > 64 << 20:
            pytest.skip("too large to hold as Python objects")
        path = ntuple["path"]
        schema = json.loads(rntuple("cat", source, f"{path}/.schema.json").stdout)
        rows = jsonl(source, "--ntuple", path, "--strings", "binary", "--threads", 3)
        assert len(rows) == schema["entries"]
        rebuilt = {}
        flatten({"kind": "record", **schema}, rows, rebuilt)
        expected = columns(source, f"{path}/")
        assert {f"{path}/{name}" for name in rebuilt} == set(expected)
        for name, values in rebuilt.items():
            code = code_of(name)
            assert packed(code, values) == packed(code, array(code, expected[f"{path}/{name}"])), name


@every_source
def test_csv_and_tables_agree_with_json(source):
    decoder, blanks = json.JSONDecoder(parse_constant=str), re.compile(" *")
    for ntuple in ntuples(source):
        chosen = source, "--ntuple", ntuple["path"], "--entries", ":300", "--strings", "binary"
        rows = jsonl(*chosen)
        names, *lines = csv_rows(*chosen, "--verbatim", encoding="latin-1")
        assert [name.encode("latin-1").decode() for name in names] == [field["name"] for field in ntuple["fields"]]
        for line, row in zip(lines, rows, strict=True):
            for cell, value in zip(line, row.values(), strict=True):
                if value is None or isinstance(value, str):
                    assert cell == (value or "")
                else:
                    assert parse(cell.encode("latin-1")) == value
        for entry, (line, row) in enumerate(zip(rntuple("show", *chosen).stdout.split("\n")[1:-1], rows, strict=True)):
            end = 0
            for value in entry, *row.values():
                cell, end = decoder.raw_decode(line, blanks.match(line, end).end())
                assert cell == value
            assert end == len(line)


@pytest.mark.parametrize("entries", ["0:0", "3:4", "17:83", "90:", ":5", "100:", "95:1000", ":"])
def test_a_range_is_a_slice(entries):
    first, end = (int(part) if part else None for part in entries.split(":"))
    assert jsonl(KINDS, "--entries", entries) == jsonl(KINDS)[first:end]


@pytest.mark.parametrize("entries", ["", "5", "5:3", "-1:", "1:2:3", "a:b", "101:", "1" * 30 + ":"])
def test_a_bad_range_is_refused(entries):
    assert "--entries" in failure(USAGE, "show", KINDS, f"--entries={entries}")


@pytest.mark.parametrize("first", [0, 1000003])
def test_a_range_reads_only_its_pages(first):
    done = rntuple("show", BULK, "--entries", f"{first}:{first + 5}", "--metrics")
    n_columns = len({page.column for page in pages(BULK)})
    assert n_columns <= parse_metrics(done.stderr)["nPageLoaded"] <= n_columns + 1


def test_fields_can_be_chosen():
    assert jsonl(KINDS, "--field", "pair/_0", "--field", "en*") == [
        {"enum": row["enum"], "pair": {"_0": row["pair"]["_0"]}} for row in jsonl(KINDS)
    ]


def test_sources_are_chained():
    files = [FIXTURES / f"chain/{name}.root" for name in "ab"]
    fields = [f"--field={field['stem']}" for field in ntuples(files[0])[0]["fields"][:2]] + ["--ntuple=Events"]
    assert jsonl(*files, *fields) == jsonl(files[0], *fields) + jsonl(files[1], *fields)


def test_several_ntuples_are_listed():
    message = failure(USAGE, "show", FIXTURES / "directories.root")
    assert "--ntuple" in message and "Events, Runs, outer/Events, outer/inner/Deep" in message


def test_the_output_before_damage_is_whole_lines(tmp_path):
    bad = damaged(BULK, pages(BULK, "counter")[-1], tmp_path / "bad.root")
    options = "--format=jsonl", "--field=counter", "--threads=4"
    done = rntuple("show", bad, *options, status=DAMAGED)
    assert "counter" in done.stderr and done.stdout.endswith("}\n")
    assert rntuple("show", BULK, *options).stdout.startswith(done.stdout)


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "\tb", " =a", "'=a"])
def test_a_formula_in_a_name_stays_text(tmp_path, name):
    source = Patch().field_name(0, name.encode()).save(tmp_path / "a.root")
    assert csv_rows(source)[0] == [f"'{name}", "charge", "hits"]
    assert csv_rows(source, "--verbatim")[0] == [name, "charge", "hits"]


def with_first_string(stored, target):
    """Writes codecs.root with `stored` as the first string of its uncompressed ntuple."""
    source = FIXTURES / "codecs.root"
    files, data = columns(source, "none/"), bytearray(source.read_bytes())
    offsets = files["none/text.offsets"][8:136]
    longer = array("q", [len(stored), *(max(len(stored), end) for end in array("q", offsets)[1:])]).tobytes()
    for old, new in (files["none/text.char"][:64], stored), (offsets, longer):
        start = end = -1
        while end < 0:  # a page is followed by its checksum; other copies of its start lie in compressed pages
            start = data.index(old, start + 1)
            ends = range(start + len(old), start + 6000)
            end = next((at for at in ends if data[at : at + 8] == struct.pack("<Q", xxh3(data[start:at]))), -1)
        data[start : start + len(new)] = new
        struct.pack_into("<Q", data, end, xxh3(data[start:end]))
    target.write_bytes(data)
    return target


@pytest.mark.parametrize(
    "stored, in_csv, in_json",
    [
        (b"=1+1", "'=1+1", "=1+1"),
        (b" @a1", "' @a1", " @a1"),
        (b"'a'b", "'a'b", "'a'b"),
        (b'",\r\n', '",\r\n', '",\r\n'),
        (b"\0\x1b\\\x7f", "\\x00\\x1b\\\\x7f", "\0\x1b\\\x7f"),
        (b"\xff\xc3\xa9\xc3", "\\xffé\\xc3", "\\xffé\\xc3"),
        (b"\xed\xa0\x80a", "\\xed\\xa0\\x80a", "\\xed\\xa0\\x80a"),
    ],
)
def test_odd_strings_stay_text(tmp_path, stored, in_csv, in_json):
    chosen = with_first_string(stored, tmp_path / "a.root"), "--ntuple=none", "--field=text", "--entries=:1"
    assert csv_rows(*chosen)[1] == [in_csv]
    assert jsonl(*chosen) == [{"text": in_json}]
    assert jsonl(*chosen, "--strings=binary") == [{"text": stored.decode("latin-1")}]
    assert rntuple("show", *chosen).stdout.replace("\n", "", 2).isprintable()


def test_floats_print_at_their_own_precision():
    (row,) = csv_rows(FIXTURES / "sample.root", "--field=Muon_mass", "--entries=:1")[1:]
    (stored,) = struct.unpack_from("<f", columns(FIXTURES / "sample.root")["Events/Muon_mass.f32"])
    assert row[0].startswith(f"[{stored:.5},")
