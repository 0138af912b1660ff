"""Rows on a topic: keys, partitions, formats and names."""

import json
from collections import defaultdict

import pytest
from confluent_kafka import Producer

from support.meters import Meters
from support.registry import Registry


@pytest.fixture
def meters(cluster, kafka, postgres, tmp_path):
    return Meters(cluster, kafka, postgres, tmp_path, count=11)


def change_task(path, **changes):
    task = json.loads(path.read_text())
    path.write_text(json.dumps(task | {key: task.get(key, {}) | value for key, value in changes.items()}))
    return path


def partitions_by(messages, name_of):
    found = defaultdict(set)
    for message in messages:
        found[name_of(message)].add(message.partition())
    return found


def test_a_run_and_the_cluster_key_rows_alike_and_keep_a_match_on_one_partition(cluster, kafka, meters):
    meters.send(rounds=5)
    cluster.run("run", meters.write_task("bounded", "kafka", shards=4))
    cluster.start(workers=1)
    meters.apply("streamed", "kafka", shards=4)
    meters.assert_exactly_once("streamed")
    assert sorted(meters.rows("bounded")) == sorted(meters.expected)

    placements = []
    for _, topic in meters.targets.values():
        assert len(kafka.ends(topic)) == 4
        messages = kafka.read(topic)
        for message in messages:
            row = json.loads(message.value())
            assert json.loads(message.key()) == {"at": row["at"], "meter": row["meter"]}
        placements.append(partitions_by(messages, lambda message: json.loads(message.key())["meter"]))
    assert placements[0] == placements[1]
    assert all(len(partitions) == 1 for partitions in placements[0].values())
    assert set.union(*placements[0].values()) == {0, 1, 2, 3}


def test_a_row_that_a_correction_removes_gets_a_tombstone(cluster, kafka, meters):
    cluster.start(workers=1)
    meters.apply("filtered", "kafka", steps=[{"filter": "[a1] > 0"}])
    meters.send(partition=0)
    cluster.wait("filtered")
    kafka.produce(meters.topic, [{"tag": "M3.Flow", "time": meters.clock, "value": -1}], partition=0)
    cluster.wait("filtered")
    topic = meters.targets["filtered"][1]
    [tombstone] = [message for message in kafka.read(topic) if message.value() is None]
    assert json.loads(tombstone.key()) == {"at": meters.clock, "meter": "M3"}
    assert len(kafka.last_per_key(topic)) == meters.count - 1


def test_avro_is_framed_for_a_registry_and_else_as_a_single_object(cluster, kafka, meters, tmp_path):
    meters.send(rounds=2)
    with Registry() as registry:
        (tmp_path / "config.json").write_text(json.dumps({"endpoints": {"schemas": registry.endpoint}}))
        task = change_task(meters.write_task("framed", "kafka"), output={"format": "avro", "registry": "schemas"})
        cluster.run("run", task, "--config", "config.json")
        topic = meters.targets["framed"][1]
        messages = kafka.read(topic)
        assert sorted(tuple(registry.decode(message.value()).values()) for message in messages) == sorted(
            meters.expected
        )
        assert registry.decode(messages[0].key()).keys() == {"at", "meter"}
        assert set(registry.subjects) == {f"{topic}-key", f"{topic}-value"}

    cluster.run("run", change_task(meters.write_task("single", "kafka"), output={"format": "avro"}))
    values = [message.value() for message in kafka.read(meters.targets["single"][1])]
    assert {value[:2] for value in values} == {b"\xc3\x01"}
    assert sorted(value[10:] for value in values) == sorted(message.value()[5:] for message in messages)


def test_topics_are_named_per_row_but_never_as_one_of_the_clusters_own(cluster, kafka, meters):
    meters.send()
    stem = kafka.name("meter")
    cluster.run(
        "run", change_task(meters.write_task("named", "kafka", shards=1), mapping={"name": f"{stem}.[e1.name]"})
    )
    for number in (0, 10):
        assert [row["meter"] for row in kafka.rows(f"{stem}.M{number}")] == [f"M{number}"]

    task = change_task(meters.write_task("intruder", "kafka"), mapping={"name": f"{cluster.name}.[e1.name].work"})
    assert "bad_target" in cluster.run("run", task, status=3).stderr
    assert f"{cluster.name}.M0.work" not in kafka.topics()


def test_a_write_back_goes_to_the_source_as_readings_partitioned_as_java_does(cluster, kafka, meters):
    meters.send(rounds=2)
    task = json.loads(meters.write_task("doubled", "kafka").read_text())
    del task["output"]
    task["steps"] = [{"add_column": "y1", "expression": "[a1] * 2"}]
    task["mapping"] = {"write_back": [{"value": "[y1]", "to": "[e1.name].Twice"}]}
    (meters.folder / "doubled.json").write_text(json.dumps(task))
    cluster.run("run", "doubled.json")

    written = [message for message in kafka.read(meters.topic) if message.key().endswith(b".Twice")]
    readings = [json.loads(message.value()) for message in written]
    assert {tuple(reading) for reading in readings} == {("tag", "time", "value", "quality")}
    assert sorted((reading["tag"], reading["value"]) for reading in readings) == sorted(
        (f"{meter}.Twice", 2 * value) for _, meter, value in meters.expected
    )
    java = kafka.create("java", meters.partitions)
    producer = Producer(kafka.settings | {"partitioner": "murmur2"})
    for message in written:
        producer.produce(java, b"", message.key())
    producer.flush(60)
    assert partitions_by(written, lambda message: message.key()) == partitions_by(
        kafka.read(java), lambda message: message.key()
    )
