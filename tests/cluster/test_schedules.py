"""Tasks that one worker runs: bounded, scheduled, and following files."""

import json
import re
import time

import pytest

from support.basics import unique, wait_for
from support.inputs import write_readings
from support.outputs import write_config
from support.series import write_task

DAY = 86400
YEARLY = {"cron": "0 0 29 2 *"}
TIME = {"name": "time", "value": "[scope.gmttime]"}
VALUE = {"name": "v", "value": "[a]"}


@pytest.fixture
def site(cluster, tmp_path):
    """A cluster whose root is tmp_path/data, with no worker yet."""
    (tmp_path / "data").mkdir()
    cluster.env |= write_config(tmp_path, {"data": {"type": "files", "root": str(tmp_path / "data")}})
    return cluster.start(0)


def apply(site, output, slot=None, rows=None, columns=(TIME, VALUE), target=None, source=None, **settings):
    folder = site.program.folder
    mapping = {"columns": list(columns)} | ({"name": target} if target else {})
    source = {"file": str(folder / "data/*.jsonl")} | (source or {})
    task = {"source": source, "mapping": mapping, "output": output, "lateness": "0s"} | settings
    write_task(folder, [], {"a": slot or {}}, rows or {}, [], **task)
    site.run("apply", "task.json")


def add(site, *readings):
    """As a new file, which appears whole."""
    folder = site.program.folder
    write_readings(folder / "new", [("a", *reading) for reading in readings])
    (folder / "new").rename(folder / f"data/{time.time_ns()}.jsonl")


def trigger(site, status=0):
    return site.run("trigger", "t", "--wait", status=status)


def column(path):
    return [line.split(",")[1] for line in path.read_text().splitlines()[1:]] if path.exists() else []


def values(postgres, table):
    exists = postgres.value("select to_regclass(%s)", [table])
    return (exists and postgres.value(f"select array_agg(v order by time) from {table}")) or []


def test_a_bounded_task_runs_once_for_each_version_and_replays(site, postgres):
    table = unique("bounded")
    add(site, (0, 1), (10, 2), (20, 3))
    site.add_worker()
    apply(site, {"endpoint": "postgres"}, target=table)
    site.wait("t")
    assert values(postgres, table) == [1, 2, 3]

    postgres.query(f"update {table} set v = 0")
    site.stop_worker()
    site.add_worker()
    window = ["--from", "2026-01-01T00:00:05Z", "--to", "2026-01-01T00:00:15Z", "--wait"]
    site.run("replay", "t", *window)
    site.run("replay", "t", *window, "--into", f"{table}_copy")
    assert values(postgres, table) == [0, 2, 0]
    assert values(postgres, f"{table}_copy") == [2]

    steps = [{"add_column": "y", "expression": "[a] + 10"}]
    apply(site, {"endpoint": "postgres"}, target=table, columns=[TIME, {"name": "v", "value": "[y]"}], steps=steps)
    site.wait("t")
    assert values(postgres, table) == [11, 12, 13]
    wait_for(lambda: re.search(r"run 4 done in .*: 3 rows", site.run("logs", "t").stdout), "the log")


def test_each_run_appends_the_time_since_the_last_and_a_failed_one_loses_nothing(site, tmp_path):
    site.add_worker()
    apply(site, {"endpoint": "data", "mode": "append"}, rows={"every": "10s"}, schedule=YEARLY)
    assert "failed" in trigger(site, status=None).stderr
    add(site, (0, 1), (15, 2))
    trigger(site)
    trigger(site)
    assert column(tmp_path / "data/t.csv") == ["1", "1"]
    add(site, (30, 3))
    trigger(site)
    assert column(tmp_path / "data/t.csv") == ["1", "1", "2", "3"]


def test_replace_widens_a_run_to_whole_files_and_no_further(site, tmp_path):
    site.add_worker()
    target = "day[scope.gmttime.Format=dd-MM-yyyy]"
    apply(site, {"endpoint": "data", "mode": "replace"}, target=target, schedule=YEARLY)
    add(site, (0, 1), (DAY, 2), (DAY + 60, 3))
    trigger(site)
    first, second = (tmp_path / f"data/day0{day}-01-2026.csv" for day in (1, 2))
    assert column(first) == ["1"]
    first.unlink()
    add(site, (DAY + 120, 4))
    trigger(site)
    assert column(second) == ["2", "3", "4"]
    assert not first.exists()


def test_a_source_that_has_emptied_does_not_empty_the_file(site, tmp_path):
    site.add_worker()
    apply(site, {"endpoint": "data", "mode": "replace"}, schedule=YEARLY)
    add(site, (0, 1))
    trigger(site)
    next((tmp_path / "data").glob("*.jsonl")).write_text("")
    assert "used none" in trigger(site, status=None).stderr
    assert column(tmp_path / "data/t.csv") == ["1"]


def test_runs_that_share_a_dated_name_keep_each_others_rows(site, tmp_path):
    site.add_worker()
    apply(site, {"endpoint": "data", "mode": "replace"}, target="era[run.gmttime.Format=gg]", schedule=YEARLY)
    for second in (1, 2):
        add(site, (second, second))
        trigger(site)
    assert [column(path) for path in (tmp_path / "data").glob("*.csv")] == [["1", "2"]]


def test_records_on_a_topic_are_covered_by_their_arrival(site, kafka, postgres, tmp_path):
    topic, table = kafka.create("records"), unique("records")
    task = {"name": "t", "source": {"topic": topic}, "mapping": {"name": table}, "output": {"endpoint": "postgres"}}
    (tmp_path / "task.json").write_text(json.dumps(task | {"schedule": YEARLY, "lateness": "0s"}))
    site.add_worker()
    site.run("apply", "task.json")
    for number in (1, 2):
        kafka.produce(topic, [{"time": number, "v": number}])
        trigger(site)
    assert values(postgres, table) == [1, 2]


def test_a_frame_that_spans_runs_reaches_a_topic_once(site, kafka):
    topic = kafka.name("frames")
    site.add_worker()
    columns = [TIME, {"name": "v", "value": "[tf1.duration]"}]
    apply(site, {"endpoint": "kafka"}, rows={"frames": {"by": "[a]"}}, columns=columns, target=topic, schedule=YEARLY)
    for readings in ([(0, 1), (5, 2)], [(10, 2)], [(30, 3), (31, 4)]):
        add(site, *readings)
        trigger(site)
    assert [row["v"] for row in kafka.rows(topic)] == [5, 25, 1]


def test_one_worker_runs_a_schedule_and_makes_up_what_it_missed(site, postgres):
    table = unique("hourly")
    add(site, (0, 1), (3600, 2))
    apply(
        site, {"endpoint": "postgres"}, {"sample": "average"}, {"every": "1h"}, target=table, schedule={"every": "1s"}
    )
    site.add_worker()
    site.add_worker()
    wait_for(lambda: values(postgres, table) == [1, 2], "the first run")
    workers = list(site.workers)
    site.stop_worker()
    site.stop_worker()
    add(site, (3660, 4), (7200, 5))
    apply(
        site, {"endpoint": "postgres"}, {"sample": "average"}, {"every": "1h"}, target=table, schedule={"every": "2s"}
    )
    workers.append(site.add_worker())
    wait_for(lambda: values(postgres, table) == [1, 3, 5], "the unfinished hour to be put right")
    site.stop_worker()
    numbers = sorted(int(number) for worker in workers for number in re.findall(r"run (\d+) done", worker.log()))
    assert numbers == list(range(1, len(numbers) + 1))


def test_followed_records_are_written_once_across_a_kill(site, postgres, tmp_path):
    table, path = unique("lines"), tmp_path / "data/log.csv"
    path.touch()
    source = {"file": str(path), "poll": "100ms"}
    columns = [{"name": "time", "value": "[n]", "type": "int64"}, {"name": "v", "value": "[n]", "type": "int64"}]
    task = {
        "name": "t",
        "source": source,
        "mapping": {"name": table, "columns": columns},
        "output": {"endpoint": "postgres"},
    }
    (tmp_path / "task.json").write_text(json.dumps(task))
    site.add_worker()
    site.run("apply", "task.json")
    site.wait("t")
    with path.open("w", buffering=1) as file:
        print("n,word\n1,a\n2,b\n3", end="", file=file, flush=True)
        wait_for(lambda: values(postgres, table) == [1, 2], "the whole lines")
        print("3,c\n44,d", file=file)
        site.kill_worker()
        site.add_worker()
        print("55,e", file=file)
    wait_for(lambda: 55 in values(postgres, table), "the next worker")
    assert values(postgres, table) == [1, 2, 33, 44, 55]


@pytest.mark.parametrize(("mode", "expected"), [("replace", [1, 9, 2, 3]), ("insert", [1, 1, 2, 3])])
def test_followed_readings_hold_their_values_and_a_late_one_repairs_or_is_a_reject(site, postgres, mode, expected):
    table = unique("held")
    site.add_worker()
    apply(site, {"endpoint": "postgres", "mode": mode}, rows={"every": "10s"}, target=table, source={"poll": "100ms"})
    add(site, (0, 1))
    wait_for(lambda: values(postgres, table) == [1], "the first file")
    add(site, (15, 2), (21, 2))
    wait_for(lambda: values(postgres, table) == [1, 1, 2], "the held value")
    add(site, (5, 9), (30, 3))
    wait_for(lambda: values(postgres, table) == expected, "the late reading")
    assert ("a at 2026-01-01T00:00:05Z" in site.run("rejects", "t").stdout) == (mode == "insert")


def test_an_interval_of_followed_files_waits_for_its_end_where_it_cannot_be_rewritten(site, postgres):
    table = unique("sums")
    site.add_worker()
    add(site, (0, 1), (60, 2))
    output = {"endpoint": "postgres", "mode": "insert"}
    apply(site, output, {"sample": "average"}, {"every": "1m"}, target=table, source={"poll": "100ms"})
    wait_for(lambda: values(postgres, table) == [1], "the finished minute")
    add(site, (70, 4), (120, 0))
    wait_for(lambda: values(postgres, table) == [1, 3], "the next")


def test_a_run_under_way_is_cancelled_by_a_handover_and_writes_nothing(site, tmp_path):
    add(site, (-365 * DAY, 1), (0, 1))
    worker = site.add_worker(env={"TAGLOOM_THREADS": "1"})
    endless = {"every": "1ms", "max_gap": "400d"}
    apply(site, {"endpoint": "data"}, rows=endless, steps=[{"filter": "[scope.utcmsec] % 100000 = 0"}])
    wait_for(lambda: "run 1 started" in worker.log(), "the run")
    site.stop_worker()
    assert "run 1 cancelled" in worker.log()
    assert not list((tmp_path / "data").glob("*.csv"))
