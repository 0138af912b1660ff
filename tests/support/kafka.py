"""An independent Kafka client."""

import json
import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, IsolationLevel, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from support.basics import unique, wait_for


class Kafka:
    def __init__(self, brokers):
        self.brokers = brokers
        self.settings = {"bootstrap.servers": brokers, "log_level": 2}
        self.admin = AdminClient(self.settings)
        self.names = []

    def name(self, stem="topic"):
        """A name that no other test has. Topics that start with it are deleted after the test."""
        self.names.append(unique(stem))
        return self.names[-1]

    def topics(self):
        return self.admin.list_topics(timeout=60).topics

    def create(self, stem="topic", partitions=1, config=None, name=None):
        """Creates a topic, with a unique name unless `name` is given, and returns the name once it is served."""
        name = name or self.name(stem)
        self.admin.create_topics([NewTopic(name, partitions, -1, config=config or {})])[name].result(60)
        wait_for(lambda: name in self.topics(), f"topic {name}")
        self.ends(name)
        return name

    def produce(self, topic, values, key=None, **options):
        """Sends each value: bytes, text and None as they are, the rest as JSON.

        `key` is a key, or a function from a value to its key. Options, such as `partition`, are the producer's.
        """
        failures = []
        producer = Producer(self.settings | {"enable.idempotence": True, "message.max.bytes": 64 << 20})
        for value in values:
            payload = value if isinstance(value, bytes | str | None) else json.dumps(value)
            its_key = key(value) if callable(key) else key
            producer.produce(topic, payload, its_key, on_delivery=lambda error, _: failures.append(error), **options)
            if len(producer) > 50_000:
                producer.flush(60)
        assert producer.flush(60) == 0, f"could not send to {topic}"
        assert not any(failures), next(filter(None, failures))

    def ends(self, topic):
        """Each partition's end offset, open transactions included."""
        assert topic in (topics := self.topics()), f"there is no topic {topic}"
        wanted = {TopicPartition(topic, number): OffsetSpec.latest() for number in topics[topic].partitions}

        def ask():
            found = self.admin.list_offsets(wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED)
            if any(future.exception(90) for future in found.values()):
                return None
            return {place.partition: future.result().offset for place, future in found.items()}

        return wait_for(ask, f"the leaders of {topic}")

    def read(self, topic, settle=True, timeout=120):
        """The committed messages, by partition and offset. With `settle`, waits for open transactions to end."""
        ends = self.ends(topic)
        consumer = Consumer(
            self.settings
            | {
                "group.id": unique("reader"),
                "isolation.level": "read_committed",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "auto.offset.reset": "earliest",
                "fetch.wait.max.ms": 20,
            }
        )
        messages, deadline = [], time.monotonic() + timeout
        try:
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in ends])
            while ends:
                assert time.monotonic() < deadline, f"{topic} was not read to its ends {ends}"
                for message in consumer.consume(10_000, 0.05):
                    if not message.error():
                        messages.append(message)
                        continue
                    assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                    if not settle or message.offset() >= ends.get(message.partition(), 0):
                        ends.pop(message.partition(), None)
        finally:
            consumer.close()
        return sorted(messages, key=lambda message: (message.partition(), message.offset()))

    def rows(self, topic):
        """Every committed value, as JSON; None for a tombstone."""
        return [message.value() and json.loads(message.value()) for message in self.read(topic)]

    def last_per_key(self, topic, decode=json.loads):
        """What compaction would leave: key bytes to decoded value."""
        last = {message.key(): message.value() for message in self.read(topic)}
        return {key: decode(value) for key, value in last.items() if value is not None}

    def delete_own_topics(self):
        if own := [topic for topic in self.topics() if topic.startswith(tuple(self.names))]:
            for deletion in self.admin.delete_topics(own).values():
                deletion.exception(60)
