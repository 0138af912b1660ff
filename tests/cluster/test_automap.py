"""Automap into existing PostgreSQL tables, and the write-back that compresses."""

import json

import pytest

from support.basics import ROOT
from support.inputs import START_MS
from support.tasks import PATTERN, Tasks

TABLE = {"endpoint": "postgres"}


@pytest.fixture
def tasks(tagloom):
    return Tasks(tagloom)


def report(tasks, task, *words):
    return json.loads(tasks.tagloom("automap", task, "--json", *words, status=0).stdout)


def test_the_example_fills_its_table_and_a_second_run_changes_nothing(tasks, postgres):
    folder = ROOT / "examples/automap"
    postgres.query((folder / "table.sql").read_text())
    for _ in range(2):
        done = tasks.tagloom("run", folder / "task.json", status=0)
        rows = postgres.query("select stroke, force, oil_temperature, remark from press_log order by taken_at")
        assert [list(row.values()) for row in rows] == [[1, 412.5, 38.1, None], [2, 415, 38.2, None]]
    assert "Tool" in done.stderr and "remark" in done.stderr
    unmapped = report(tasks, folder / "task.json", "--unmapped")
    assert "mapped" not in unmapped
    assert [(entry["side"], entry["column"]) for entry in unmapped["unmapped"]] == [
        ("table", "id"),
        ("table", "remark"),
        ("incoming", "Tool"),
    ]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (True, "TEMPERATURE"),
        ({"prefix": "A01"}, "a01_Temperature"),
        ({"prefix": "A01_"}, "A01Temperature"),
        ({"postfix": "_A01"}, "Temperature_A01"),
        ({"expression": "Device_$1_Fahrenheit"}, "Device_Temperature_Fahrenheit"),
    ],
)
def test_ways_to_match(tasks, postgres, options, name):
    postgres.query("create table t (id serial, temperature float8)")
    tasks.tagloom("run", tasks.on_records([{name: 1.5}], mapping={"automap": options}, output=TABLE), status=0)
    assert postgres.query("select * from t") == [{"id": 1, "temperature": 1.5}]


def test_an_equal_name_comes_first_and_a_lossy_type_does_not_map(tasks, postgres):
    postgres.query("create table t (a text, n integer, m numeric, d integer default 7)")
    source = {"definition": {"n": "double", "m": "int64"}}
    task = tasks.on_records(
        "x_a,a,n,m\nsecond,first,1.5,3\n", source=source, mapping={"automap": {"prefix": "x"}}, output=TABLE
    )
    reasons = {entry["column"]: entry["reason"] for entry in report(tasks, task)["unmapped"]}
    assert "without loss" in reasons["n"] and "already" in reasons["x_a"]
    tasks.tagloom("run", task, status=0)
    assert postgres.query("select * from t") == [{"a": "first", "n": None, "m": 3, "d": 7}]


def test_a_field_that_first_comes_after_the_sample_is_written_or_listed(tasks, postgres):
    postgres.query("create table t (n bigint, late text)")
    records = [{"n": n} for n in range(20000)] + [{"n": -1, "late": "here", "extra": 1}]
    done = tasks.tagloom("run", tasks.on_records(records, mapping={"automap": True}, output=TABLE), status=0)
    assert postgres.value("select late from t where n = -1") == "here"
    assert "extra" in done.stderr


def test_a_pattern_maps_its_time_and_slots(tasks, postgres):
    postgres.query("create table t (time timestamptz, pump text, p float8, primary key (time, pump))")
    tasks.tagloom("run", tasks.on_pumps(mapping={"automap": True}, output=TABLE), status=0)
    assert postgres.value("select sum(p) from t where pump = 'North/P1'") == 4.5


def test_what_cannot_work_is_refused_before_any_write(tasks, postgres):
    task = tasks.on_records("a\n1\n", mapping={"automap": True}, output=TABLE)
    assert "there is no table" in tasks.tagloom("run", task, status=2).stderr
    postgres.query("create table t (a text, needed text not null)")
    assert '"needed" cannot be null' in tasks.tagloom("run", task, status=2).stderr
    assert (
        "not PostgreSQL"
        in tasks.tagloom("check", tasks.on_records("a\n1\n", mapping={"automap": True}), status=2).stderr
    )


@pytest.mark.parametrize(
    ("window", "seconds"), [([], [0, 30, 59, 60, 89]), (["--from", "2026-01-01T00:00:10Z"], [30, 59, 60, 89])]
)
def test_compression_restarts_each_page_whatever_the_window(tasks, postgres, window, seconds):
    task = tasks.on_pumps(
        [("P1.PT", second, float(min(second, 30))) for second in range(90)],
        pattern=PATTERN,
        rows={"page": "1m"},
        mapping={"write_back": [{"value": "[p]", "to": "[pump.name].SLIM"}]},
        output=TABLE | {"mode": "insert_compressed", "deviation": 0.01},
    )
    tasks.tagloom("run", task, *window, status=0)
    rows = postgres.query("select time from archive order by time")
    assert [row["time"].timestamp() - START_MS / 1000 for row in rows] == seconds


def test_records_are_compressed_in_any_order(tasks, postgres):
    task = tasks.on_records(
        [{"t": START_MS + second * 1000, "v": second} for second in (2, 0, 3, 1)],
        mapping={"write_back": [{"value": "[v]", "to": "slim", "time": "[t]"}]},
        output=TABLE | {"mode": "insert_compressed", "deviation": 0.01},
    )
    tasks.tagloom("run", task, status=0)
    assert [row["value"] for row in postgres.query("select value from archive order by time")] == [0, 3]


def test_a_parameter_can_turn_automap_off(tasks, postgres):
    mapping = {"name": "fresh", "automap": "${fit}"}
    tasks.tagloom(
        "run", tasks.on_records("a\n1\n", parameters={"fit": "false"}, mapping=mapping, output=TABLE), status=0
    )
    assert postgres.value("select count(*) from fresh") == 1
