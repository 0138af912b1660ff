"""The cases give the same rows through Kafka and workers as through `run`."""

import json
from datetime import datetime

import pytest

from support.rows import assert_rows_equal, parse_jsonl

PLANTS = ["plant-on-change", "plant-sampled", "plant-aggregated"]


def tag_of(line):
    try:
        return str(json.loads(line)["tag"]).lower()
    except (ValueError, KeyError, TypeError):
        return None


def publish(case, cluster, kafka, partitions):
    topic = kafka.create("readings", partitions)
    if (case / "readings.jsonl").exists():
        kafka.produce(topic, (case / "readings.jsonl").read_bytes().splitlines(), key=tag_of)
    else:
        files = sorted(case.glob(json.loads((case / "task.json").read_text())["source"]["file"]))
        cluster.run("publish", *files, "--topic", topic, "--task", case / "task.json")
    return topic


def apply(case, cluster, folder, name, topic, endpoint, target):
    task = json.loads((case / "task.json").read_text())
    task |= {"name": name, "assets": str(case / task["assets"]), "source": {"topic": topic}, "idle_after": "500ms"}
    task |= {"output": {"endpoint": endpoint}, "mapping": task["mapping"] | {"name": target}}
    for step in task.get("steps", []):
        if "lookup" in step:
            step["lookup"] = str(case / step["lookup"])
    (folder / f"{name}.json").write_text(json.dumps(task))
    cluster.run("apply", f"{name}.json")


def in_order(rows):
    """By time and the text columns, which hold each case's key."""

    def place(row):
        time = row["time"] if isinstance(row["time"], datetime) else datetime.fromisoformat(row["time"])
        return time, [str(row[column]) for column in ("room", "pump", "station", "owner") if column in row]

    return sorted(rows, key=place)


@pytest.mark.parametrize(
    ("names", "partitions", "workers"),
    [(["rooms"], 8, 2), (PLANTS, 1, 1), (PLANTS, 8, 1), (PLANTS, 1, 3), (PLANTS, 8, 3)],
    ids=lambda value: value[0].split("-")[0] if isinstance(value, list) else None,
)
def test_a_case_gives_its_rows_in_a_table_and_on_a_topic(
    shared, cluster, kafka, postgres, tmp_path, names, partitions, workers
):
    cluster.start(workers)
    applied = []
    for case in (shared / "cases" / name for name in names):
        source, name, topic = publish(case, cluster, kafka, partitions), case.name.replace("-", "_"), kafka.name("rows")
        apply(case, cluster, tmp_path, f"{name}_table", source, "postgres", name)
        apply(case, cluster, tmp_path, f"{name}_topic", source, "kafka", topic)
        applied.append((case, name, topic))

    for case, name, topic in applied:
        expected = in_order(parse_jsonl((case / "expected.jsonl").read_text()))
        for task in (f"{name}_table", f"{name}_topic"):
            assert cluster.status(task, "--wait")["rejects"] == int((case / "rejects.txt").read_text())
        assert_rows_equal(in_order(postgres.query(f"select * from {name}")), expected)
        # All of it is history, so no row is written twice.
        assert_rows_equal(in_order(kafka.rows(topic)), expected)
