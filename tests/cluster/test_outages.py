"""Services that go away, many tasks, and random faults: each costs time and nothing else."""

import json
import random
import signal
import threading
import time
from contextlib import contextmanager

import psutil
import pytest
from confluent_kafka import Producer

from support.basics import in_background, wait_for
from support.inputs import lines
from support.meters import Meters
from support.services import Services
from support.station import HOUR, OUTPUTS, SECOND


@contextmanager
def flowing(station, step):
    """A round of readings every tenth of a second, a few of them late or corrections."""
    producer = Producer(station.kafka.settings | {"enable.idempotence": True, "message.timeout.ms": 0})
    draw = random.Random(2)

    def flow(stop):
        at = start = station.now - 24 * HOUR
        while not stop.wait(0.1):
            at += step
            late = draw.randrange(start, at, step // 2)
            readings = list(station.readings(station.tags, at, at + 1, 1))
            if draw.random() < 0.05:
                readings += station.readings([draw.choice(station.tags)], late, late + 1, 1)
            for reading in readings:
                producer.produce(station.topic, json.dumps(reading), reading["tag"])

    with in_background(flow):
        yield
    assert producer.flush(120) == 0


class Faults:
    def __init__(self, cluster, services, seed):
        self.cluster, self.services, self.random = cluster, services, random.Random(seed)
        self.thaws = []

    def kill_worker(self):
        self.cluster.kill_worker(self.random.randrange(len(self.cluster.workers)))
        self.cluster.add_worker()

    def freeze_worker(self):
        """Sometimes for longer than its session lasts, so that it wakes to find itself replaced."""
        worker = self.random.choice(self.cluster.workers)
        worker.signal(signal.SIGSTOP)
        self.thaws.append(threading.Timer(self.random.choice([0.5, 2, 8, 12]), worker.signal, [signal.SIGCONT]))
        self.thaws[-1].start()

    def scale(self):
        if len(self.cluster.workers) > self.random.choice([1, 2, 3]):
            self.cluster.workers[0].signal(signal.SIGCONT)
            self.cluster.stop_worker()
        else:
            self.cluster.add_worker()

    def restart(self, service):
        self.random.choice([self.services.kill, self.services.stop])(service).start(service)

    def restart_postgres(self):
        self.restart("postgres")

    def restart_kafka(self):
        self.restart("kafka")

    def thaw(self):
        for thaw in self.thaws:
            thaw.join()


def rows_written(station):
    return [station.status(name)["rows"] for name in OUTPUTS]


def await_more_rows(station):
    before = rows_written(station)
    wait_for(lambda: all(a > b for a, b in zip(rows_written(station), before, strict=True)), "rows to flow", 180)


def assert_no_row_twice(station):
    """Under `insert` a repeat would be a reject. On the topic, a key's next message must change it."""
    last = {}
    for message in station.kafka.read(station.rows_topic):
        assert last.get(message.key(), b"") != message.value(), f"{message.key()} was repeated"
        last[message.key()] = message.value()


def test_kafka_and_postgres_restart_under_load(own_services, cluster, station):
    cluster.start()
    station.apply(*OUTPUTS, rows={"every": "5s"})
    with flowing(station, 5 * SECOND):
        await_more_rows(station)
        own_services.kill("postgres")
        address = own_services.env["PGPORT"]
        wait_for(lambda: address in (station.status("insert")["error"] or ""), "the database to be named")
        own_services.start("postgres")
        own_services.restart("kafka")
        await_more_rows(station)
    station.assert_right(*OUTPUTS)
    assert_no_row_twice(station)


@pytest.fixture
def other_brokers(unstarted_services):
    """Two more brokers, in a cluster that keeps three copies of everything. Ask for it before `own_services`."""
    replicated = ["default.replication.factor=3", "offsets.topic.replication.factor=3", "min.insync.replicas=2"]
    replicated += ["transaction.state.log.replication.factor=3", "transaction.state.log.min.isr=2"]
    replicated += ["broker.session.timeout.ms=4000", "broker.heartbeat.interval.ms=500"]
    (unstarted_services.folder / "kafka.properties").write_text(lines(*replicated))
    controller = (unstarted_services.start().folder / "kafka/controller.port").read_text().strip()
    others = [Services(), Services()]
    try:
        for number, other in enumerate(others, 2):
            role = ["process.roles=broker", f"node.id={number}", "listeners=PLAINTEXT://127.0.0.1:@PORT@"]
            voter = f"controller.quorum.voters=1@127.0.0.1:{controller}"
            (other.folder / "kafka.properties").write_text(lines(*replicated, *role, voter))
            other.start("kafka")
        yield others
    finally:
        for other in others:
            other.remove()


def test_internal_topics_are_replicated_and_outlive_a_broker(other_brokers, own_services, cluster, station):
    cluster.start()
    station.apply(*OUTPUTS, rows={"every": "5s"})
    with flowing(station, 5 * SECOND):
        await_more_rows(station)
        internal = [topic for name, topic in station.kafka.topics().items() if name.startswith(cluster.name)]
        assert {len(partition.replicas) for topic in internal for partition in topic.partitions.values()} == {3}
        other_brokers[0].kill()
        time.sleep(2)
    station.assert_right(*OUTPUTS)
    assert_no_row_twice(station)


def test_fifty_tasks_on_one_worker_and_one_in_another_collection(cluster, kafka, postgres, tmp_path):
    meters = Meters(cluster, kafka, postgres, tmp_path, partitions=1, count=2)
    meters.send(5)
    cluster.start(workers=1)
    names = [f"task{number}" for number in range(50)]
    meters.apply("elsewhere", "postgres", shards=1, collection="edge")
    for name in names:
        meters.apply(name, "postgres", shards=1)
    meters.send(5)
    for name in names:
        meters.assert_exactly_once(name)
    assert postgres.value("select to_regclass('elsewhere')") is None
    cluster.stop_worker()
    cluster.add_worker("--collection", "edge")
    meters.assert_exactly_once("elsewhere")


@pytest.mark.soak
def test_two_hundred_random_faults(own_services, cluster, station):
    faults = Faults(cluster, own_services, seed=1)
    kinds = [faults.kill_worker, faults.freeze_worker, faults.scale, faults.restart_postgres, faults.restart_kafka]
    cluster.start()
    station.apply(*OUTPUTS, rows={"every": "2s"})
    with flowing(station, 2 * SECOND):
        for number, fault in enumerate(faults.random.choices(kinds, [6, 5, 6, 2, 1], k=200)):
            print(number, fault.__name__, flush=True)
            fault()
            time.sleep(faults.random.uniform(0, 2))
            # Without a lull, every fault would strike a cluster that is still recovering and has nothing in flight.
            if number % 4 == 3:
                await_more_rows(station)
        faults.thaw()
    station.assert_right(*OUTPUTS)
    assert_no_row_twice(station)
    print("rows:", rows_written(station))


@pytest.mark.soak
@pytest.mark.parametrize("service", ["postgres", "kafka"])
def test_a_service_is_gone_for_minutes(own_services, cluster, station, service):
    cluster.start()
    station.apply(*OUTPUTS, rows={"every": "2s"})
    with flowing(station, 2 * SECOND):
        await_more_rows(station)
        own_services.stop(service)
        time.sleep(150)
        own_services.start(service)
        await_more_rows(station)
    station.assert_right(*OUTPUTS)
    assert_no_row_twice(station)
    for worker in cluster.workers:
        assert psutil.Process(worker.pid).memory_info().rss < 128 << 20
