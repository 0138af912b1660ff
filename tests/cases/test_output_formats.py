"""Independent readers get back what went in, from every format."""

import datetime
import json
import random
import struct

import duckdb
import fastavro
import pyarrow.parquet
import pytest

from support.outputs import FORMATS, numbered, read_rows, write_task

EDGES = {
    "boolean": [True, False],
    "int32": [0, -(2**31), 2**31 - 1],
    "int64": [0, -(2**63), 2**63 - 1, 2**53 + 1],
    "float": [0.5, -1.25, 2.0**127, 2.0**-126],
    "double": [0.1, 0.0, 5.0, 5e-324, 1.7976931348623157e308, -1e-5, 1e16, 0.1 + 0.2],
    "string": ["", " a ", 'say "hi", \\ok', "a\nb\r\nc\td", "°C 泵 🏭", "\x01\x1f\x7f", "null", "x" * 70_000],
    "date": ["1970-01-01", "1969-12-31", "2024-02-29", "9999-12-31"],
    "timestamp": ["2026-01-01T00:00:00Z", "1969-12-31T23:59:59.999999Z", "2262-04-12T00:00:00.001Z"],
    "json": [{"a": [1, None, "é"]}, []],
}
TYPES = {f"a_{kind}": kind for kind in EDGES}
FROM_TEXT = {"boolean": json.loads, "int32": int, "int64": int, "float": float, "double": float, "json": json.loads}


def edge_records(count):
    return [
        {f"a_{kind}": [*values, None][row % (len(values) + 1)] for kind, values in EDGES.items()}
        for row in range(count)
    ]


def normal(value, kind, extension=None):
    """The value in one form, whichever reader gave it."""
    if value is None or (extension == "csv" and value == ""):
        return None
    if extension == "csv" or (kind == "json" and isinstance(value, str)):
        value = FROM_TEXT.get(kind, str)(value)
    if kind in ("float", "double"):
        return struct.pack(kind[0], value)
    if kind == "timestamp":
        return datetime.datetime.fromisoformat(value) if isinstance(value, str) else value
    return str(value) if kind == "date" else value


def assert_same(rows, records, extension):
    assert len(rows) == len(records)
    for name, kind in TYPES.items():
        written = [None if extension == "csv" and record[name] == "" else record[name] for record in records]
        assert [normal(row[name], kind, extension) for row in rows] == [normal(value, kind) for value in written], name


@pytest.mark.parametrize("extension", FORMATS)
def test_every_type_null_and_edge_value_is_read_back(tagloom, tmp_path, extension):
    records = edge_records(45)
    tagloom("run", write_task(tmp_path, records, TYPES), "--output", f"out.{extension}", status=0)
    assert_same(read_rows((tmp_path / f"out.{extension}").read_bytes(), extension), records, extension)


@pytest.mark.parametrize("extension", ["csv", "json", "jsonl", "parquet"])
def test_duckdb_reads_them_too(tagloom, tmp_path, extension):
    records = edge_records(45)
    tagloom("run", write_task(tmp_path, records, TYPES), "--output", f"out.{extension}", status=0)
    columns = TYPES | {"a_timestamp": "timestamptz"}
    reader = {
        "csv": f"read_csv($1, header = true, columns = {columns}, allow_quoted_nulls = false, auto_detect = false)",
        "parquet": "read_parquet($1)",
    }.get(extension, f"read_json($1, columns = {columns})")
    table = duckdb.sql(f"from {reader}", params=[str(tmp_path / f"out.{extension}")]).to_arrow_table()
    assert_same(table.to_pylist(), records, "duckdb")


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("types", [TYPES, None])
def test_no_rows_make_a_file_with_no_rows(tagloom, tmp_path, extension, types):
    task = json.loads((tmp_path / write_task(tmp_path, edge_records(1), types)).read_text())
    (tmp_path / "task.json").write_text(json.dumps(task | {"steps": [{"filter": "false"}]}))
    tagloom("run", "task.json", "--output", f"out.{extension}", status=0)
    assert read_rows((tmp_path / f"out.{extension}").read_bytes(), extension) == []


def test_parquet_has_types_dictionaries_compression_and_true_statistics(tagloom, tmp_path):
    rng = random.Random(7)
    types = {"few": "double", "many": "double", "runs": "int32", "name": "string", "id": "string", "low": "float"}
    types |= {"flag": "boolean", "none": "int64", "day": "date"}
    records = [
        {
            "few": rng.choice([None, *range(-3, 3)]),
            "many": rng.uniform(-1e6, 1e6),
            "runs": None if row % 5000 < 100 else row // 37 - 500,
            "name": f"pump é{rng.randrange(300)}",
            "id": f"{rng.getrandbits(64):x}",
            "low": -rng.randrange(1, 1 << 20) / 4,
            "flag": rng.choice([True, False, None]),
            "none": None,
            "day": f"19{60 + row % 20}-01-01",
        }
        for row in range(90_001)
    ]
    tagloom("run", write_task(tmp_path, records, types), "--output", "out.parquet", status=0)
    file = pyarrow.parquet.ParquetFile(tmp_path / "out.parquet")
    assert [row | {"day": str(row["day"])} for row in file.read().to_pylist()] == records
    assert [str(kind) for kind in file.schema_arrow.types[2:6]] == ["int32", "string", "string", "float"]
    assert 2 <= file.num_row_groups <= 6
    for number in range(file.num_row_groups):
        for index, column in enumerate(file.read_row_group(number).columns):
            chunk = file.metadata.row_group(number).column(index)
            values = [value for value in column.to_pylist() if value is not None]
            assert (chunk.compression, chunk.statistics.null_count) == ("ZSTD", column.null_count)
            assert not values or (chunk.statistics.min, chunk.statistics.max) == (min(values), max(values))
            assert number > 0 or chunk.has_dictionary_page == (chunk.path_in_schema in ("few", "runs", "name", "day"))
    found = duckdb.execute("select count(*) from read_parquet(?) where few < -2", [str(tmp_path / "out.parquet")])
    assert found.fetchone()[0] == sum(record["few"] == -3 for record in records)


def test_avro_has_logical_types_and_legal_names(tagloom, tmp_path):
    types = {"a b": "timestamp", "a_b": "date", "1°": "int32"}
    task = write_task(tmp_path, [{"a b": "2026-01-01T00:00:00Z", "a_b": "2026-01-02", "1°": 3}], types)
    tagloom("run", task, "--output", "out.avro", status=0)
    with (tmp_path / "out.avro").open("rb") as file:
        fields = fastavro.reader(file).writer_schema["fields"]
    assert [(field["name"], field.get("doc")) for field in fields] == [("a_b_2", "a b"), ("a_b", None), ("_1_", "1°")]
    assert [field["type"][1]["logicalType"] for field in fields[:2]] == ["timestamp-micros", "date"]


@pytest.mark.parametrize("extension", ["csv", "avro", "parquet"])
def test_a_field_that_first_appears_late_is_kept_with_a_type_that_holds_all(tagloom, tmp_path, extension):
    records = [{"whole": n, "real": n, "huge": 2**53 + 1, "mixed": 1} for n in range(70_000)]
    records.append({"late": True, "real": 0.5, "huge": 0.5, "mixed": "one"})
    tagloom("run", write_task(tmp_path, records, None), "--output", f"out.{extension}", status=0)
    rows = read_rows((tmp_path / f"out.{extension}").read_bytes(), extension)
    expected = [[7, 7.0, "9007199254740993", "1", None], [None, 0.5, "0.5", "one", True]]
    if extension == "csv":
        expected = [["7", "7", "9007199254740993", "1", ""], ["", "0.5", "0.5", "one", "true"]]
    assert (len(rows), list(rows[0])) == (len(records), ["whole", "real", "huge", "mixed", "late"])
    assert repr([list(rows[7].values()), list(rows[-1].values())]) == repr(expected)


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(tagloom, tmp_path):
    formulas, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"], ["-5", "+1.5e3", "a=b", "'x"]
    records = [{"=name": text, "n": -1} for text in formulas + harmless]
    types = {"=name": "string", "n": "int64"}
    rows = read_rows(tagloom("run", write_task(tmp_path, records, types), status=0, text=False).stdout, "csv")
    assert rows == [{"'=name": text, "n": "-1"} for text in ["'" + formula for formula in formulas] + harmless]
    raw = tagloom("run", write_task(tmp_path, records, types, spreadsheet_safe=False), status=0, text=False).stdout
    assert [row["=name"] for row in read_rows(raw, "csv")] == formulas + harmless


def test_csv_settings(tagloom, tmp_path):
    records = [{"n": 1, "unit": "a;b"}, {"n": None, "unit": "a,b"}]
    task = write_task(tmp_path, records, delimiter=";", newline="CRLF", header=False)
    assert tagloom("run", task, status=0, text=False).stdout == b'1;"a;b"\r\n;a,b\r\n'
    assert tagloom("run", write_task(tmp_path, records, {"n": "int64"}), status=0).stdout == 'n\n1\n""\n'


@pytest.mark.parametrize("extension", FORMATS)
def test_standard_output_has_the_same_bytes_as_a_file(tagloom, tmp_path, extension):
    task = write_task(tmp_path, numbered(range(5000), 7))
    tagloom("run", task, "--output", f"out.{extension}", status=0)
    for path in ("-", "/dev/stdout"):
        printed = tagloom("run", task, "--output", path, "--format", extension, status=0, text=False).stdout
        assert printed == (tmp_path / f"out.{extension}").read_bytes()
