"""Tasks that write files, and independent readers of those files."""

import csv
import io
import json

import fastavro
import pyarrow.parquet

from support.inputs import lines, write

FORMATS = ["csv", "json", "jsonl", "avro", "parquet"]
NUMBERED = {"n": "int64", "unit": "string"}


def read_rows(data, extension):
    """A list of dicts. In CSV, every value is text."""
    if extension == "parquet":
        return pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()
    if extension == "avro":
        return list(fastavro.reader(io.BytesIO(data)))
    if extension == "csv":
        return list(csv.DictReader(io.StringIO(data.decode(), newline=""), strict=True))
    return json.loads(data) if extension == "json" else [json.loads(line) for line in data.splitlines()]


def numbers(data, extension):
    return [int(row["n"]) for row in read_rows(data, extension)]


def files_in(folder):
    """Each file's path beneath the folder, to its bytes."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(files):
    return {name: data for name, data in sorted(files.items()) if not name.startswith(".")}


def numbered(span, units=1):
    return [{"n": n, "unit": f"u{n % units}"} for n in span]


def write_config(folder, endpoints):
    """Returns the environment that names it."""
    return {"TAGLOOM_CONFIG": write(folder / "config.json", {"endpoints": endpoints})}


def write_task(folder, records, types=NUMBERED, name="rows", **output):
    """A task that copies records. With no types it has no columns, so that the records decide them."""
    write(folder / "records.jsonl", lines(*records))
    mapping = {"name": name}
    if types:
        mapping["columns"] = [{"name": key, "value": f"[{key}]", "type": kind} for key, kind in types.items()]
    task = {"name": "copy", "source": {"file": "records.jsonl"}, "mapping": mapping, "output": output}
    write(folder / "task.json", task)
    return "task.json"
