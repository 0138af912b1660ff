"""Files, S3 and lakehouses from the cluster, and Avro through a real schema registry."""

import json
import signal
import threading

import pytest

from support.basics import wait_for
from support.http_server import HANG_UP
from support.lakes import Databricks, Snowflake
from support.outputs import files_in, numbered, numbers, visible, write_config, write_task
from support.servers import apicurio, seaweedfs

START, PUMPS = 1767225600000, 6


def apply(cluster, kafka, folder, endpoints, workers=2, **output):
    """Starts a task whose column n is the reading's value, and returns its source topic."""
    topic = kafka.create("readings")
    elements = [{"path": f"P{pump}", "attributes": {"Flow": {"tag": f"P{pump}"}}} for pump in range(PUMPS)]
    (folder / "assets.json").write_text(json.dumps({"elements": elements}))
    task = {
        "name": "flows",
        "assets": "assets.json",
        "source": {"topic": topic},
        "pattern": {"pump": {"name": "P*"}, "flow": {"of": "pump", "attribute": "Flow"}},
        "mapping": {"name": "[pump.name]", "columns": [{"name": "n", "value": "[flow]", "type": "int64"}]},
        "output": output | {"part_interval": "200ms"},
        "shards": 3,
        "lateness": "0s",
        "idle_after": "500ms",
    }
    (folder / "task.json").write_text(json.dumps(task))
    cluster.env |= write_config(folder, endpoints)
    cluster.start(workers).run("apply", "task.json")
    return topic


def publish(kafka, topic, span):
    kafka.produce(topic, [{"tag": f"P{n % PUMPS}", "time": START + n * 1000, "value": n} for n in span])


@pytest.fixture(params=["folder", "bucket"])
def place(request, tmp_path):
    """An endpoint, and a function that reads its files."""
    (folder := tmp_path / "out").mkdir()
    if request.param == "folder":
        yield {"type": "files", "root": str(folder)}, lambda: files_in(folder)
        return
    with seaweedfs(folder) as s3:
        endpoint = s3.endpoint()
        yield endpoint, lambda: s3.files(endpoint)


def test_parts_hold_each_row_once_through_a_kill_and_a_freeze(place, cluster, kafka, tmp_path):
    endpoint, files = place
    topic = apply(cluster, kafka, tmp_path, {"out": endpoint}, workers=3, endpoint="out", format="parquet")
    publish(kafka, topic, range(600))
    cluster.wait("flows")
    early = visible(files())

    publish(kafka, topic, range(600, 30_000))
    cluster.kill_worker()
    cluster.workers[0].signal(signal.SIGSTOP)
    try:
        cluster.wait("flows")
    finally:
        cluster.workers[0].signal(signal.SIGCONT)
    publish(kafka, topic, range(30_000, 30_600))
    cluster.wait("flows")
    while cluster.workers:
        cluster.stop_worker()

    parts = visible(files())
    assert early.items() <= parts.items()
    for pump in range(PUMPS):
        rows = [n for name, data in parts.items() if name.startswith(f"P{pump}/") for n in numbers(data, "parquet")]
        assert rows == list(range(pump, 30_600, PUMPS))


def test_delete_removes_the_checkpoints_and_keeps_the_parts(cluster, kafka, tmp_path):
    out = tmp_path / "out"
    topic = apply(cluster, kafka, tmp_path, {"out": {"type": "files", "root": str(out)}}, workers=1, endpoint="out")
    publish(kafka, topic, range(60))
    cluster.wait("flows")
    cluster.run("delete", "flows")
    wait_for(lambda: not list((out / ".tagloom").iterdir()), "the checkpoints to go")
    assert sorted(n for data in visible(files_in(out)).values() for n in numbers(data, "csv")) == list(range(60))


@pytest.mark.parametrize(("kind", "after_loading"), [(Databricks, False), (Snowflake, True)])
def test_a_load_that_a_kill_cuts_short_is_finished_once(cluster, kafka, tmp_path, kind, after_loading):
    reached, killed = threading.Event(), threading.Event()

    def stall(request, answer):
        if b"COPY INTO" not in request.body or killed.is_set():
            return answer()
        if after_loading:
            answer()
        reached.set()
        killed.wait(90)
        return HANG_UP

    with kind(tmp_path / "landing") as lake:
        lake.intercept = stall
        topic = apply(cluster, kafka, tmp_path, lake.endpoints(), workers=1, endpoint="lake")
        publish(kafka, topic, range(600))
        assert reached.wait(90)
        cluster.kill_worker()
        killed.set()
        cluster.add_worker()
        publish(kafka, topic, range(600, 1200))
        cluster.wait("flows")
        assert sorted(row["n"] for row in lake.rows("flows")) == list(range(1200))
        cluster.stop_worker()


def test_avro_goes_out_and_comes_back_through_a_real_registry(tagloom, kafka, tmp_path):
    topic, records = kafka.name("avro"), numbered(range(20), 3)
    with apicurio(tmp_path) as url:
        env = write_config(tmp_path, {"schemas": {"type": "registry", "url": url}})
        task = write_task(tmp_path, records, name=topic, endpoint="kafka", format="avro", registry="schemas")
        tagloom("run", task, env=env, status=0)
        source = {"topic": topic, "format": "avro", "registry": "schemas"}
        (tmp_path / "back.json").write_text(json.dumps({"name": "back", "source": source}))
        printed = tagloom("run", "back.json", "--format", "json", env=env, status=0).stdout
    assert sorted(json.loads(printed), key=lambda record: record["n"]) == records
