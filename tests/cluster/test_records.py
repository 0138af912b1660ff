"""Tasks on the records of a topic, through the cluster."""

import json
import random
import threading
import time

from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from support.basics import wait_for
from support.inputs import START_MS, columns
from support.rows import assert_rows_equal, parse_jsonl
from support.tasks import Tasks

NUMBERS = columns(n={"value": "[n]", "type": "int64"})


def apply(cluster, name, topic, **task):
    task = {
        "name": name,
        "source": {"topic": topic} | task.pop("source", {}),
        "output": {"endpoint": "postgres"},
    } | task
    cluster.run("apply", Tasks(cluster.program).file(f"{name}.json", task))


def test_the_lookup_cases(cluster, kafka, shared):
    cluster.start(workers=1)
    targets = {}
    for folder in sorted(shared.glob("cases/lookup-*")):
        topic, targets[folder] = kafka.create(), kafka.name("out")
        kafka.produce(topic, [(folder / "message.json").read_bytes()])
        steps = [
            step | {"lookup": str(folder / step["lookup"])}
            for step in json.loads((folder / "task.json").read_text())["steps"]
        ]
        apply(cluster, folder.name, topic, steps=steps, mapping={"name": targets[folder]}, output={"endpoint": "kafka"})
    assert len(targets) == 5
    for folder, target in targets.items():
        cluster.wait(folder.name)
        assert_rows_equal(kafka.rows(target), parse_jsonl((folder / "expected.jsonl").read_text()))


def test_a_kill_loses_and_repeats_nothing_in_a_table_a_topic_or_files(cluster, kafka, postgres, tmp_path):
    config = {"endpoints": {"out": {"type": "files", "root": str(tmp_path / "out")}}}
    cluster.env["TAGLOOM_CONFIG"] = str(tmp_path / Tasks(cluster.program).file("config.json", config))
    cluster.start(workers=2)
    topic, target = kafka.create(partitions=4), kafka.name("out")
    apply(cluster, "table", topic, mapping=NUMBERS | {"name": "numbers"})
    apply(cluster, "topic", topic, mapping=NUMBERS | {"name": target}, output={"endpoint": "kafka"})
    apply(
        cluster,
        "files",
        topic,
        mapping=NUMBERS,
        output={"endpoint": "out", "format": "jsonl", "part_interval": "500ms"},
    )
    sent, done = [], threading.Event()

    def feed():
        producer = Producer(kafka.settings | {"enable.idempotence": True})
        while not done.is_set():
            for _ in range(20):
                producer.produce(topic, json.dumps({"n": len(sent)}), partition=len(sent) % 4)
                sent.append(len(sent))
            time.sleep(0.02)
        producer.flush(60)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        wait_for(
            lambda: all(worker.log().count("took source partitions") >= 3 for worker in cluster.workers), "both workers"
        )
        before = len(sent)
        wait_for(lambda: len(sent) > before + 1000, "more records")
        cluster.kill_worker(0)
    finally:
        done.set()
        feeder.join()
    kafka.produce(topic, ["not json", {"n": 0.5}])
    for name in ("table", "topic", "files"):
        cluster.wait(name)
    assert [row["n"] for row in postgres.query("select n from numbers order by n")] == sent
    assert sorted(row["n"] for row in kafka.rows(target)) == sent
    parts = "".join(path.read_text() for path in (tmp_path / "out/files").glob("*.jsonl"))
    assert sorted(row["n"] for row in parse_jsonl(parts)) == sent
    rejects = cluster.run("rejects", "table").stdout
    assert rejects.count("bad_conversion") >= 1 and "not json" in rejects


def test_a_new_version_takes_over_and_a_gap_stops_the_task_until_it_is_accepted(cluster, kafka, postgres):
    cluster.start(workers=1)
    topic = kafka.create()
    for version, n in (("old", 1), ("new", 2)):
        apply(cluster, "t", topic, mapping=columns(n={"value": "[n]", "type": "int64"}, version=version))
        cluster.wait("t")
        kafka.produce(topic, [{"n": n}])
        cluster.wait("t")
    assert "no window to replay" in cluster.run("replay", "t", "--from", "-1h", "--to", "now", status=None).stderr

    cluster.run("pause", "t")
    kafka.produce(topic, [{"n": 3}, {"n": 4}])
    [deletion] = kafka.admin.delete_records([TopicPartition(topic, 0, 3)]).values()
    deletion.result(60)
    cluster.run("resume", "t")
    assert "--accept-gap" in cluster.run("status", "t", "--wait", status=1).stderr
    cluster.run("resume", "t", "--accept-gap")
    cluster.wait("t")
    assert [tuple(row.values()) for row in postgres.query("select * from t order by n")] == [
        (1, "old"),
        (2, "new"),
        (4, "new"),
    ]


def test_alarms(cluster, kafka, postgres):
    cluster.start(workers=1)
    topic = kafka.create()
    events = [
        {"EventType": "LimitAlarm", "SourceName": name, "Time": START_MS, "Severity": 700} for name in ("N/P1", "S/P2")
    ]
    kafka.produce(topic, events)
    source = {"read": "alarms", "points": "N", "qualify_columns": False}
    apply(cluster, "t", topic, source=source, mapping=columns(source={"value": "[SourceName]", "type": "string"}))
    cluster.wait("t")
    assert postgres.query("select * from t") == [{"source": "N/P1"}]


def test_keyed_rows_are_written_only_where_their_order_is_settled(cluster, kafka, postgres):
    cluster.start(workers=1)
    topic = kafka.create(partitions=3)
    readings = [{"tag": tag, "time": START_MS, "value": value} for value in (1, 2) for tag in "abcd"]
    kafka.produce(topic, readings, key=lambda reading: reading["tag"])
    apply(cluster, "raw", topic, source={"read": "raw", "value_type": "double"})
    cluster.wait("raw")
    assert [tuple(row.values())[::2] for row in postgres.query("select * from raw order by 1")] == [
        (tag, 2) for tag in "abcd"
    ]

    mapping = columns(
        tag={"value": "[tag]", "key": True, "type": "string"}, value={"value": "[value]", "type": "int64"}
    )
    output = {"endpoint": "postgres", "mode": "insert"}
    task = {"name": "last", "source": {"topic": topic}, "mapping": mapping, "output": output}
    assert "partitioned_by_key" in cluster.run("apply", Tasks(cluster.program).file("last.json", task), status=2).stderr
    apply(cluster, "last", topic, mapping=mapping, partitioned_by_key=True)
    cluster.wait("last")
    assert postgres.query("select * from last order by 1") == [{"tag": tag, "value": 2} for tag in "abcd"]

    kafka.produce(topic, readings[:1])
    assert "no Kafka key" in cluster.run("status", "raw", "--wait", status=1).stderr


def test_a_row_named_for_the_source_topic_is_a_reject_and_no_endless_loop(cluster, kafka):
    cluster.start(workers=1)
    topic, target = kafka.create(), kafka.name("out")
    kafka.produce(topic, [{"to": topic}, {"to": target}])
    apply(cluster, "t", topic, mapping={"name": "[to]"}, output={"endpoint": "kafka"})
    cluster.wait("t")
    assert kafka.rows(target) == [{"to": target}]
    assert len(kafka.rows(topic)) == 2
    assert "bad_target" in cluster.run("rejects", "t").stdout


class Scattered:
    """Sends records whose keys come on any partition, and knows the last of each in the order of a run."""

    MAPPING = columns(k={"value": "[k]", "key": True, "type": "int64"}, n={"value": "[n]", "type": "int64"})

    def __init__(self, kafka, partitions):
        self.topic = kafka.create(partitions=partitions)
        self.settings = kafka.settings | {"transactional.id": self.topic}
        self.random = random.Random(1)
        self.sent = []

    def send(self, partitions, count=60):
        producer = Producer(self.settings)
        producer.init_transactions(60)
        producer.begin_transaction()
        for _ in range(count):
            partition, record = self.random.choice(partitions), {"k": self.random.randrange(100), "n": len(self.sent)}
            producer.produce(self.topic, json.dumps(record), partition=partition)
            self.sent.append((partition, record["n"], record))
        producer.commit_transaction(60)

    def rows(self):
        return last_by_key(record for *_, record in sorted(self.sent))


def last_by_key(rows):
    return {row["k"]: row["n"] for row in rows}


def test_keys_that_come_on_any_partition_end_as_in_a_run(cluster, kafka, postgres):
    source, target = Scattered(kafka, 3), kafka.name("out")
    cluster.start(workers=1)
    apply(cluster, "rows", source.topic, mapping=source.MAPPING)
    apply(cluster, "topic", source.topic, mapping=source.MAPPING | {"name": target}, output={"endpoint": "kafka"})

    def check():
        cluster.wait("rows")
        cluster.wait("topic")
        assert last_by_key(postgres.query("select * from rows")) == source.rows()
        written = kafka.rows(target)
        assert last_by_key(written) == source.rows()
        assert len({row["n"] for row in written}) == len(written)

    source.send([2])
    check()
    source.send([0, 1])
    cluster.add_worker()
    source.send([0, 1, 2])
    check()
    cluster.kill_worker(0)
    source.send([0, 1])
    check()
    cluster.run("run", "rows.json", "--output", "run.jsonl")
    assert last_by_key(parse_jsonl((cluster.program.folder / "run.jsonl").read_text())) == source.rows()


def test_merged_keys_outlast_new_partitions_and_versions_and_nothing_is_rejected_twice(cluster, kafka, postgres):
    source = Scattered(kafka, 1)
    cluster.start(workers=2)
    apply(cluster, "rows", source.topic, mapping=source.MAPPING)
    for count in (2, 3):
        source.send([0])
        cluster.wait("rows")
        kafka.admin.create_partitions([NewPartitions(source.topic, count)])[source.topic].result(60)
        wait_for(lambda count=count: len(kafka.ends(source.topic)) == count, "the new partition")
        source.send([count - 1])
        cluster.wait("rows")
    producer = Producer(kafka.settings)
    producer.produce(source.topic, "not json", partition=2)
    producer.flush(60)
    cluster.wait("rows")
    apply(cluster, "rows", source.topic, mapping=source.MAPPING, steps=[{"filter": "[k] >= 0"}])
    source.send([0, 1])
    cluster.wait("rows")
    assert last_by_key(postgres.query("select * from rows")) == source.rows()
    assert cluster.run("rejects", "rows").stdout.count("not json") == 1


POINT = {"value": "[PointName]", "key": True}
WHEN = {"value": "[Timestamp]", "key": True}
GOOD = [{"filter": "[Quality] = 'good'"}]


def raw_task(cluster, topic, name="t", **changes):
    source = {"topic": topic, "read": "raw", "value_type": "double"}
    task = {"name": name, "source": source, "output": {"endpoint": "postgres"}} | changes
    return Tasks(cluster.program).file(f"{name}.json", task)


def test_a_raw_read_that_could_differ_from_a_run_is_refused(cluster, kafka, postgres, tmp_path):
    config = {"endpoints": {"out": {"type": "files", "root": str(tmp_path / "out")}}}
    cluster.env["TAGLOOM_CONFIG"] = str(tmp_path / Tasks(cluster.program).file("config.json", config))
    cluster.start(workers=0)
    topic = kafka.create()
    Tasks(cluster.program).file("states.csv", "Code,State\n1,on\n")
    day = {"value": "[Timestamp.Format=yyyy-MM-dd]", "key": True}
    for cause, changes in [
        ("take the place", {"output": {"endpoint": "out"}}),
        ("take the place", {"output": {"endpoint": "postgres", "mode": "insert"}}),
        ("take the place", {"output": {"endpoint": "postgres", "mode": "keep_existing"}}),
        ("take the place", {"mapping": columns(v="[Value]"), "output": {"endpoint": "kafka"}}),
        ("told apart", {"mapping": columns(point=POINT, v="[Value]")}),
        ("told apart", {"mapping": columns(point=POINT, day=day, v="[Value]")}),
        ("told apart", {"mapping": {"name": "[Quality]"}}),
        ("could drop", {"steps": GOOD}),
        ("could drop", {"steps": [{"lookup": "states.csv", "keys": {"Code": "[Value]"}, "on_miss": "drop"}]}),
    ]:
        refusal = cluster.run("apply", raw_task(cluster, topic, **changes), status=2).stderr
        assert cause in refusal and "every_reading" in refusal
    cluster.run("apply", raw_task(cluster, topic))
    assert "could drop" in cluster.run("apply", raw_task(cluster, topic, steps=GOOD), status=2).stderr


def test_a_raw_read_that_is_taken_ends_as_a_run_unless_it_asks_for_every_reading(cluster, kafka, postgres):
    cluster.start(workers=1)
    topic = kafka.create()
    readings = [("a", 2, 1), ("a", 1, 2), ("b", 1, 3), ("a", 2, 4), ("b", 1, "off"), ("A", 1, 5), ("c", 1, 6)]
    kafka.produce(topic, [{"tag": tag, "time": START_MS + time, "value": value} for tag, time, value in readings])
    doubled = [{"filter": "[PointName] != 'c'"}, {"add_column": "y", "expression": "[Value] * 2"}]
    alike = {
        "whole": {},
        "marked": {"steps": doubled, "mapping": columns(point=POINT, at=WHEN, y="[y]")},
    }
    for name, changes in alike.items():
        cluster.run("apply", raw_task(cluster, topic, name, **changes))
        cluster.run("run", raw_task(cluster, topic, f"{name}_run", **changes))
        cluster.wait(name)
        streamed, ran = (postgres.query(f"select * from {table} order by 1, 2") for table in (name, f"{name}_run"))
        assert streamed == ran and len(ran) >= 4
    back = {"write_back": [{"value": "[Value]", "to": "[PointName].copy", "time": "[Timestamp]"}]}
    cluster.run(
        "apply", raw_task(cluster, topic, "back", mapping=back, output={"endpoint": "postgres", "mode": "replace"})
    )

    output = {"endpoint": "postgres", "every_reading": True}
    cluster.run("apply", raw_task(cluster, topic, mapping=columns(v="[Value]"), output=output))
    cluster.wait("t")
    assert postgres.value("select count(*) from t") == len(readings)
