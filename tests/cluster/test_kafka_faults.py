"""What topics and brokers do to a running task."""

import json
import time

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from support.basics import wait_for
from support.meters import Meters
from support.registry import Registry
from support.rows import parse_jsonl


@pytest.fixture
def plant(cluster, kafka, postgres, tmp_path):
    return lambda **options: Meters(cluster, kafka, postgres, tmp_path, **options)


def configure(cluster, folder, **settings):
    (folder / "config.json").write_text(json.dumps(settings))
    cluster.env["TAGLOOM_CONFIG"] = str(folder / "config.json")


def await_stop(meters, name):
    return meters.await_status(name, lambda status: status["state"] == "stopped", "the task to stop")["error"]


def test_rows_flow_with_data_on_one_of_three_partitions_and_on_one_added_later(cluster, kafka, plant):
    meters = plant(partitions=3)
    cluster.start(workers=1)
    meters.apply("flowing", "postgres", "insert")
    meters.send(rounds=5, partition=1)
    meters.assert_exactly_once("flowing")

    kafka.admin.create_partitions([NewPartitions(meters.topic, 4)])[meters.topic].result(60)
    wait_for(lambda: len(kafka.ends(meters.topic)) == 4, "the new partition")
    meters.send(rounds=5, partition=3)
    meters.assert_exactly_once("flowing")


def test_bad_and_empty_messages_are_counted_and_the_next_goes_through(cluster, kafka, plant):
    meters = plant(partitions=1)
    cluster.start(workers=1)
    meters.apply("sturdy", "kafka")
    kafka.produce(meters.topic, [b"not json", b'{"tag": "M1.Flow\xff", "time": 1767225600000, "value": 1}', None, b""])
    meters.send()
    meters.assert_exactly_once("sturdy", rejects=2)
    assert meters.status("sturdy")["empty_messages"] == 2
    listed = cluster.run("rejects", "sturdy").stdout
    assert f"{meters.topic}/0@0" in listed
    assert f"{meters.topic}/0@1" in listed


def test_a_read_ends_when_the_last_offsets_are_markers_and_aborted_records(cluster, kafka, plant):
    meters = plant(partitions=1)
    producer = Producer(kafka.settings | {"transactional.id": meters.topic})
    producer.init_transactions()
    producer.begin_transaction()
    for _, reading in meters.readings():
        producer.produce(meters.topic, json.dumps(reading))
    producer.commit_transaction()
    producer.begin_transaction()
    producer.produce(meters.topic, json.dumps({"tag": "M1.Flow", "time": meters.clock + 1, "value": -1}))
    producer.flush()
    producer.abort_transaction()

    printed = cluster.run("run", meters.write_task("bounded", "stdout"), "--format", "jsonl").stdout
    assert sorted(tuple(row.values()) for row in parse_jsonl(printed)) == sorted(meters.expected)
    cluster.start(workers=1)
    meters.apply("streamed", "postgres")
    meters.assert_exactly_once("streamed")


def test_a_gap_stops_that_task_alone_until_it_is_accepted_once(cluster, kafka, plant):
    meters = plant(partitions=1, count=10)
    cluster.start(workers=1)
    meters.apply("gapped", "postgres")
    meters.apply("other", "postgres")
    meters.send()
    cluster.wait("gapped")

    def lose_four_rounds():
        cluster.run("pause", "gapped")
        meters.send(rounds=4)
        meters.assert_exactly_once("other")
        [deletion] = kafka.admin.delete_records([TopicPartition(meters.topic, 0, len(meters.expected))]).values()
        deletion.result(60)
        meters.send()
        cluster.run("resume", "gapped")
        return await_stop(meters, "gapped")

    error = lose_four_rounds()
    assert "offset is 10 but the log now starts at 50" in error
    assert "tagloom resume gapped --accept-gap" in error
    meters.assert_exactly_once("other")
    cluster.run("resume", "gapped", "--accept-gap")
    cluster.wait("gapped")
    assert sorted(meters.rows("gapped")) == sorted(meters.expected[:10] + meters.expected[50:])
    assert "offset is 60 but the log now starts at 100" in lose_four_rounds()


def test_a_recreated_source_stops_the_task_until_that_is_accepted(cluster, kafka, plant):
    meters = plant(partitions=1)
    cluster.start(workers=1)
    meters.apply("orphan", "postgres")
    meters.send(rounds=2)
    cluster.wait("orphan")
    kafka.admin.delete_topics([meters.topic])[meters.topic].result(60)
    wait_for(lambda: meters.topic not in kafka.topics(), "the topic to go")
    kafka.create(name=meters.topic)
    meters.send()
    assert "--accept-gap" in await_stop(meters, "orphan")
    cluster.run("resume", "orphan", "--accept-gap")
    meters.await_rows("orphan")
    meters.assert_exactly_once("orphan")


def test_a_table_lock_held_past_the_poll_interval_causes_no_eviction(cluster, postgres, plant, tmp_path):
    meters = plant()
    configure(cluster, tmp_path, kafka={"max.poll.interval.ms": "6000"})
    cluster.start(workers=1)
    meters.apply("locked", "postgres", "insert")
    with meters.streaming():
        time.sleep(0.2)
        meters.await_rows("locked")
        with postgres.connect(autocommit=False) as holder:
            holder.execute("lock table locked")
            time.sleep(8)
    meters.assert_exactly_once("locked")
    assert "lost shards" not in cluster.workers[0].log()


def test_routing_waits_while_a_stalled_sink_is_past_the_backlog_budget(cluster, postgres, plant):
    meters = plant(count=200)
    cluster.env["TAGLOOM_BACKLOG"] = "1MiB"
    cluster.start(workers=1)
    meters.apply("stalled", "postgres", "insert")
    meters.send()
    cluster.wait("stalled")
    with postgres.connect(autocommit=False) as holder:
        holder.execute("lock table stalled")
        with meters.streaming(rounds=4):
            wait_for(lambda: "routing waits" in cluster.workers[0].log(), "routing to wait")
            routed = meters.status("stalled")["readings"]
        meters.send()
        time.sleep(1)
        assert meters.status("stalled")["readings"] == routed
    meters.assert_exactly_once("stalled")


def test_a_schema_registry_that_is_down_is_an_outage_and_not_bad_data(cluster, kafka, plant, tmp_path):
    meters = plant()
    types = {"tag": "string", "time": "long", "value": "double"}
    schema = {"type": "record", "name": "reading", "fields": [{"name": key, "type": types[key]} for key in types]}
    with Registry() as registry:
        configure(cluster, tmp_path, endpoints={"schemas": registry.endpoint})
        number = registry.register("readings-value", schema)
        kafka.produce(meters.topic, [registry.encode(number, reading) for _, reading in meters.readings(3)])
        registry.down = True
        cluster.start(workers=1)
        meters.apply("patient", "postgres", source={"topic": meters.topic, "format": "avro", "registry": "schemas"})
        meters.await_status("patient", lambda status: status["state"] == "retrying", "the outage to show")
        registry.down = False
        meters.assert_exactly_once("patient")
