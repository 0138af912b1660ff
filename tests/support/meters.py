"""A plant whose right answer needs no engine: each reading of a meter is one row."""

import json
import time
from collections import Counter
from contextlib import contextmanager

from confluent_kafka import Producer

from support.basics import in_background, wait_for
from support.inputs import columns, output_to, write


class Meters:
    """Sends readings to a topic of its own, and remembers the rows that they must give."""

    def __init__(self, cluster, kafka, postgres, folder, partitions=4, count=16):
        self.cluster, self.kafka, self.postgres, self.folder = cluster, kafka, postgres, folder
        self.count, self.partitions = count, partitions
        self.topic = kafka.create("readings", partitions)
        self.expected = []
        self.targets = {}
        self.clock = 0
        elements = [{"path": f"M{number}", "template": "Meter"} for number in range(count)]
        model = {"templates": {"Meter": {"attributes": {"Flow": {"tag": "{name}.Flow"}}}}, "elements": elements}
        write(folder / "meters.json", model)

    def write_task(self, name, endpoint, mode=None, **settings):
        target = self.kafka.name("rows") if endpoint == "kafka" else name
        self.targets[name] = (endpoint, target)
        task = {
            "name": name,
            "assets": "meters.json",
            "source": {"topic": self.topic},
            "pattern": {"e1": {"template": "Meter"}, "a1": {"of": "e1", "attribute": "Flow"}},
            "mapping": {"name": target} | columns(at="[scope.utcmsec]", meter="[e1.name]", flow="[a1]"),
            "output": output_to(endpoint, mode),
            "lateness": "100ms",
            "idle_after": "500ms",
        }
        return write(self.folder / f"{name}.json", task | settings)

    def apply(self, name, endpoint, mode=None, **settings):
        self.cluster.run("apply", self.write_task(name, endpoint, mode, **settings))

    def readings(self, rounds=1):
        """The next readings, of the present time, each with its meter's number."""
        for _ in range(rounds):
            self.clock = max(self.clock + 1, int(time.time() * 1000) - rounds)
            for number in range(self.count):
                value = len(self.expected) + 0.5
                self.expected.append((self.clock, f"M{number}", value))
                yield number, {"tag": f"M{number}.Flow", "time": self.clock, "value": value}

    def send(self, rounds=1, **options):
        readings = [reading for _, reading in self.readings(rounds)]
        self.kafka.produce(self.topic, readings, key=lambda reading: reading["tag"], **options)

    @contextmanager
    def streaming(self, rounds=1, pause=0.01, transactional=False):
        """Sends readings all the while; in transactions, a marker follows every few."""
        settings = {"transactional.id": self.topic} if transactional else {"enable.idempotence": True}
        producer = Producer(self.kafka.settings | settings | {"retry.backoff.ms": 5})
        producer.list_topics(self.topic, 60)

        def stream(stop):
            while not stop.wait(pause):
                if transactional:
                    producer.begin_transaction()
                for number, reading in self.readings(rounds):
                    producer.produce(self.topic, json.dumps(reading), reading["tag"], number % self.partitions)
                if transactional:
                    producer.commit_transaction()
                producer.poll(0)

        if transactional:
            producer.init_transactions()
        with in_background(stream):
            yield
        assert producer.flush(60) == 0

    def status(self, name):
        return self.cluster.status(name)

    def await_status(self, name, condition, what):
        return wait_for(lambda: condition(status := self.status(name)) and status, what)

    def await_workers(self, name, count):
        """Until that many workers share the task's shards."""

        def shared_out(status):
            owners = {shard["worker"] for shard in status["shards"]}
            return None not in owners and len(owners) == count

        self.await_status(name, shared_out, f"{count} workers to share {name}")

    def await_rows(self, name):
        """Until as many rows are committed as there are readings now."""
        count = len(self.expected)
        self.await_status(name, lambda status: status["rows"] >= count, f"{count} rows of {name}")

    def rows(self, name):
        endpoint, target = self.targets[name]
        rows = self.kafka.rows(target) if endpoint == "kafka" else self.postgres.query(f'select * from "{target}"')
        return [row and (row["at"], row["meter"], row["flow"]) for row in rows]

    def assert_exactly_once(self, name, rejects=0):
        self.cluster.wait(name)
        actual, expected = Counter(self.rows(name)), Counter(self.expected)
        lost, extra = list(expected - actual), list(actual - expected)
        assert (len(lost), len(extra)) == (0, 0), f"of {len(expected)}, lost {lost[:3]} and repeated {extra[:3]}"
        # Under `insert`, a row that is written twice shows as a reject.
        assert self.status(name)["rejects"] == rejects
