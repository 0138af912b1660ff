"""Measures a cluster under a live flow: latency, idleness, handover and repair."""

import json
import multiprocessing
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from plant import FEATURES, SENSORS, Feature, columns
from rig import cpu_of

from support.basics import wait_for

UNITS, ROUND_S = 400, 0.1
# A row for each reading of one sensor. The next round of readings is what completes it.
PER_READING = Feature(
    {"rows": {"on": ["A"]}, "mapping": {"columns": columns(at="[scope.utcmsec]", unit="[unit.path]", a="[A]")}}
)


def feed(settings, topic, stop):
    """20,000 readings a second, each stamped with the moment that it is sent."""
    producer = Producer(settings | {"linger.ms": 2})
    tags = [f"Works.K{unit}.{sensor}" for unit in range(UNITS) for sensor in SENSORS]
    due = time.time()
    while not stop.is_set():
        for first in range(0, len(tags), len(tags) // 10):
            now = int(time.time() * 1000)
            for tag in tags[first : first + len(tags) // 10]:
                producer.produce(topic, f'{{"tag":"{tag}","time":{now},"value":{now % 997}}}', tag)
            producer.poll(0)
            due += ROUND_S / 10
            time.sleep(max(due - time.time(), 0))
    producer.flush()


@contextmanager
def feeding(rig, topic):
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    process = context.Process(target=feed, args=(rig.kafka.settings, topic, stop))
    process.start()
    try:
        yield
    finally:
        stop.set()
        process.join()


def topic_delays(rig, target, seconds):
    """Milliseconds from each row's reading to the moment that the row could be read."""
    wait_for(lambda: target in rig.kafka.topics(), "the output topic")
    consumer = Consumer(
        rig.kafka.settings | {"group.id": target, "isolation.level": "read_committed", "fetch.wait.max.ms": 10}
    )
    consumer.assign([TopicPartition(target, number, OFFSET_BEGINNING) for number in rig.kafka.ends(target)])
    start, delays = time.time() + 3, []
    while (now := time.time()) < start + seconds:
        messages = consumer.consume(1000, 0.005)
        now = time.time()
        delays += [now * 1000 - at for m in messages if (at := json.loads(m.value())["at"]) > start * 1000]
    consumer.close()
    return delays


def table_delays(rig, target, seconds):
    wait_for(lambda: rig.postgres.value("select to_regclass(%s)", [target]), "the output table")
    start, delays, seen = time.time() + 3, [], set()
    with rig.postgres.connect() as connection:
        while (now := time.time()) < start + seconds:
            since = int(max(start, now - 3) * 1000)
            newest = connection.execute(f"select at, count(*) from {target} where at > {since} group by at").fetchall()
            now = time.time()
            for row in newest:
                if row["at"] not in seen and row["count"] >= UNITS // 10:
                    seen.add(row["at"])
                    delays.append(now * 1000 - row["at"])
            time.sleep(0.01)
    return delays


def latency(rig, plant):
    for endpoint, watch in (("kafka", topic_delays), ("postgres", table_delays)):
        with rig.cluster() as cluster:
            topic = rig.kafka.create("live", 8)
            target = rig.apply(cluster, plant, PER_READING, topic=topic, endpoint=endpoint, lateness="0s")
            with feeding(rig, topic):
                cuts = statistics.quantiles(watch(rig, target, 15), n=100)
        yield f"Row to {endpoint}, at 20,000 readings/s", f"median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms"


def idle(rig, plant):
    with rig.cluster(workers=1) as cluster:
        names = [f"idle{number}" for number in range(10)]
        with rig.measuring(cluster, names):
            for name in names:
                rig.apply(cluster, plant, FEATURES["base"], name)
        time.sleep(12)
        before = cpu_of(cluster.workers)
        time.sleep(10)
        yield "A worker with ten idle tasks", f"{(cpu_of(cluster.workers) - before) * 10:.1f}% of a core"


def handover(rig, plant):
    """The longest that any row of a stopped or killed worker's shards was delayed."""
    for name, end in (("SIGTERM", "stop_worker"), ("SIGKILL", "kill_worker")):
        with rig.cluster() as cluster:
            topic = rig.kafka.create("live", 8)
            target = rig.apply(cluster, plant, PER_READING, topic=topic, lateness="0s")
            with feeding(rig, topic), ThreadPoolExecutor() as pool:
                delays = pool.submit(topic_delays, rig, target, 8 if name == "SIGTERM" else 25)
                time.sleep(6)
                getattr(cluster, end)()
                yield f"Longest delay of a row after {name}", f"{max(delays.result()) / 1000:.1f} s"
