"""Files, S3 and lakehouses from the cluster, and Avro through a real schema registry."""

import json
import re
import signal
import time

import pytest

from support.basics import wait_for
from support.inputs import START_MS
from support.lakes import Databricks, Snowflake
from support.outputs import files_in, numbered, numbers, visible, write_config, write_task
from support.registry import Registry
from support.servers import apicurio, seaweedfs

PUMPS = 6


def apply(cluster, kafka, folder, endpoints, workers=2, settings=None, **output):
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
    (folder / "task.json").write_text(json.dumps(task | (settings or {})))
    cluster.env |= write_config(folder, endpoints)
    cluster.start(workers).run("apply", "task.json")
    return topic


def publish(kafka, topic, span):
    kafka.produce(topic, [{"tag": f"P{n % PUMPS}", "time": START_MS + n * 1000, "value": n} for n in span])


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(params=["folder", "bucket"])
def place(request, tmp_path):
    """An endpoint, and a function that reads its files."""
    if request.param == "folder":
        return {"type": "files", "root": str(tmp_path / "out")}, lambda: files_in(tmp_path / "out")
    s3 = request.getfixturevalue("s3")
    endpoint = s3.endpoint()
    return endpoint, lambda: s3.files(endpoint)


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


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_scheduled_runs_write_whole_files_with_each_row_once(cluster, kafka, tmp_path, mode):
    out, topic = tmp_path / "out", kafka.create("readings")
    publish(kafka, topic, range(60))
    settings = {"source": {"topic": topic}, "schedule": {"every": "1s"}}
    endpoints = {"out": {"type": "files", "root": str(out)}}
    apply(cluster, kafka, tmp_path, endpoints, workers=1, settings=settings, endpoint="out", mode=mode)

    def found():
        return numbers((out / "P0.csv").read_bytes(), "csv") if (out / "P0.csv").exists() else []

    wait_for(found, "the first run")
    kafka.produce(topic, [{"tag": "P0", "time": int(time.time() + 2) * 1000, "value": 60}])
    wait_for(lambda: 60 in found(), "a later run")
    assert found() == list(range(0, 61, PUMPS))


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
    with kind(tmp_path / "landing") as lake:
        reached, killed = lake.stall_loads(after_loading)
        topic = apply(cluster, kafka, tmp_path, lake.endpoints(), workers=1, endpoint="lake")
        publish(kafka, topic, range(600))
        assert reached.wait(90)
        cluster.kill_worker()
        killed.set()
        cluster.add_worker()
        publish(kafka, topic, range(600, 1200))
        cluster.wait("flows")
        assert sorted(n for row in lake.rows("flows") for n in row.values()) == list(range(1200))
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


def test_a_schema_that_refers_to_others_is_read_whole(tagloom, kafka, tmp_path):
    place = {"type": "record", "name": "plant.Place", "fields": [{"name": "site", "type": "string"}]}
    pump = {"type": "record", "name": "plant.Pump", "fields": [{"name": "at", "type": ["null", "Place"]}]}
    fields = [{"name": "pump", "type": "Pump"}, {"name": "spare", "type": "plant.Pump"}]
    with Registry("user", "pass") as registry:
        registry.register("place", place)
        registry.register("pump", pump, references=[{"name": "plant.Place", "subject": "place", "version": 1}])
        references = [{"name": "plant.Pump", "subject": "pump", "version": 1}]
        pair = {"type": "record", "name": "Pair", "namespace": "plant", "fields": fields}
        number = registry.register("pair", pair, references=references)
        kafka.produce(topic := kafka.create(), [b"\0" + number.to_bytes(4, "big") + b"\x02\x02N\x00"])
        source = {"topic": topic, "format": "avro", "registry": "schemas"}
        (tmp_path / "task.json").write_text(json.dumps({"name": "pairs", "source": source}))
        env = write_config(tmp_path, {"schemas": registry.endpoint})
        printed = tagloom("run", "task.json", "--format", "json", env=env, status=0).stdout
    assert json.loads(printed) == [{"pump": {"at": {"site": "N"}}, "spare": {"at": None}}]


def test_doctor_tries_each_endpoint_and_leaves_nothing(place, tagloom, kafka, postgres, tmp_path):
    endpoint, files = place
    with (
        Databricks(tmp_path / "volume") as databricks,
        Snowflake(tmp_path / "stage") as snowflake,
        Registry() as registry,
    ):
        endpoints = {"out": endpoint, "bricks": databricks.endpoints()["lake"], "schemas": registry.endpoint}
        env = write_config(tmp_path, endpoints | snowflake.endpoints())
        registry.down = True
        printed = tagloom("doctor", env=env, status=1).stdout
        results = {name: result for result, name in re.findall(r"^(\w+) +endpoint (\w+):", printed, re.MULTILINE)}
        assert [results[name] for name in ("out", "bricks", "lake", "schemas")] == ["ok", "ok", "ok", "failed"]
        assert f"{registry.url}/subjects answered HTTP 503" in printed
        assert databricks.statements == snowflake.statements == ["SELECT 1"]
    assert files() == files_in(databricks.folder) == files_in(snowflake.folder) == {}
