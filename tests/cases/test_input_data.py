"""Public data as it stands, against Python's own readers and fastavro."""

import csv
import json
from datetime import UTC, datetime

import fastavro
import pytest

from support.sources import Sources


def table(path, **dialect):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [row for row in csv.reader(file, **dialect) if row]


def instant(text):
    time = datetime.strptime(text, "%m/%d/%Y %H:%M") if "/" in text else datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def value(text, missing):
    if text in missing or not text:
        return None
    try:
        return float(text)
    except ValueError:
        return text


def rooms(path):
    return [(f"{r[0]}.{r[1]}.{r[3]}", r[2], r[4]) for r in table(path)[1:]]


def wide(time, header=0, body=1):
    def read(path):
        rows = table(path)
        cells = ((rows[header][i], row[time], cell) for row in rows[body:] for i, cell in enumerate(row) if i != time)
        return [reading for reading in cells if reading[2]]

    return read


def single(path):
    return [(path.stem, *row) for row in table(path)[1:]]


def machine(path):
    return [(row[1], row[0], row[2].strip()) for row in table(path, delimiter="|", quoting=csv.QUOTE_NONE)]


READINGS = {
    "windesheim-rooms/*_raw_measurements.csv": (rooms, {"fields": {"tag": "[id].[source].[property]"}}),
    "cbe-hot-water/*_system_data.csv": (
        wide(6),
        {"fields": {"wide": True, "time": "[datetime_UTC]"}, "missing": ["NA"]},
    ),
    "sandia-pv/*.dat": (wide(0, header=1, body=4), {"fields": {"wide": True}}),
    "cognite/*.csv": (wide(0), {"fields": {"wide": True}}),
    "nab/*.csv": (single, {"fields": {"tag": "[$file]"}}),
    "nist-machine-tools/Mazak*.txt": (machine, {"columns": ["time", "tag", "value"], "missing": ["UNAVAILABLE"]}),
}
TABLES = [
    "cbe-hot-water/metadata.csv",
    "cbe-hot-water/vars_available_by_building.csv",
    "windesheim-rooms/b4b-room-metadata.csv",
    "building-genome/meta_open.csv",
]


@pytest.mark.parametrize("pattern", READINGS)
def test_plant_readings(tagloom, shared, pattern):
    reader, settings = READINGS[pattern]
    paths = sorted((shared / "data/plant-data").glob(pattern))
    assert paths
    for path in paths:
        expected = {(tag, instant(time)): value(cell, settings.get("missing", [])) for tag, time, cell in reader(path)}
        got = Sources(tagloom).read({"file": str(path), "read": "raw"} | settings, status=0).rows
        assert len(got) == len(expected)
        assert {(row["PointName"], instant(row["Timestamp"])): row["Value"] for row in got} == expected
        assert all((row["Value"] is None) == (row["Quality"] == "bad") for row in got)


@pytest.mark.parametrize("name", TABLES)
def test_plant_tables(tagloom, shared, name):
    header, *rows = table(shared / "data/plant-data" / name)
    got = Sources(tagloom).read({"file": str(shared / "data/plant-data" / name)}, status=0).rows
    assert got == [dict(zip(header, map(str.strip, row), strict=True)) for row in rows]


def test_every_plant_file_is_covered(shared):
    folder = shared / "data/plant-data"
    covered = {path for pattern in [*READINGS, *TABLES] for path in folder.glob(pattern)}
    assert {path for path in folder.rglob("*") if path.suffix in (".csv", ".dat")} <= covered


def test_csv_spectrum(tagloom, shared):
    paths = sorted((shared / "data/csv/csvs").glob("*.csv"))
    assert len(paths) == 12
    for path in paths:
        header, *rows = table(path)
        got = Sources(tagloom).read({"file": str(path)}, status=0).rows
        assert got == [dict(zip(header, row, strict=True)) for row in rows], path.name
        # What is published for this one does not match its own file.
        if path.stem != "location_coordinates":
            assert got == json.loads((shared / f"data/csv/json/{path.stem}.json").read_text()), path.name


def test_avro_containers(tagloom, shared):
    folder = shared / "data/avro"
    published = [json.loads(line) for line in (folder / "weather.json").read_text().splitlines()]
    for name in ("weather", "weather-deflate", "weather-snappy", "weather-zstd"):
        assert Sources(tagloom).read({"file": str(folder / f"{name}.avro")}, status=0).rows == published
    assert Sources(tagloom).read({"file": str(folder / "weather.json")}, status=0).rows == published
    with (folder / "weather-sorted.avro").open("rb") as file:
        assert Sources(tagloom).read({"file": file.name}, status=0).rows == list(fastavro.reader(file))
