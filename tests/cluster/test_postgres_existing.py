"""`run` into tables that someone else made, and a server that says no."""

import json
from decimal import Decimal

import psycopg
import pytest

from support.basics import unique, wait_for
from support.inputs import at
from support.pumps import FLOW, PUMP, TIME, flows, run_on, write_readings, write_task

KEYED = "create table flows (time timestamptz, pump text, flow {}, primary key (pump, time))"


def refusal(tagloom, **options):
    write_readings(tagloom.folder, [("P1", 0, 1)])
    return tagloom("run", "task.json", status=1, **options).stderr


@pytest.mark.parametrize(("mode", "value", "status"), [("replace", 2, 0), ("keep_existing", 1, 0), ("insert", 1, 3)])
@pytest.mark.parametrize(
    "definition",
    [
        "create table flows (n int generated always as identity primary key, time timestamptz, pump text, flow float8)",
        KEYED.format("float8") + " partition by list (pump); create table rest partition of flows default",
        "create table raw (time timestamptz, pump varchar(9), flow real); create view flows as select * from raw",
    ],
    ids=["no unique index", "partitioned", "view"],
)
def test_each_mode_gives_the_right_rows(tagloom, tmp_path, postgres, definition, mode, value, status):
    postgres.query(definition + "; insert into flows (time, pump, flow) values ('2026-01-01 00:00:01Z', 'other', 7)")
    write_task(tmp_path, mode)
    run_on(tagloom, [("P1", 0, 1)])
    run_on(tagloom, [("P1", 0, 2), ("P1", 2, 3)], status=status)
    assert sorted(flows(postgres)) == [("P1", 0, value), ("P1", 2, 3), ("other", 1, 7)]


@pytest.mark.parametrize("mode", ["replace", "insert"])
def test_rows_that_break_a_constraint_are_rejects_and_the_others_land(tagloom, tmp_path, postgres, mode):
    postgres.query(KEYED.format("float8 check (flow >= 0)"))
    write_task(tmp_path, mode)
    readings = [("P1", second, -1 if second in (0, 7, 8, 4999) else second) for second in range(5000)]
    rejects = run_on(tagloom, readings, status=3)
    assert flows(postgres) == [reading for reading in readings if reading[2] >= 0]
    assert [reject["reason"] for reject in rejects] == ["refused_row"] * 4
    assert "flows_flow_check" in rejects[0]["message"]
    assert json.loads(rejects[1]["original"]) == {"pump": "P1", "time": "2026-01-01T00:00:07Z", "flow": -1}


def test_a_deferred_constraint_rejects_only_its_row(tagloom, tmp_path, postgres):
    postgres.query("create table allowed as select 1::float8 as flow; alter table allowed add primary key (flow)")
    postgres.query(KEYED.format("float8 references allowed deferrable initially deferred"))
    write_task(tmp_path)
    assert len(run_on(tagloom, [("P1", 0, 1), ("P1", 1, 2)], status=3)) == 1
    assert flows(postgres) == [("P1", 0, 1)]


@pytest.mark.parametrize(
    ("declared", "good", "stored", "bad"),
    [
        ("bigint", 1e17, 10**17, 1.5),
        ("smallint", 7, 7, 40000),
        ("numeric(20,17)", 0.30000000000000004, Decimal("0.30000000000000004"), 1000),
        ("real", 0.5, 0.5, 1e300),
        ("varchar(3)", 1.5, "1.5", 12.25),
    ],
)
def test_values_are_converted_or_rejected(tagloom, tmp_path, postgres, declared, good, stored, bad):
    postgres.query(KEYED.format(declared))
    write_task(tmp_path)
    for _ in range(2):
        assert len(run_on(tagloom, [("P1", 0, good), ("P1", 1, bad)], status=3)) == 1
        assert flows(postgres) == [("P1", 0, stored)]


def test_other_types_schemas_and_spellings(tagloom, tmp_path, postgres):
    postgres.query(
        "create schema plant; create type state as enum ('RUN', 'STOP'); create domain code as varchar(2);"
        'create table plant.flows ("Time" timestamp, "PUMP" code, flow state, note text default \'kept\','
        ' unique ("Time", "PUMP"))'
    )
    write_task(tmp_path, pumps=["P1", "P100"], datatype="string", table="plant.flows")
    for value in ("STOP", "RUN"):
        assert len(run_on(tagloom, [("P1", 0, value), ("P1", 1, "odd"), ("P100", 0, value)], status=3)) == 2
    rows = [tuple(row.values()) for row in postgres.query("select * from plant.flows")]
    assert rows == [(at(0).replace(tzinfo=None), "P1", "RUN", "kept")]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("time timestamptz, pump text, flow date", 'column "flow" of the table public.flows is date'),
        ("time timestamptz, pump text, flwo float8", 'no column "flow" (did you mean "flwo"?)'),
        ("time timestamptz, pump text, flow float8, site text not null", 'needs a value in its column "site"'),
        ("time timestamptz, pump text, flow float8 generated always as (1) stored", 'generates its column "flow"'),
    ],
)
def test_a_table_that_does_not_suit_is_refused_untouched(tagloom, tmp_path, postgres, columns, cause):
    postgres.query(f"create table flows ({columns})")
    write_task(tmp_path)
    assert cause in refusal(tagloom)
    assert cause in refusal(tagloom)
    assert postgres.value("select count(*) from flows") == 0


def test_a_table_that_the_task_has_written_takes_a_new_versions_column(tagloom, tmp_path, postgres):
    postgres.query(KEYED.format("float8"))
    write_task(tmp_path)
    run_on(tagloom, [("P1", 0, 1)])
    write_task(tmp_path, columns=[TIME, PUMP, FLOW, {"name": "unit", "value": "m3/h"}])
    run_on(tagloom, [("P1", 0, 1)])
    assert postgres.value("select unit from flows") == "m3/h"


@pytest.fixture
def role(postgres):
    name = unique("role")
    postgres.query(f"create role {name} login")
    yield name
    postgres.query(f"drop owned by {name}; drop role {name}")


def test_a_missing_permission_is_reported_as_that(tagloom, tmp_path, postgres, role):
    write_task(tmp_path, "insert")
    assert "permission denied for schema public" in refusal(tagloom, env={"PGUSER": role})
    postgres.query(KEYED.format("float8"))
    assert f'the role "{role}" lacks a permission' in refusal(tagloom, env={"PGUSER": role})
    postgres.query(f"grant insert on flows to {role}")
    run_on(tagloom, [("P1", 0, 1)], env={"PGUSER": role})
    assert flows(postgres) == [("P1", 0, 1)]


def test_only_a_role_that_may_write_to_a_table_can_name_its_writers(tagloom, tmp_path, postgres, role):
    postgres.query(f"grant create on schema public to {role}")
    write_task(tmp_path)
    run_on(tagloom, [("P1", 0, 1), ("P1", 1, 2), ("P1", 2, 3)], env={"PGUSER": role})
    with pytest.raises(psycopg.errors.CheckViolation):
        postgres.query("set role pg_read_all_data; insert into tagloom_writers_v1 values ('flows', 'other')")
    run_on(tagloom, [("P1", 0, 1), ("P1", 2, 3)], env={"PGUSER": role})
    assert flows(postgres) == [("P1", 0, 1), ("P1", 2, 3)]
    # As pg_dump reads it.
    postgres.query("set role pg_read_all_data; set row_security = off; select * from tagloom_writers_v1")


def test_a_task_under_another_role_adds_itself_to_the_writers(tagloom, tmp_path, postgres, role):
    write_task(tmp_path)
    run_on(tagloom, [("P1", 0, 1), ("P1", 2, 3)])
    write_task(tmp_path, name="other")
    assert "INSERT on public.flows" in refusal(tagloom, env={"PGUSER": role})
    postgres.query(f"grant insert on flows to {role}")
    run_on(tagloom, [("P2", 1, 9)], env={"PGUSER": role})
    write_task(tmp_path)
    run_on(tagloom, [("P1", 0, 1), ("P1", 2, 3)])
    assert flows(postgres) == [("P1", 0, 1), ("P1", 2, 3), ("P2", 1, 9)]


def test_a_lock_on_the_table_only_delays_a_run(tagloom, tmp_path, postgres):
    postgres.query(KEYED.format("float8"))
    write_task(tmp_path)
    write_readings(tmp_path, [("P1", 0, 1)])
    with postgres.connect(autocommit=False) as other:
        other.execute("lock table flows")
        process = tagloom.start("run", "task.json")
        wait_for(lambda: "waiting for another session's lock" in process.log(), "the run to say that it waits")
    assert process.popen.wait(60) == 0
    assert flows(postgres) == [("P1", 0, 1)]


@pytest.mark.parametrize("password", ["hunter2", "x@hunter2", "x/hunter2", "%hunter2"])
def test_a_server_that_is_down_is_named_and_the_password_is_not(tagloom, tmp_path, closed_port, password):
    url = f"postgresql://etl:{password}@127.0.0.1:{closed_port}/plant"
    (tmp_path / "config.json").write_text(json.dumps({"endpoints": {"db": {"type": "postgres", "url": url}}}))
    write_task(tmp_path, output={"endpoint": "db"})
    message = refusal(tagloom, env={"TAGLOOM_CONFIG": "config.json"})
    assert "hunter2" not in message
    assert (f"127.0.0.1:{closed_port}" if password == "hunter2" else "is not valid") in message
