"""Topics and PostgreSQL as the source of a bounded run, and publish."""

import io
import json
import struct
import time
import uuid
from collections import Counter
from itertools import pairwise

import fastavro
import pytest
from confluent_kafka import Producer

from support.inputs import START_MS
from support.registry import Registry
from support.sources import MIDNIGHT, Sources


def reading(tag, value=1):
    return {"tag": tag, "time": START_MS, "value": value}


def schema(*symbols, **more):
    fields = {"tag": "string", "time": {"type": "long", "logicalType": "timestamp-millis"}, "value": "double"} | more
    fields["quality"] = {"type": "enum", "name": "Quality", "symbols": list(symbols)}
    return {
        "type": "record",
        "name": "Reading",
        "namespace": "plant",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }


def bare(writer, record):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, writer, record)
    return out.getvalue()


def single_object(writer, record):
    fingerprint = fastavro.schema.fingerprint(fastavro.schema.to_parsing_canonical_form(writer), "CRC-64-AVRO")
    return b"\xc3\x01" + bytes.fromhex(fingerprint) + bare(writer, record)


OLD, NEW = schema("good", "bad"), schema("bad", "uncertain", "good", value="int", note="string")
EVOLVED = [(OLD, reading("A", 1.5) | {"quality": "good"}), (NEW, reading("B", 2) | {"quality": "bad", "note": "x"})]
EVOLVED_READINGS = [("A", MIDNIGHT, 1.5, "good"), ("B", MIDNIGHT, 2, "bad")]


@pytest.fixture
def sources(tagloom):
    return Sources(tagloom)


def test_bad_and_empty_messages_leave_the_next_alone(sources, kafka):
    topic = kafka.create(partitions=3)
    framed = b"\0\0\0\0\x07" + json.dumps(reading("B")).encode()
    kafka.produce(
        topic, [reading("A", 2), "not json", b'"\xff"', None, b"", framed, [reading("C"), reading("D")]], partition=2
    )
    kafka.produce(topic, [reading("A", 1)], partition=0)
    outcome = sources.read({"topic": topic, "read": "raw"}, status=3)
    assert [(tag, value) for tag, _, value, _ in outcome.readings] == [("A", 2), ("B", 1), ("C", 1), ("D", 1)]
    assert outcome.reasons == [(f"{topic}/2@1", "bad_json"), (f"{topic}/2@2", "bad_json")]
    assert "2 empty" in outcome.messages


def test_a_read_ends_at_a_transaction_marker(sources, kafka):
    topic = kafka.create()
    producer = Producer(kafka.settings | {"transactional.id": topic})
    producer.init_transactions(60)
    for number, finish in enumerate([producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        producer.produce(topic, json.dumps({"n": number}))
        producer.flush(60)
        finish(60)
    kafka.read(topic)
    assert sources.read({"topic": topic}, status=0).rows == [{"n": 0}]


def test_the_key_and_the_time_of_a_record(sources, kafka):
    topic = kafka.create(config={"retention.ms": "-1"})
    late = int(time.time() * 1000)
    kafka.produce(
        topic,
        [{"timestamp_ms": at, "value": 12.5} for at in (START_MS, late)],
        key="umh.v1.p1.flow",
        timestamp=START_MS,
    )
    outcome = sources.read({"topic": topic, "read": "raw", "preset": "umh"})
    assert (outcome.readings, outcome.reasons) == (
        [("umh.v1.p1.flow", MIDNIGHT, 12.5, "good")],
        [(f"{topic}/0@1", "bad_time")],
    )
    assert (
        sources.read({"topic": topic, "read": "raw", "fields": {"tag": "[$key]", "time": "[$time]"}}, status=0).readings
        == outcome.readings
    )
    assert sources.read({"topic": topic, "from": "2026-01-02"}).rows == []
    sources.tagloom("init", topic, "--force", status=0)
    assert json.loads((sources.folder / "task.json").read_text())["source"] == {"topic": topic, "preset": "umh"}


def test_csv_messages(sources, kafka):
    topic = kafka.create()
    kafka.produce(topic, [f"A;{START_MS};1,5\nB;{START_MS};2"])
    source = {"topic": topic, "read": "raw", "format": "csv", "columns": ["tag", "time", "value"]}
    assert [value for _, _, value, _ in sources.read(source, status=0).readings] == [1.5, 2]


def test_avro_through_a_registry_whose_outage_is_no_bad_data(sources, kafka):
    topic = kafka.create()
    with Registry() as registry:
        messages = [registry.encode(registry.register(f"{topic}-value", writer), record) for writer, record in EVOLVED]
        kafka.produce(topic, [b"\0\0\0\0\x63\x02", messages[0][:-3], *messages])
        config = ["--config", sources.file("config.json", json.dumps({"endpoints": {"schemas": registry.endpoint}}))]
        source = {"topic": topic, "read": "raw", "format": "avro", "registry": "schemas"}
        outcome = sources.read(source, *config)
        assert (outcome.readings, outcome.reasons) == (
            EVOLVED_READINGS,
            [(f"{topic}/0@{n}", "bad_avro") for n in (0, 1)],
        )
        registry.down = True
        outcome = sources.read(source, *config, status=1)
        assert (outcome.rows, outcome.rejects) == ([], [])


def test_avro_with_given_schemas(sources, kafka):
    named, plain = kafka.create(), kafka.create()
    kafka.produce(named, [single_object(writer, record) for writer, record in EVOLVED])
    assert sources.read({"topic": named, "read": "raw", "schema": [NEW, OLD]}, status=0).readings == EVOLVED_READINGS
    assert sources.read({"topic": named, "read": "raw", "schema": OLD}).reasons == [(f"{named}/0@1", "bad_avro")]
    kafka.produce(plain, [bare(*EVOLVED[0]), bare(*EVOLVED[0]) + b"\0"])
    outcome = sources.read({"topic": plain, "schema": OLD})
    assert (outcome.rows, outcome.reasons) == ([EVOLVED[0][1] | {"time": MIDNIGHT}], [(f"{plain}/0@1", "bad_avro")])


def test_a_bare_avro_record_may_start_like_a_fingerprint(sources, kafka):
    topic = kafka.create()
    writer = {"type": "record", "name": "r", "fields": [{"name": name, "type": "double"} for name in "ab"]}
    record = {"a": struct.unpack("<d", b"\xc3\x01\0\0\0\0\x29\x40")[0], "b": 1.5}
    kafka.produce(topic, [bare(writer, record)])
    assert sources.read({"topic": topic, "schema": writer}, status=0).rows == [record]


class GuidRegistry(Registry):
    """A schema's GUID is its id, as a 128-bit number."""

    def answer(self, request):
        if request.path.startswith("/schemas/guids/"):
            guid = request.path.rpartition("/")[2]
            assert guid == str(uuid.UUID(guid))
            request = request._replace(path=f"/schemas/ids/{uuid.UUID(guid).int}")
        return super().answer(request)


def produce_with_headers(kafka, topic, registry):
    """Named by a GUID, an id, an unknown GUID and nonsense; and then one with a prefix."""
    old, new = (registry.register(f"{topic}-value", writer) for writer, _ in EVOLVED)
    names = [b"\1" + old.to_bytes(16, "big"), b"\0" + new.to_bytes(4, "big"), b"\1" + b"\xab" * 16, b"\1\2"]
    producer = Producer(kafka.settings)
    for name, written in zip(names, EVOLVED * 2, strict=True):
        producer.produce(topic, bare(*written), headers={"__key_schema_id": names[2], "__value_schema_id": name})
    producer.produce(topic, registry.encode(old, reading("C") | {"quality": "good"}), headers={"trace": "1"})
    assert producer.flush(60) == 0


def test_avro_whose_schema_is_named_in_a_header(sources, kafka):
    topic = kafka.create()
    with GuidRegistry() as registry:
        produce_with_headers(kafka, topic, registry)
        config = ["--config", sources.file("config.json", json.dumps({"endpoints": {"schemas": registry.endpoint}}))]
        outcome = sources.read({"topic": topic, "read": "raw", "format": "avro", "registry": "schemas"}, *config)
    assert outcome.readings == [*EVOLVED_READINGS, ("C", MIDNIGHT, 1, "good")]
    assert outcome.reasons == [(f"{topic}/0@{n}", "bad_avro") for n in (2, 3)]


@pytest.mark.parametrize("has_pattern", [False, True])
def test_workers_read_the_schema_from_a_header(sources, kafka, cluster, has_pattern):
    topic, target = kafka.create(), kafka.name("rows")
    task = {
        "name": "headers",
        "source": {"topic": topic, "format": "avro", "registry": "schemas"},
        "mapping": {"name": target, "document": {"v": "[value]"}},
        "output": {"endpoint": "kafka"},
    }
    if has_pattern:
        task |= {"pattern": {"value": {"tag": "A"}}, "lateness": "100ms", "idle_after": "500ms"}
        task["mapping"]["document"]["time"] = "[scope.gmttime]"
    with GuidRegistry() as registry:
        produce_with_headers(kafka, topic, registry)
        sources.file("config.json", json.dumps({"endpoints": {"schemas": registry.endpoint}}))
        cluster.env |= {"TAGLOOM_CONFIG": str(sources.folder / "config.json")}
        cluster.start(workers=1)
        cluster.run("apply", sources.folder / sources.file("task.json", json.dumps(task)))
        cluster.wait("headers")
    assert [row["v"] for row in kafka.rows(target)] == ([1.5] if has_pattern else [1.5, 2, 1])


def test_publish(sources, kafka):
    topic = kafka.name()
    sources.file("a.csv", f"tag;time;value;quality\nA;{START_MS};1,5;uncertain\nB;{START_MS}001;on;\nC;never;1;\n")
    sources.tagloom("publish", "a.csv", "missing.csv", "--topic", topic, status=2)
    assert topic not in kafka.topics()
    assert "a.csv:4" in sources.tagloom("publish", "a.csv", "--topic", topic, status=3).stderr
    sources.file("b.csv", f"time,D\n{START_MS},007\n")
    task = {"source": {"topic": topic, "fields": {"wide": True}}, "pattern": {"d": {"tag": "D", "datatype": "string"}}}
    sources.file("wide.json", json.dumps(task | {"mapping": {"document": {"d": "[d]"}}}))
    sources.tagloom("publish", "b.csv", "--topic", topic, "--task", "wide.json", status=0)
    assert kafka.last_per_key(topic) == {
        b"A": reading("A", 1.5) | {"quality": "uncertain"},
        b"B": {"tag": "B", "time": "2026-01-01T00:00:00.000001Z", "value": "on", "quality": "good"},
        b"D": reading("D", "007") | {"quality": "good"},
    }


def test_a_missing_topic_is_named(sources, kafka):
    assert "there is no topic" in sources.read({"topic": kafka.name()}, status=1).messages


def test_a_table_keeps_its_types_and_its_key_order(sources, postgres):
    postgres.query(
        'create table "Odd name" (id int primary key, ok bool, n numeric, at timestamptz, day date, doc json, s text)'
    )
    postgres.query("""insert into "Odd name" values (2, null, 'NaN', null, null, null, ''),
        (1, true, 1.5, '2026-01-01 02:00+02', '2026-01-02', e'{"a":\\n[1]}', 'é')""")
    assert sources.read({"table": "Odd name"}, status=0).rows == [
        {"id": 1, "ok": True, "n": 1.5, "at": MIDNIGHT, "day": "2026-01-02", "doc": {"a": [1]}, "s": "é"},
        {"id": 2, "ok": None, "n": None, "at": None, "day": None, "doc": None, "s": ""},
    ]
    assert "does not exist" in sources.read({"table": 'x"; drop table "Odd name'}, status=1).messages


def test_a_query_binds_its_arguments_and_only_reads(sources, postgres):
    query = "select n, $2::text as word, $3::text as nothing from generate_series(1, $1::int) n;"
    rows = sources.read({"query": query, "arguments": [30_000, "'; --", None]}, status=0).rows
    assert rows == [{"n": n, "word": "'; --", "nothing": None} for n in range(1, 30_001)]
    postgres.query("create sequence counter")
    assert "read-only" in sources.read({"query": "select nextval('counter')"}, status=1).messages
    assert "multiple commands" in sources.read({"query": "select 1; commit; drop sequence counter"}, status=1).messages


def test_a_query_loses_no_digit_and_no_column(sources, postgres):
    source = {"query": "select $1::float8 as n, $2::numeric::text as n", "arguments": [0.1 + 0.2, 0.1]}
    assert sources.read(source, status=0).rows == [{"n": 0.1 + 0.2, "n_2": "0.1"}]


def test_fetches_follow_batch_size_and_batch_delay(sources, postgres):
    # Each row's value is the time at which its fetch began.
    query = f"""select 'T' || n as tag, {START_MS} as time, extract(epoch from statement_timestamp()) as value
        from generate_series(1, 10) n"""
    rows = sources.read({"query": query, "read": "current", "batch_size": 4, "batch_delay": "100ms"}, status=0).rows
    fetches = sorted(Counter(row["Value"] for row in rows).items())
    assert [size for _, size in fetches] == [4, 4, 2]
    assert all(later - earlier > 0.09 for (earlier, _), (later, _) in pairwise(fetches))


def test_a_fetch_that_outlasts_timeout_fails_the_run(sources, postgres):
    outcome = sources.read({"query": "select pg_sleep(60)", "timeout": "300ms"}, status=1)
    assert (outcome.rows, 'raise the source\'s "timeout"' in outcome.messages) == ([], True)
    assert sources.read({"query": "select 1 as n", "timeout": "1000d"}, status=0).rows == [{"n": 1}]


def test_the_archive_reads_back_as_readings(sources, postgres):
    values = {"N": ("double", 1.5), "S": ("string", "007"), "B": ("int64", 2**53 + 1), "X": ("double", None)}
    sources.file("r.json", json.dumps([reading(tag, value) for tag, (_, value) in values.items()]))
    task = {
        "pattern": {tag: {"tag": tag, "datatype": kind} for tag, (kind, _) in values.items()},
        "mapping": {"write_back": [{"value": f"[{tag}]", "to": f"Copy.{tag}"} for tag in values]},
        "output": {"endpoint": "postgres"},
    }
    sources.read({"file": "r.json"}, task=task, status=0)
    assert sources.read({"table": "archive", "read": "raw"}, status=0).readings == sorted(
        (f"Copy.{tag}", MIDNIGHT, value, "bad" if value is None else "good") for tag, (_, value) in values.items()
    )
