"""The cluster's commands and the API behind them."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request

import pytest
from confluent_kafka import TopicPartition

from support.api import OPENAPI, Api
from support.basics import ROOT, free_port, wait_for
from support.cluster import LOOPBACK
from support.http_server import HANG_UP, HttpServer

TASK = json.loads((ROOT / "examples/pumps/cluster-task.json").read_text())
WINDOW = ["--from", "2026-03-02", "--to", "2026-03-03"]


def readings(minute):
    return [
        {"tag": f"Harbour.P101.{tag}", "time": f"2026-03-02T08:{minute:02}:00Z", "value": 6} for tag in ("FT", "PT")
    ]


class Pumps:
    """The example task on a topic of its own."""

    def __init__(self, cluster, kafka, folder):
        shutil.copytree(ROOT / "examples/pumps", folder, dirs_exist_ok=True)
        self.cluster, self.folder = cluster, folder
        self.topic = kafka.create("readings", partitions=2)
        self.task = TASK | {"source": {"topic": self.topic}, "shards": 2, "lateness": "0s", "idle_after": "200ms"}

    def apply(self, status=0, env=None, **changes):
        file = self.folder / f"{changes.get('name', 'pumps')}.json"
        file.write_text(json.dumps(self.task | changes))
        return self.cluster.run("apply", file, status=status, env=env)


@pytest.fixture
def pumps(cluster, kafka, tmp_path):
    return Pumps(cluster, kafka, tmp_path)


def report(cluster, *words, **options):
    return json.loads(cluster.run(*words, "--json", **options).stdout)


def test_a_task_s_life(cluster, kafka, postgres, pumps):
    def count(table="pump_power"):
        return postgres.value(f"select count(*) from {table}")

    api = Api(cluster.start(workers=1).url)
    kafka.produce(pumps.topic, [*readings(0), *readings(1), b"not \xff json"])
    assert "created" in pumps.apply().stdout
    task = report(cluster, "status", "pumps", "--wait")
    assert (task["state"], task["lag"], task["rows"], count()) == ("running", 0, 2, 2)
    [worker] = api("GET", "/status")["workers"]
    assert worker["shards"] == {"pumps": [0, 1]}
    assert worker["id"] in cluster.run("status").stdout

    [reject] = api("GET", "/tasks/pumps/rejects")["rejects"]
    assert reject["original_base64"] == "bm90IP8ganNvbg=="
    assert reject["place"] in cluster.run("rejects", "pumps").stdout
    assert report(cluster, "rejects", "pumps", "--reason", "other")["total"] == 0

    cluster.run("pause", "pumps")
    kafka.produce(pumps.topic, readings(2))
    assert "is paused" in cluster.run("status", "pumps", "--wait", status=1).stderr
    assert (api("GET", "/tasks/pumps")["lag"], count()) == (2, 2)
    cluster.run("resume", "pumps")
    cluster.run("status", "--wait")
    assert count() == 3

    (pumps.folder / "owners.csv").write_text("Pump,Owner\nP101,Night shift\n")
    assert "version 2" in pumps.apply().stdout
    cluster.run("replay", "pumps", *WINDOW, "--wait")
    assert postgres.value("select count(*) from pump_power where owner = 'Night shift'") == 3
    cluster.run("replay", "pumps", *WINDOW, "--into", "copy", "--wait")
    assert count("copy") == 3
    assert [job["state"] for job in api("GET", "/tasks/pumps")["jobs"]] == ["done"] * 4

    logs = wait_for(lambda: (logs := api("GET", "/tasks/pumps/logs"))["lines"] and logs, "a log line")
    assert logs["lines"][-1]["message"] in cluster.run("logs", "pumps").stdout
    assert logs["lines"][0] not in api("GET", f"/tasks/pumps/logs?after={logs['next']}")["lines"]
    wait_for(lambda: api("GET", "/tasks/pumps/history")["samples"], "a sample")
    metrics = api.raw("GET", "/metrics").body
    assert re.search(rb'tagloom_task_rejects_total\{task="pumps",reason="\w+"\} 1\n', metrics)
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)

    assert report(cluster, "delete", "pumps")["warnings"] == []
    wait_for(lambda: not [topic for topic in kafka.topics() if topic.startswith(f"{cluster.name}.pumps.")])
    assert count() == 3
    assert "no task" in cluster.run("status", "pumps", status=1).stderr


def test_versions_and_what_they_cannot_change(cluster, kafka, pumps):
    api = Api(cluster.start(workers=0).url)
    pumps.apply()
    assert "unchanged, version 1" in pumps.apply().stdout
    assert "waiting for a worker" in cluster.run("status", "pumps", "--wait", "--timeout", "0s", status=1).stderr
    assert 'did you mean "pumps"' in cluster.run("pause", "pump", status=1).stderr
    assert "no runs" in cluster.run("trigger", "pumps", status=1).stderr

    columns = [column | {"name": "at"} if column["name"] == "time" else column for column in TASK["mapping"]["columns"]]
    for key, value in {
        "mapping": TASK["mapping"] | {"columns": columns},
        "source": {"topic": "other"},
        "timezone": "Europe/Berlin",
        "output": {"endpoint": "kafka"},
        "shards": 3,
        "schedule": {"every": "1h"},
    }.items():
        assert "tagloom delete pumps" in pumps.apply(status=2, **{key: value}).stderr

    first = api("GET", "/tasks/pumps/definition")
    assert api("GET", f"/files/{first['files']['owners.csv']}") == (pumps.folder / "owners.csv").read_bytes()
    files = first["files"] | {"owners.csv": api.upload(b"Pump,Owner\n")}
    draft = {"task": first["task"] | {"rows": {"every": "5m"}}, "files": files}
    assert [change["path"] for change in api("POST", "/draft/difference", draft)["changes"]] == [
        "rows.every",
        "owners.csv",
    ]
    reordered = first["task"] | {"pattern": dict(reversed(first["task"]["pattern"].items()))}
    changes = api("POST", "/draft/difference", {"task": reordered, "files": first["files"]})["changes"]
    assert [change["path"] for change in changes] == ["pattern"]
    assert api("POST", "/tasks", draft)["version"] == 2
    assert api("GET", "/tasks/pumps/definition?version=1") == first
    api("GET", "/tasks/pumps/definition?version=3", status=400)


def test_a_task_in_the_cluster_touches_no_file_outside_the_roots(cluster, kafka, pumps, tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "config.json").write_text(
        json.dumps({"endpoints": {"out": {"type": "files", "root": f"{tmp_path}/root"}}})
    )
    cluster.env["TAGLOOM_CONFIG"] = "config.json"
    api = Api(cluster.start(workers=0).url)
    assert "root" in pumps.apply(status=2, source={"file": "readings.csv"}).stderr
    assert "root" in pumps.apply(status=2, output={"endpoint": "files"}).stderr
    assert "standard output" in pumps.apply(status=2, output={}).stderr
    task = pumps.task | {"assets": str(tmp_path / "assets.json")}
    assert "upload" in api("POST", "/tasks", {"task": task}, status=422)["errors"][0]["message"]
    assert api("POST", "/draft/preview", {"task": {"name": "t", "source": {"file": f"{tmp_path}/owners.csv"}}})[
        "errors"
    ]
    shutil.copy(tmp_path / "owners.csv", tmp_path / "root")
    assert api("POST", "/draft/preview", {"task": {"name": "t", "source": {"file": f"{tmp_path}/root/owners.csv"}}})[
        "rows"
    ]
    assert api("GET", "/status")["tasks"] == []


def test_an_automap_reads_its_table_only_for_those_who_may_write(cluster, kafka, postgres, pumps):
    postgres.query("create table pump_power (time timestamptz, pump text, power float8, spare int)")
    cluster.env |= {"TAGLOOM_TOKEN": "may-write", "TAGLOOM_READ_TOKEN": "may-read"}
    api = Api(cluster.start(workers=0).url, "may-write")
    pumps.apply(mapping=TASK["mapping"] | {"columns": TASK["mapping"]["columns"][:2], "automap": True})
    draft = {key: api("GET", "/tasks/pumps/definition")[key] for key in ("task", "files")}
    assert "power" in [entry["column"] for entry in api("POST", "/draft/automap", draft)["mapped"]]
    assert api("POST", "/draft/difference", draft)["changes"] == []
    assert api("POST", "/tasks", draft)["result"] == "unchanged"
    assert "automap" not in Api(cluster.url, "may-read")("POST", "/draft/check", draft)
    assert api("POST", "/endpoints/postgres/test")["ok"]


def test_a_replay_refuses_a_window_that_the_source_may_have_lost(cluster, kafka, pumps):
    cluster.start(workers=0)
    for minute, stamp in [(0, 1772438400000), (1, 1772438460000)]:
        kafka.produce(pumps.topic, readings(minute), partition=0, timestamp=stamp)
    pumps.apply()
    assert "empty" in cluster.run("replay", "pumps", "--from", "now", "--to", "-1d", status=2).stderr
    assert "mode" in cluster.run("replay", "pumps", *WINDOW, "--mode", "append", status=2).stderr
    for deletion in kafka.admin.delete_records([TopicPartition(pumps.topic, 0, 2)]).values():
        deletion.result(60)
    assert "retention may have" in cluster.run("replay", "pumps", *WINDOW, status=1).stderr
    cluster.run("replay", "pumps", *WINDOW, "--accept-gap")
    pumps.apply(name="compacted", source={"topic": kafka.create(config={"cleanup.policy": "compact"})})
    assert "compaction may have" in cluster.run("replay", "compacted", *WINDOW, status=1).stderr


def test_a_replay_whose_answer_is_lost_starts_once(cluster, pumps):
    class Lossy(HttpServer):
        def answer(self, request):
            LOOPBACK.open(
                Request(cluster.url + request.path, request.body, {"Content-Type": "application/json"})
            ).close()
            return HANG_UP

    cluster.start(workers=0)
    pumps.apply()
    with Lossy() as proxy:
        cluster.run("replay", "pumps", *WINDOW, env={"TAGLOOM_URL": f"{proxy.url},{cluster.url}"})
    assert len(proxy.requests) == 1
    assert [job["kind"] for job in cluster.status("pumps")["jobs"]] == ["version", "replay"]


def test_coordinators_share_the_work_and_rows_flow_without_any(cluster, kafka, postgres, pumps):
    cluster.start(workers=1)
    other = {"TAGLOOM_URL": f"127.0.0.1:{free_port()}"}
    second = cluster.program.start("coordinator", "--listen", other["TAGLOOM_URL"], env=cluster.env)
    wait_for(lambda: cluster.run("status", status=None, env=other).returncode == 0, "the second coordinator")
    pumps.apply(name="spare", collection="none")
    with ThreadPoolExecutor(2) as pool:
        replay = ["replay", "spare", *WINDOW, "--into"]
        list(pool.map(lambda into, env: cluster.run(*replay, into, env=env), "abcdef", [None, other] * 3))
    assert sorted(job["into"] for job in report(cluster, "status", "spare")["jobs"][1:]) == list("abcdef")

    cluster.coordinator.kill()
    pumps.apply(env={"TAGLOOM_URL": f"{cluster.url},{other['TAGLOOM_URL']}"})
    kafka.produce(pumps.topic, readings(0))
    cluster.run("status", "pumps", "--wait", env=other)
    second.kill()
    kafka.produce(pumps.topic, readings(1))
    wait_for(lambda: postgres.value("select count(*) from pump_power") == 2, "a row with no coordinator up")
    cluster.start_coordinator()
    assert [task["name"] for task in report(cluster, "status")["tasks"]] == ["pumps", "spare"]


def test_a_stopped_task_fails_the_wait_until_it_is_mended(cluster, kafka, postgres, pumps):
    postgres.query("create table pump_power (unrelated int)")
    cluster.start(workers=1)
    kafka.produce(pumps.topic, readings(0))
    pumps.apply()
    assert "has stopped" in cluster.run("status", "pumps", "--wait", status=1).stderr
    assert re.search(r"failed +task pumps: stopped", cluster.run("doctor", status=1).stdout)
    postgres.query("drop table pump_power")
    cluster.run("resume", "pumps")
    cluster.wait("pumps")
    assert {finding["result"] for finding in report(cluster, "doctor")["findings"]} == {"ok"}


def test_a_trigger_is_recorded_for_the_worker_that_will_run_the_task(cluster, kafka, pumps):
    api = Api(cluster.start(workers=0).url)
    assert "schedule.cron" in pumps.apply(status=2, schedule={"cron": "daily"}).stderr
    pumps.apply(schedule={"cron": "@daily"})
    assert report(cluster, "trigger", "pumps")["kind"] == "run"
    answer = api("POST", "/tasks/pumps/wait")
    assert (answer["done"], answer["goal"]["triggers"]) == (False, 1)
    cluster.run("pause", "pumps")
    assert "resume it first" in cluster.run("trigger", "pumps", status=1).stderr


def test_following_a_log_shows_new_lines_whatever_the_limit(cluster, kafka, pumps):
    cluster.start(workers=0)
    pumps.apply()
    key = report(cluster, "status", "pumps")["incarnation"]
    follower = cluster.program.start("logs", "pumps", "--follow", "--limit", "0", env=cluster.env)

    def shows_a_new_line():
        line = {"format": 1, "time": 1, "level": "info", "worker": "w", "message": "news"}
        kafka.produce(f"{cluster.name}.logs", [line], key=key)
        return "news" in follower.log()

    wait_for(shows_a_new_line, "a new line")


def test_every_operation_is_served_with_the_access_that_it_documents(cluster):
    cluster.env |= {"TAGLOOM_TOKEN": "may-write", "TAGLOOM_READ_TOKEN": "may-read"}
    cluster.start(workers=0)
    for pattern, methods in OPENAPI["paths"].items():
        path = "/api/v1" + re.sub(r"\{\w+\}", "absent", pattern)
        for method, operation in methods.items():
            assert Api(cluster.url).raw(method.upper(), path).status == 401
            if not pattern.startswith("/local"):
                response = Api(cluster.url, "may-read").raw(method.upper(), path)
                assert b"no operation" not in response.body
                assert (response.status == 403) == (operation["x-access"] == "write"), path
    assert "TAGLOOM_TOKEN" in cluster.run("status", status=1, env={"TAGLOOM_TOKEN": "wrong"}).stderr
    assert "may-write" not in cluster.coordinator.log()


def test_brokers_that_are_down_are_named(tagloom, closed_port):
    address = f"127.0.0.1:{free_port()}"
    coordinator = tagloom.start("coordinator", "--listen", address)
    wait_for(lambda: "is at" in coordinator.log(), "the coordinator")
    doctor = tagloom.start("doctor")
    assert f"Kafka at 127.0.0.1:{closed_port}" in tagloom("status", status=1, env={"TAGLOOM_URL": address}).stderr
    api = Api(f"http://{address}")
    assert (api.raw("GET", "/healthz").status, api.raw("GET", "/readyz").status) == (200, 503)
    assert b"tagloom_kafka_up 0" in api.raw("GET", "/metrics").body
    assert doctor.popen.wait(90) == 1
    assert f"Kafka at 127.0.0.1:{closed_port}" in doctor.log()
