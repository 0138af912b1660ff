"""Databricks and Snowflake from `run`, against local servers."""

import datetime

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.http_server import HANG_UP
from support.lakes import TOKEN, Databricks, Snowflake
from support.outputs import numbered, write_config, write_task

only_databricks = pytest.mark.parametrize("lake", [Databricks], indirect=True)
only_snowflake = pytest.mark.parametrize("lake", [Snowflake], indirect=True)


@pytest.fixture(params=[Databricks, Snowflake])
def lake(request, tmp_path):
    with request.param(tmp_path / "landing") as server:
        yield server


@pytest.fixture
def run(tagloom, lake, tmp_path):
    def run(records, status=0, credentials=None, command="run", **settings):
        env = write_config(tmp_path, lake.endpoints(**credentials or {}))
        return tagloom(command, write_task(tmp_path, records, endpoint="lake", **settings), env=env, status=status)

    return run


def loaded(lake, table="rows"):
    return sorted(next(iter(row.values())) for row in lake.rows(table))


def test_a_repeated_run_loads_nothing_twice(run, lake):
    for span in (range(5), range(5), range(5, 8)):
        run(numbered(span))
    assert loaded(lake) == list(range(8))
    assert len(lake.files()) == 2


def test_the_table_is_created_with_its_types_and_gains_a_new_column(run, lake):
    record = {"n": 2**53 + 1, "a `b'\" c": 0.1, "order": "2026-01-01T00:00:00.000001Z", "ok": True, "day": "2026-01-02"}
    types = dict(zip(record, ["int64", "double", "timestamp", "boolean", "date"], strict=True))
    run([record], types=types, table="ops.readings")
    run([record | {"note": "new"}], types=types | {"note": "string"}, table="ops.readings")
    values = [2**53 + 1, 0.1, datetime.datetime.fromisoformat(record["order"]), True, datetime.date(2026, 1, 2)]
    assert [list(row.values()) for row in lake.rows("readings")] == [[*values, None], [*values, "new"]]


def test_a_table_that_lacks_a_column_gets_no_rows(run, lake):
    lake.db.execute("create table plant.ops.rows (n bigint)")
    assert "unit" in run(numbered(range(3)), 1, create_table=False).stderr.lower()
    assert loaded(lake) == []


def test_names_and_dates_make_folders_of_one_table(run, lake):
    records = [{"n": day, "unit": "it's {files}", "at": f"2026-01-0{day}T23:00:00Z"} for day in (1, 2)]
    run(records, types={"n": "int64", "at": "timestamp"}, name="[unit]", partition_folders=True)
    assert [name.rpartition("/")[0] for name in lake.files()] == [f"copy/it's {{files}}/2026/01/0{n}" for n in (1, 2)]
    assert loaded(lake, "copy") == [1, 2]


@only_databricks
def test_a_statement_names_at_most_a_thousand_files(run, lake):
    batches = []
    lake.copy = lambda table, folder, names, _: batches.append(names)
    run(numbered(range(1001), 1001), name="[unit]")
    assert [len(names) for names in batches] == [1000, 1]


def test_none_only_lands_files(run, lake):
    run(numbered(range(3)), types=None, ingest="none")
    assert (len(lake.files()), lake.statements) == (1, [])


def test_custom_runs_its_statement_with_the_names_filled_in(run, lake):
    run(numbered(range(3)), ingest="custom", statement="create table {table} as select {folder} as a, [{files}] as b")
    (row,) = lake.rows("rows")
    assert row["a"] in ("/Volumes/plant/ops/landing/rows/", "@landing/rows/")
    assert [f"rows/{name}" for name in row["b"]] == lake.files()


@only_databricks
def test_a_view_shows_every_run_once(run, lake):
    for span in (range(3), range(3), range(3, 5)):
        run(numbered(span), ingest="view")
    assert loaded(lake) == list(range(5))


@only_snowflake
def test_what_cannot_be_loaded_is_refused(run, lake):
    assert "only Databricks" in run(numbered([1]), 2, ingest="view").stderr
    assert '"type"' in run(numbered([1]), 2, types=None).stderr
    assert (lake.files(), lake.requests) == ([], [])


def test_slow_statements_throttling_and_lost_answers_repeat_no_row(run, lake):
    def unreliable(request, answer):
        turn = len(lake.requests) % 3
        return (429, {}) if turn == 1 else (answer() and HANG_UP) if turn == 2 else answer()

    lake.polls, lake.intercept = 2, unreliable
    run(numbered(range(5)))
    assert loaded(lake) == list(range(5))


@only_databricks
def test_a_conflict_with_another_load_is_retried(run, lake):
    lake.failures = [("BAD_REQUEST", "[DELTA_CONCURRENT_APPEND] Files were added by a concurrent update")]
    run(numbered(range(5)))
    assert loaded(lake) == list(range(5))


def test_a_failed_statement_fails_the_run_and_the_next_loads_the_rows(run, lake):
    lake.failures = [("BAD_REQUEST", "no CREATE TABLE on schema ops")]
    assert "no CREATE TABLE on schema ops" in run(numbered(range(5)), 1).stderr
    run(numbered(range(5)))
    assert (loaded(lake), len(lake.files())) == (list(range(5)), 1)


@pytest.mark.parametrize("after_loading", [False, True])
def test_a_run_killed_around_its_load_is_finished_by_the_next(run, lake, tagloom, tmp_path, after_loading):
    reached, killed = lake.stall_loads(after_loading)
    task = write_task(tmp_path, numbered(range(5)), endpoint="lake")
    process = tagloom.start("run", task, env=write_config(tmp_path, lake.endpoints()))
    assert reached.wait(90)
    process.kill()
    killed.set()
    assert len(loaded(lake)) == 5 * after_loading
    run(numbered(range(5)))
    assert loaded(lake) == list(range(5))


def test_a_wrong_token_is_reported_and_not_shown(run):
    refusal = run(numbered([1]), 1, {"token": TOKEN + "-old"}).stderr
    assert "credentials" in refusal and TOKEN not in refusal


@only_databricks
def test_a_service_principal_fetches_its_token(run, lake):
    assert "authentication failed" in run(numbered([1]), 1, {"client_id": "client", "client_secret": "old"}).stderr
    run(numbered([1]), 0, {"client_id": "client", "client_secret": "client-secret"})
    assert loaded(lake) == [1]


@only_snowflake
def test_a_key_pair_signs_its_token(run, lake, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    lake.public_key = key.public_key()
    encryption = serialization.BestAvailableEncryption(b"phrase")
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
    (tmp_path / "key.p8").write_bytes(pem)
    credentials = {"account": "xy123.eu-west-1", "user": "etl", "private_key_file": str(tmp_path / "key.p8")}
    assert "private_key_password" in run(numbered([1]), 1, credentials).stderr
    run(numbered([1]), 0, credentials | {"private_key_password": "phrase"})
    assert loaded(lake) == [1]


def test_check_shows_the_table_and_the_folder(run, lake):
    shown = run(numbered([1]), command="check", partition_folders=True).stdout
    assert "plant.ops.rows" in shown and "landing/rows/yyyy/MM/dd" in shown
    assert lake.requests == []
