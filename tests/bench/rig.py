"""Runs the benchmark's tasks through `run` or a cluster, and measures what they cost."""

import io
import json
import os
import resource
import shutil
import time
from contextlib import contextmanager
from dataclasses import dataclass

import fastavro
import psutil
from confluent_kafka import Producer
from plant import AVRO_SCHEMA

from support.basics import unique, wait_for
from support.cluster import Cluster
from support.kafka import Kafka
from support.postgres import Postgres
from support.program import Program
from support.services import Services


@dataclass
class Cost:
    wall: float
    cpu: float
    rows: int
    peak_mb: float = 0


def cpu_of(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def peak_mb(process):
    with open(f"/proc/{process.pid}/status") as status:
        return int(status.read().split("VmHWM:")[1].split()[0]) / 1024


def encode_avro(row, schema=fastavro.parse_schema(AVRO_SCHEMA)):  # noqa: B008
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, row)
    return out.getvalue()


class Rig:
    """Starts Kafka and PostgreSQL when they are first needed."""

    def __init__(self, folder):
        self.folder, self.program = folder, Program(folder)
        self.services = self.kafka = self.postgres = None
        self.topics = {}

    def close(self):
        if self.services:
            self.services.remove()

    def start_services(self):
        if self.services is None:
            self.services = Services().start()
            self.kafka, self.postgres = Kafka(self.services.env["TAGLOOM_BROKERS"]), Postgres(self.services.env)
            os.environ.update(self.services.env | self.postgres.env)

    def timed(self, *words):
        """The least of two tries, or of five for what is quick."""
        costs = []
        while len(costs) < 2 or (len(costs) < 5 and sum(cost.wall for cost in costs) < 1):
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            done = self.program(*words, status=0, timeout=900)
            wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            rows = json.loads(done.stdout)["rows"] if "--json" in words else 0
            costs.append(Cost(wall, sum(after[:2]) - sum(before[:2]), rows))
            shutil.rmtree(self.folder / "out", ignore_errors=True)
        return min(costs, key=lambda cost: cost.cpu)

    def run(self, plant, feature):
        output = {"endpoint": "out", "format": feature.output}
        task = feature.task("bench", {"file": str(plant.file(feature.input))}, "rows", output)
        task["source"].pop("schema", None)
        path, config = plant.folder / "task.json", self.folder / "config.json"
        path.write_text(json.dumps(task))
        config.write_text(json.dumps({"endpoints": {"out": {"type": "files", "root": str(self.folder / "out")}}}))
        place = ["--output", self.folder / "out/rows.jsonl"] if "write_back" in task["mapping"] else []
        return self.timed("run", path, "--config", config, "--json", *place)

    def publish(self, plant, kind):
        topic = self.kafka.create("readings", 8)
        producer = Producer(
            self.kafka.settings | {"compression.type": "lz4", "linger.ms": 50, "queue.buffering.max.messages": 500_000}
        )
        for batch in plant.messages(kind).to_arrow_table().to_batches(100_000):
            values = map(encode_avro, batch.to_pylist()) if kind == "avro" else batch["line"].to_pylist()
            for key, value in zip(batch["tag"].to_pylist(), values, strict=True):
                producer.produce(topic, value, key)
            producer.flush()
        return topic

    def source(self, plant, feature):
        """A write-back adds to its source, so it gets one of its own."""
        self.start_services()
        key = (plant.folder, feature.input, "write_back" in feature.changes.get("mapping", {}))
        if key not in self.topics:
            self.topics[key] = self.publish(plant, feature.input)
        return self.topics[key]

    @contextmanager
    def cluster(self, workers=2):
        self.start_services()
        cluster = Cluster(Program(self.folder), unique("bench")).start(workers)
        try:
            yield cluster
        finally:
            for process in cluster.program.processes:
                process.kill()

    def apply(self, cluster, plant, feature, name="bench", topic=None, endpoint="kafka", **settings):
        """Returns the name of the target."""
        target = unique("rows")
        output = {"endpoint": endpoint} | ({"format": "avro"} if feature.output == "avro" else {})
        task = feature.task(name, {"topic": topic or self.source(plant, feature)}, target, output)
        path = plant.folder / f"{name}.json"
        path.write_text(json.dumps(task | {"idle_after": "200ms"} | settings))
        cluster.run("apply", path)
        return target

    @contextmanager
    def measuring(self, cluster, names=("bench",)):
        """Gives a Cost, which is filled in once the tasks have settled."""

        def rows():
            tasks = [json.loads(cluster.run("status", name, "--json").stdout) for name in names]
            return sum(task["rows"] + task["repaired_rows"] for task in tasks)

        known = cluster.run("status", names[0], status=None).returncode == 0
        cost = Cost(-time.perf_counter(), -cpu_of(cluster.workers), -rows() if known else 0)
        yield cost
        for name in names:
            cluster.run("status", name, "--wait", timeout=900)
        cost.wall += time.perf_counter()
        cost.cpu += cpu_of(cluster.workers)
        cost.rows += rows()
        cost.peak_mb = max(map(peak_mb, cluster.workers))

    def stream(self, plant, feature, workers=2, tasks=1):
        self.source(plant, feature)
        names = [f"bench{number}" for number in range(tasks)]
        with self.cluster(workers) as cluster:
            wait_for(lambda: all("started" in worker.log() for worker in cluster.workers), "the workers")
            with self.measuring(cluster, names) as cost:
                for name in names:
                    self.apply(cluster, plant, feature, name)
        return cost
