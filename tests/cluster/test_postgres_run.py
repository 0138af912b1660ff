"""`run` into PostgreSQL: the modes, and the tables that Tagloom creates."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from functools import partial

import pytest

from support.basics import wait_for
from support.inputs import at, lines, output_to, write
from support.pgbouncer import pgbouncer
from support.pumps import FLOW, PUMP, TIME, flows, run_on, write_readings, write_task

FIRST = [("P1", 0, 1), ("P1", 1, 2), ("P1", 2, 3), ("P2", 0, 4)]
SECOND = [("P1", 0, 10), ("P1", 2, 30), ("P2", 3, 50)]
AFTER_BOTH = {
    "replace": SECOND,
    "insert": [*FIRST, ("P2", 3, 50)],
    "keep_existing": [*FIRST, ("P2", 3, 50)],
}


@pytest.fixture
def run(tagloom, postgres):
    return partial(run_on, tagloom)


def write_records_task(folder, records, columns, mode=None):
    write(folder / "records.jsonl", lines(*records))
    task = {"name": "things", "source": {"file": "records.jsonl"}, "output": output_to("postgres", mode)}
    write(folder / "task.json", task | ({"mapping": {"columns": columns}} if columns else {}))


def test_a_new_table_has_the_time_first_in_its_key(run, tmp_path, postgres):
    write_task(tmp_path, columns=[PUMP | {"index": True}, TIME, FLOW])
    run(FIRST)
    assert flows(postgres) == FIRST
    indexes = postgres.query("select indexdef from pg_indexes where tablename = 'flows'")
    assert {row["indexdef"].split("btree ")[1] for row in indexes} == {'("time", pump)', "(pump)"}


@pytest.mark.parametrize("mode", AFTER_BOTH)
def test_a_second_run(run, tmp_path, postgres, mode):
    write_task(tmp_path, mode)
    run(FIRST)
    rejects = run(SECOND, status=3 if mode == "insert" else 0)
    assert flows(postgres) == AFTER_BOTH[mode]
    places = ["P1 at 2026-01-01T00:00:00Z", "P1 at 2026-01-01T00:00:02Z"] if mode == "insert" else []
    assert [(reject["reason"], reject["place"]) for reject in rejects] == [("duplicate_key", p) for p in places]


@pytest.mark.parametrize("mode", AFTER_BOTH)
def test_a_kill_in_mid_write_leaves_the_table_as_it_was(run, tagloom, tmp_path, postgres, mode):
    write_task(tmp_path, mode)
    run(FIRST)
    many = [("P1", second, second) for second in range(10, 20_000)]
    write_readings(tmp_path, many)
    with postgres.connect(autocommit=False) as other:
        other.execute("insert into flows values ('P1', %s, 0)", [at(19_000)])
        process = tagloom.start("run", "task.json")
        waiting = (
            "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
        )
        wait_for(lambda: postgres.value(waiting), "the run to reach the locked row")
        process.kill()
        other.rollback()
    assert flows(postgres) == FIRST
    run(many)
    assert flows(postgres) == sorted(FIRST + many)


@pytest.mark.parametrize("column", [TIME, {"name": "time", "value": "[scope.utcmsec]"}])
def test_replace_removes_only_within_the_window(run, tmp_path, postgres, column):
    write_task(tmp_path, columns=[PUMP, column, FLOW])
    run([("P1", second, second) for second in range(6)])
    run([("P1", 2, 20)], "--from", at(1).isoformat(), "--to", at(4).isoformat())
    run([("P1", 100, 7)])
    assert [row["flow"] for row in postgres.query("select flow from flows order by time")] == [0, 20, 4, 5, 7]


def test_replace_removes_nothing_from_a_table_that_another_task_writes(run, tmp_path, postgres):
    write_task(tmp_path)
    run(FIRST)
    write_task(tmp_path, name="other")
    run([("P2", 1, 9)])
    write_task(tmp_path)
    run(SECOND)
    assert len(flows(postgres)) == 6


def test_replace_empties_a_table_that_gets_no_row_but_not_one_of_another_naming(run, tmp_path, postgres):
    write_task(tmp_path, table="old_[e.name]")
    run(FIRST)
    write_task(tmp_path, table="[e.name]")
    run(FIRST)
    run([("P1", 0, 5)])
    assert [len(flows(postgres, f'"{table}"')) for table in ("P1", "P2", "old_P2")] == [3, 0, 1]


def test_runs_for_different_assets_by_parameter_keep_each_others_rows(run, tmp_path, postgres):
    pattern = {"e": {"name": "${pump}"}, "a": {"of": "e", "attribute": "flow"}}
    write_task(tmp_path, pattern=pattern, parameters={"pump": "P1"})
    run(FIRST)
    run(FIRST, "--set", "pump=P2")
    run(FIRST)
    assert flows(postgres) == FIRST


def test_a_new_version_adds_its_column(run, tmp_path, postgres):
    write_task(tmp_path)
    run(FIRST)
    write_task(tmp_path, columns=[PUMP, TIME, FLOW, {"name": "unit", "value": "m3/h", "index": True}])
    run([("P1", 9, 9)])
    assert [row["unit"] for row in postgres.query("select unit from flows order by time")] == [None] * 4 + ["m3/h"]
    assert postgres.value("select count(*) from pg_indexes where tablename = 'flows'") == 2


@pytest.mark.parametrize("gap", [0, 20_000])
@pytest.mark.parametrize(("mode", "value", "status"), [("replace", 2, 0), ("keep_existing", 1, 0), ("insert", 1, 3)])
def test_one_key_twice(tagloom, tmp_path, postgres, mode, value, status, gap):
    records = [{"k": -1, "v": 1}, *({"k": k, "v": 0} for k in range(gap)), {"k": -1, "v": 2}]
    columns = [{"name": "k", "value": "[k]", "type": "int64", "key": True}, {"name": "v", "value": "[v]"}]
    write_records_task(tmp_path, records, columns, mode)
    tagloom("run", "task.json", status=status)
    assert postgres.value("select v from things where k = -1") == value
    assert postgres.value("select count(*) from things") == gap + 1


def test_composite_keys_are_not_joined(tagloom, tmp_path, postgres):
    columns = [{"name": name, "value": f"[{name}]", "key": True} for name in "xy"]
    write_records_task(tmp_path, [{"x": "a", "y": "bc"}, {"x": "ab", "y": "c"}], columns)
    for _ in range(2):
        tagloom("run", "task.json", status=0)
        assert postgres.value("select count(*) from things") == 2


def test_a_null_in_a_key_equals_null(run, tmp_path, postgres):
    (tmp_path / "owners.csv").write_text("Pump,Owner\nP1,Ann\nP1,Bo\n")
    steps = [{"lookup": "owners.csv", "keys": {"Pump": "[e.name]"}}]
    write_task(tmp_path, "keep_existing", columns=[PUMP, TIME, {"name": "owner", "value": "[Owner]"}], steps=steps)
    for _ in range(2):
        run([("P1", 0, 1), ("P2", 0, 1)])
        assert [row["owner"] for row in postgres.query("select owner from flows order by 1")] == ["Ann", "Bo", None]


EDGES = {
    "boolean": [True, False],
    "int32": [-(2**31), 2**31 - 1],
    "int64": [-(2**63), 2**63 - 1, 2**53 + 1],
    "float": [0.5, -3.0e38],
    "double": [5e-324, -1.7976931348623157e308, 0.1],
    "string": ["", "a\"b'c\\d\n\t\\N", "Süd 水 🌊", "x" * 100_000],
    "date": [date(1999, 12, 31), date(2000, 1, 1), date(1969, 7, 20)],
    "timestamp": [datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC), at(0.000001)],
    "json": [{"a": [1, None, "é"]}, []],
}


def test_edge_values_of_every_type_by_copy_and_by_merge(tagloom, tmp_path, postgres):
    rows = [{"k": k} | {t: (v[k] if k < len(v) else None) for t, v in EDGES.items()} for k in range(5)]
    columns = [{"name": "k", "value": "[k]", "type": "int32", "key": True}]
    columns += [{"name": name, "value": f"[{name}]", "type": name} for name in EDGES]
    write_records_task(tmp_path, json.loads(json.dumps(rows, default=lambda time: time.isoformat())), columns)
    for _ in range(2):
        tagloom("run", "task.json", status=0)
        assert postgres.query("select * from things order by k") == rows


def test_records_decide_the_columns(tagloom, tmp_path, postgres):
    long = "n" * 63
    write_records_task(tmp_path, [{"a": 1, long + "1": "x"}, {"a": 2.5, "b": True, long + "2": "y"}], None)
    tagloom("run", "task.json", status=0)
    rows = [list(row.values()) for row in postgres.query("select * from things order by a")]
    assert [{value for value in row if value is not None} for row in rows] == [{1, "x"}, {2.5, True, "y"}]


def test_trailing_nuls_are_padding_and_an_inner_one_is_a_reject(run, tmp_path, postgres):
    write_task(tmp_path, datatype="string")
    rejects = run([("P1", 0, "RUN\0\0"), ("P1", 1, "R\0N"), ("P1", 2, "STOP")], status=3)
    assert flows(postgres) == [("P1", 0, "RUN"), ("P1", 2, "STOP")]
    assert len(rejects) == 1


def test_tables_named_from_data_stay_names(run, tmp_path, postgres):
    postgres.query("create table t (x int)")
    pumps = ['a"; drop table t; --', "public.t", "../x", "n" * 63 + "1", "n" * 63 + "2", "it's \\ $1 @ #"]
    write_task(tmp_path, pumps=pumps, table="[e.path]")
    for value in (1, 2):
        run([(pump, second, value) for pump in pumps for second in range(2)])
    names = postgres.query("select oid::regclass::text from pg_class where obj_description(oid) like 'Tagloom%'")
    found = sorted(flows(postgres, name["oid"]) for name in names)
    assert found == [[(pump, 0, 2), (pump, 1, 2)] for pump in sorted(pumps)]
    assert postgres.value("select count(*) from t") == 0


def test_tables_appear_in_the_middle_of_a_run(run, tmp_path, postgres):
    write_task(tmp_path, table="day_[scope.gmttime.Format=dd]", rows={"every": "1s"})
    run([("P1", hour * 3600, hour) for hour in range(97)])
    counts = [postgres.value(f"select count(*) from day_0{day}") for day in range(1, 6)]
    assert counts == [86_400] * 4 + [1]


def test_eight_runs_on_an_empty_database(tagloom, tmp_path, postgres):
    pumps = [f"P{number}" for number in range(6)]
    write_task(tmp_path, "insert", pumps=pumps, table="[e.path]")
    for second in range(8):
        write_readings(tmp_path, [(pump, second, 1) for pump in pumps], f"{second}.jsonl")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda second: tagloom("run", "task.json", "--input", f"{second}.jsonl", status=0), range(8)))
    assert [len(flows(postgres, f'"{pump}"')) for pump in pumps] == [8] * 6


@pytest.mark.parametrize("mode", AFTER_BOTH)
def test_through_pgbouncer(run, tmp_path, postgres, mode):
    write_task(tmp_path, mode)
    with pgbouncer(postgres) as env:
        run(FIRST, env=env)
        run(SECOND, env=env, status=3 if mode == "insert" else 0)
    assert flows(postgres) == AFTER_BOTH[mode]


def write_back(folder, mode, name="doubler", **changes):
    mapping = {"write_back": [{"value": "[a]", "to": "[e.name].out"}]}
    output = {"endpoint": "postgres", "mode": mode} | ({"deviation": 0.1} if mode == "insert_compressed" else {})
    write_task(folder, mapping=mapping, output=output, name=name, **changes)


def archive(postgres):
    rows = postgres.query("select * from archive order by time, task, value")
    return [(int(row["time"].timestamp()) % 60, row["task"], row["value"]) for row in rows]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("insert", [(0, "a", 1), (0, "a", 5), (0, "b", 9), (1, "a", 20), (2, "a", 3), (2, "a", 7)]),
        ("insert_compressed", [(0, "a", 1), (0, "a", 5), (0, "b", 9), (1, "a", 20), (2, "a", 3), (2, "a", 7)]),
        ("replace", [(0, "a", 5), (2, "a", 7)]),
        ("keep_existing", [(0, "b", 9), (1, "a", 20), (2, "a", 3)]),
    ],
)
def test_a_second_write_back(run, tmp_path, postgres, mode, expected):
    write_back(tmp_path, "insert", "b")
    run([("P1", 0, 9)])
    write_back(tmp_path, mode, "a")
    run([("P1", 0, 1), ("P1", 1, 20), ("P1", 2, 3)])
    run([("P1", 0, 5), ("P1", 2, 7)])
    assert archive(postgres) == expected


@pytest.mark.parametrize(
    ("datatype", "value", "expected"),
    [
        ("string", "RUN", (None, "RUN", "good")),
        ("boolean", True, (1, None, "good")),
        ("int64", 2**53 + 1, (2**53, str(2**53 + 1), "good")),
        ("double", "I/O Timeout", (None, None, "bad")),
    ],
)
def test_the_archive_holds_every_kind_of_value(run, tmp_path, postgres, datatype, value, expected):
    write_back(tmp_path, "insert", datatype=datatype)
    run([("P1", 0, value)])
    assert [tuple(row.values()) for row in postgres.query("select * from archive")] == [
        ("P1.out", at(0), *expected, "doubler")
    ]
