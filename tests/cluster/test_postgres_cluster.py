"""Workers and PostgreSQL: repairs, takeovers, locks and new versions."""

import json
import signal

import pytest

from support.basics import wait_for
from support.inputs import at
from support.pgbouncer import pgbouncer
from support.pumps import FLOW, PUMP, TIME, flows, reading, write_task

PUMPS = [f"P{number}" for number in range(8)]
TASKS = {mode: {"mode": mode, "table": mode} for mode in ("replace", "insert", "keep_existing")}
TASKS["back"] = {"mode": "insert", "mapping": {"write_back": [{"value": "[a]", "to": "[e.name].out"}]}}
ARCHIVE = "(select left(tag, 2) as pump, time, value as flow from archive) a"
OWN = "from pg_stat_activity where datname = current_database() and "
COPYING = "select pid " + OWN + "query like 'copy%' and "


class Feed:
    """Publishes readings, and knows the rows that they should give."""

    def __init__(self, kafka):
        self.kafka = kafka
        self.topic = kafka.create("readings")
        self.values = {}
        self.settings = {"source": {"topic": self.topic}, "pumps": PUMPS, "lateness": "0s", "idle_after": "250ms"}

    def publish(self, seconds, value=1):
        readings = [(pump, second, value) for second in seconds for pump in PUMPS]
        self.kafka.produce(self.topic, [json.dumps(reading(*one)) for one in readings])
        self.values |= {(pump, second): value for pump, second, value in readings}

    def rows(self):
        return sorted((*key, value) for key, value in self.values.items())


@pytest.fixture
def feed(kafka):
    return Feed(kafka)


def apply(cluster):
    cluster.run("apply", "task.json")
    cluster.wait("flows")


def apply_each_mode(cluster, feed, folder):
    for name, task in TASKS.items():
        write_task(folder, name=name, **task, **feed.settings)
        cluster.run("apply", "task.json")
    settle(cluster)


def settle(cluster):
    for name in TASKS:
        cluster.wait(name)


def test_each_mode_survives_a_kill_between_its_rows_and_its_checkpoint(cluster, feed, tmp_path, postgres):
    tables = ("replace", "insert", "keep_existing", ARCHIVE)
    feed.publish(range(3))
    first = feed.rows()
    apply_each_mode(cluster.start(workers=1), feed, tmp_path)
    with postgres.connect(autocommit=False) as other:
        other.execute("lock table tagloom_checkpoints_v1 in share mode")
        feed.publish(range(3, 6))
        waiting = "select pid " + OWN + "backend_xid is not null and wait_event_type = 'Lock'"
        wait_for(lambda: postgres.query(waiting), "rows to wait for their checkpoint")
        cluster.kill_worker()
    assert [flows(postgres, table) for table in tables] == [first] * 4
    cluster.add_worker()
    settle(cluster)
    postgres.query("select pg_terminate_backend(pid) " + OWN + "application_name = 'tagloom'")
    feed.publish(range(6, 9))
    settle(cluster)
    assert [flows(postgres, table) for table in tables] == [feed.rows()] * 4


def test_each_mode_through_pgbouncer_with_a_correction_and_a_replay(cluster, feed, tmp_path, postgres):
    feed.publish(range(10))
    first = feed.rows()
    with pgbouncer(postgres) as env:
        cluster.env |= env
        apply_each_mode(cluster.start(workers=2), feed, tmp_path)
        feed.publish([3], 2)
        settle(cluster)
        assert [flows(postgres, table) for table in ("replace", "insert", ARCHIVE)] == [feed.rows()] * 3
        assert flows(postgres, "keep_existing") == first

        postgres.query("update archive set value = -1; delete from replace where pump = 'P1'")
        postgres.query("update replace set flow = null where pump = 'P2'")
        for name in ("back", "replace"):
            cluster.run("replay", name, "--from", at(0).isoformat(), "--to", at(10).isoformat(), "--wait")
        assert [flows(postgres, table) for table in ("replace", ARCHIVE)] == [feed.rows()] * 2


def test_a_repair_under_insert_spares_a_row_that_was_there_first(cluster, feed, tmp_path, postgres):
    postgres.query("create table flows (time timestamptz, pump text, flow float8, primary key (time, pump))")
    postgres.query("insert into flows values (%s, 'P0', 99)", [at(1)])
    write_task(tmp_path, "insert", **feed.settings)
    feed.publish(range(3))
    apply(cluster.start(workers=1))
    feed.publish([1], 2)
    cluster.wait("flows")
    feed.values["P0", 1] = 99
    assert flows(postgres) == feed.rows()
    assert "duplicate_key" in cluster.run("rejects", "flows").stdout


def test_a_new_version_adds_its_column_and_delete_leaves_only_the_rows(cluster, feed, tmp_path, postgres):
    write_task(tmp_path, **feed.settings)
    feed.publish(range(3))
    apply(cluster.start(workers=2))
    write_task(tmp_path, columns=[PUMP, TIME, FLOW, {"name": "unit", "value": "m3/h"}], **feed.settings)
    apply(cluster)
    feed.publish(range(3, 6))
    cluster.wait("flows")
    assert flows(postgres) == feed.rows()
    assert postgres.value("select count(unit) from flows where time = %s", [at(5)]) == len(PUMPS)

    cluster.run("delete", "flows")
    wait_for(lambda: postgres.value("select count(*) from tagloom_checkpoints_v1") == 0, "the checkpoints to go")
    assert flows(postgres) == feed.rows()


def test_a_worker_frozen_in_a_copy_is_fenced_and_loses_its_locks(cluster, feed, tmp_path, postgres):
    write_task(tmp_path, "insert", **feed.settings)
    feed.publish(range(3))
    apply(cluster.start(workers=1))
    frozen = cluster.workers[0]
    with postgres.connect(autocommit=False) as other:
        other.execute("lock table flows in share mode")
        feed.publish(range(3, 6))
        wait_for(lambda: postgres.query(COPYING + "wait_event_type = 'Lock'"), "a COPY to wait for the lock")
        frozen.signal(signal.SIGSTOP)
    try:
        cluster.add_worker()
        wait_for(lambda: flows(postgres) == feed.rows(), "the other worker to take over")
        wait_for(lambda: not postgres.query(COPYING + "state = 'active'"), "the frozen COPY to be ended")
    finally:
        frozen.signal(signal.SIGCONT)
    feed.publish(range(6, 9))
    cluster.wait("flows")
    assert flows(postgres) == feed.rows()
    assert "duplicate_key" not in cluster.run("rejects", "flows").stdout


def test_a_long_lock_on_the_table_costs_only_time(cluster, feed, tmp_path, postgres):
    write_task(tmp_path, "insert", **feed.settings)
    feed.publish(range(3))
    apply(cluster.start(workers=1))
    with postgres.connect(autocommit=False) as other:
        other.execute("lock table flows")
        feed.publish(range(3, 6))
        wait_for(lambda: "holds a lock on public.flows" in cluster.workers[0].log(), "the worker to name the lock")
    cluster.wait("flows")
    assert flows(postgres) == feed.rows()
    assert "duplicate_key" not in cluster.run("rejects", "flows").stdout


def test_another_session_that_takes_the_tasks_advisory_lock_does_not_block_it(cluster, feed, tmp_path, postgres):
    write_task(tmp_path, **feed.settings)
    feed.publish(range(3))
    apply(cluster.start(workers=1))
    marks = "select classid::int, objid::int from pg_locks join pg_database d on d.oid = database"
    marks += " where locktype = 'advisory' and datname = current_database()"
    with postgres.connect() as holder:
        with postgres.connect(autocommit=False) as other:
            other.execute("lock table flows")
            feed.publish(range(3, 6))
            wait_for(lambda: postgres.query(marks), "the worker to mark its transaction")
            [mark] = postgres.query(marks)
        holder.execute("select pg_advisory_lock(%(classid)s, %(objid)s)", mark)
        feed.publish(range(6, 9))
        cluster.wait("flows")
        assert flows(postgres) == feed.rows()
