"""Avro container files, written by fastavro."""

import io
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pytest

from support.inputs import START_MS
from support.sources import MIDNIGHT, Sources

SYNC = b"0123456789abcdef"


def record(name="r", **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def logical(base, meaning, **more):
    return {"type": base, "logicalType": meaning, **more}


def container(schema, records, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, sync_marker=SYNC, **options)
    return out.getvalue()


READING = record(tag="string", time=logical("long", "timestamp-millis"), value=["null", "double", "string"])


@pytest.fixture
def sources(tagloom):
    return Sources(tagloom)


def test_every_type(sources):
    cases = {
        "flag": ("boolean", True, True),
        "big": ("long", -(2**63), -(2**63)),
        "single": ("float", 0.1, 0.1),
        "huge": ("double", 1e300, 1e300),
        "nan": ("double", float("nan"), None),
        "text": ("string", 'é"\n', 'é"\n'),
        "blob": ("bytes", b"\xff\x00", "/wA="),
        "state": ({"type": "enum", "name": "x.State", "symbols": ["B", "A"]}, "A", "A"),
        "again": ({"type": "array", "items": "x.State"}, ["B", "A"], ["B", "A"]),
        "pairs": ({"type": "map", "values": ["null", "int"]}, {"a": 1, "b": None}, {"a": 1, "b": None}),
        "chain": (record("Link", next=["null", "Link"]), {"next": {"next": None}}, {"next": {"next": None}}),
        "at": (["null", logical("long", "timestamp-micros")], START_MS * 1000 + 1, "2026-01-01T00:00:00.000001Z"),
        "local": (logical("long", "local-timestamp-millis"), START_MS, "2025-12-31T23:00:00Z"),
        "day": (logical("int", "date"), date(1969, 12, 31), "1969-12-31"),
        "clock": (logical("int", "time-millis"), time(1, 2, 3, 4000), "01:02:03.004"),
        "price": (logical("bytes", "decimal", precision=9, scale=2), Decimal("-1234.56"), -1234.56),
        "vast": (logical("fixed", "decimal", name="d", size=16, precision=30), Decimal(10**25), 1e25),
    }
    schema = record(**{name: case[0] for name, case in cases.items()})
    content = container(schema, [{name: case[1] for name, case in cases.items()}] * 2)
    outcome = sources.records("r.avro", content, task={"timezone": "Europe/Berlin"})
    assert outcome.rows == [{name: case[2] for name, case in cases.items()}] * 2


def test_readings_in_many_blocks(sources):
    readings = [{"tag": f"T{n:05}", "time": datetime(2026, 1, 1, tzinfo=UTC), "value": n / 8} for n in range(60_000)]
    outcome = sources.raw("r.bin", container(READING, readings))
    assert outcome.readings == [(reading["tag"], MIDNIGHT, reading["value"], "good") for reading in readings]


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_a_damaged_block_leaves_the_others(sources, codec):
    readings = [{"tag": tag * 20, "time": START_MS, "value": 1.0} for tag in "ABCD"]
    header, *blocks = container(READING, readings, codec=codec, sync_interval=1).split(SYNC)
    blocks[1] = blocks[1][:2] + b"\xff" * (len(blocks[1]) - 2)
    outcome = sources.raw("r.avro", SYNC.join([header, *blocks])[:-20])
    assert [reading[0][0] for reading in outcome.readings] == ["A", "C"]
    assert outcome.reasons == [("r.avro:2", "bad_avro"), ("r.avro:4", "bad_avro")]


def test_a_claimed_length_is_not_believed(sources):
    header = container(record(items={"type": "array", "items": "null"}), [])
    outcome = sources.records("r.avro", header + b"\x02\x0a" + b"\xfe\xff\xff\x03\x00" + SYNC)
    assert outcome.reasons == [("r.avro:1", "bad_avro")]


def test_what_cannot_be_read_is_named(sources):
    assert '"bzip2"' in sources.records("r.avro", container(READING, [], codec="bzip2")).messages
    assert "not an Avro container" in sources.records("r.avro", "a,b\n").messages


def test_a_damaged_size_leaves_the_later_blocks(sources):
    readings = [{"tag": tag, "time": START_MS, "value": 1.0} for tag in "ABC"]
    header, *blocks = container(READING, readings, sync_interval=1).split(SYNC)
    blocks[0] = blocks[0][:1] + b"\xfe\x7f" + blocks[0][2:]
    outcome = sources.raw("r.avro", SYNC.join([header, *blocks]))
    assert ([reading[0] for reading in outcome.readings], outcome.reasons) == (["B", "C"], [("r.avro:1", "bad_avro")])


def test_time_format_leaves_typed_times_alone(sources):
    schema = record(at=logical("long", "timestamp-millis"), day=logical("int", "date"), typed="string")
    content = container(schema, [{"at": START_MS, "day": date(2026, 1, 2), "typed": "03|01|2026"}])
    outcome = sources.records("r.avro", content, definition={"typed": "date"}, time_format="dd|MM|yyyy")
    assert outcome.rows == [{"at": MIDNIGHT, "day": "2026-01-02", "typed": "2026-01-03"}]
