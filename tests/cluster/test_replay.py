"""Replays and new versions, beside the live flow."""

from collections import Counter

from support.basics import wait_for
from support.station import HOUR, MINUTE, OUTPUTS, SECOND


def between(rows, start, end):
    return Counter({row: count for row, count in rows.items() if start <= row[0] < end})


def test_a_version_takes_over_at_one_time_and_a_replay_carries_it_back(cluster, station):
    station.send_span(-4 * HOUR, -2 * HOUR, [*station.tags, "P4.PT"])
    cluster.start()
    station.apply(*OUTPUTS)
    station.assert_right(*OUTPUTS)
    old_task = station.folder / "old"
    old_task.mkdir()
    for name in ("replace.json", "pumps.json", "crews.csv"):
        (old_task / name).write_bytes((station.folder / name).read_bytes())

    station.write_model(5)
    station.write_crews("Night")
    station.apply(*OUTPUTS, power="[p] * 3", keep="coalesce([p], 0) != 1")
    for name in OUTPUTS:
        cluster.wait(name)
    # The new pump stays silent, so its rows hold a value from before the version.
    station.send_span(-2 * HOUR, -HOUR, station.tags[:4])
    station.send([{"tag": "P0.PT", "time": station.now - 3 * HOUR, "value": 50}])
    takeover = station.now - 2 * HOUR - 30 * SECOND + 1
    old, new = station.answer("old/replace"), station.answer("replace")
    station.assert_right(*OUTPUTS, expected=between(old, 0, takeover) + between(new, takeover, station.now))

    for name in OUTPUTS:
        station.replay(name, -210 * MINUTE, 0)
    replayed = station.now - 210 * MINUTE
    station.assert_right(*OUTPUTS, expected=between(old, 0, replayed) + between(new, replayed, station.now))
    assert not any(worker.log().count("started") > 1 for worker in cluster.workers)


def test_a_replay_mends_a_table_and_spares_other_rows(cluster, postgres, station):
    station.send_span(-2 * HOUR, 0)
    cluster.start()
    station.apply("replace")
    expected = station.rows("replace")
    postgres.query("update rows_replace set power = -1 where pump = 'P1'")
    postgres.query("delete from rows_replace where pump = 'P2'")
    postgres.query("insert into rows_replace (at, pump) values (%s, 'theirs')", [station.now - HOUR])
    theirs = Counter([(station.now - HOUR, "theirs", None, None, None)])

    station.replay("replace", -2 * HOUR, 0, "--mode", "keep_existing", "--wait")
    assert postgres.value("select count(*) from rows_replace") == len(expected) + 1
    assert postgres.value("select max(power) from rows_replace where pump = 'P1'") == -1

    station.replay("replace", -HOUR, 0, "--into", "copy", "--wait")
    assert station.rows("replace", "copy") == between(expected, station.now - HOUR, station.now)
    assert postgres.value("select max(power) from rows_replace where pump = 'P1'") == -1

    station.replay("replace", -2 * HOUR, 0, "--wait")
    station.assert_right("replace", expected=expected + theirs)
    assert [job["state"] for job in station.status("replace")["jobs"]] == ["done"] * 4


def test_a_replay_survives_a_crash_while_live_rows_come(cluster, postgres, station):
    station.send_span(-24 * HOUR, -HOUR, step=10 * SECOND)
    cluster.start()
    station.apply("insert")
    cluster.wait("insert")
    station.apply("insert", power="[p] + 1")
    cluster.wait("insert")
    with postgres.connect(autocommit=False) as holder:
        holder.execute("lock table rows_insert")
        station.replay("insert", -24 * HOUR, 0)
        blocked = "select count(*) from pg_locks where not granted and relation = 'rows_insert'::regclass"
        wait_for(lambda: postgres.value(blocked) > 0, "the replay to reach the table")
        cluster.kill_worker()
        station.send_span(-HOUR, 0)
    station.assert_right("insert")


def test_the_work_topic_is_trimmed_and_a_held_value_outlives_it(cluster, kafka, station):
    cluster.env["TAGLOOM_MEMORY"] = "1MB"
    station.send_span(-30 * HOUR, -30 * HOUR + 1)
    station.send_span(-30 * HOUR, -HOUR, station.tags[:4], step=5 * SECOND)
    cluster.start(workers=1)
    station.apply("replace", repair_horizon="2h", shards=1, rows={"every": "1m", "max_gap": "2d"})
    station.assert_right("replace")
    [work] = [topic for topic in kafka.topics() if topic.startswith(cluster.name) and topic.endswith(".work")]
    wait_for(lambda: kafka.read(work)[0].offset() > 0, "the work topic to be trimmed")

    cluster.stop_worker()
    cluster.add_worker()
    station.send([{"tag": "P0.PT", "time": station.now - 2 * HOUR, "value": 50}])
    station.send_span(-HOUR, 0, station.tags[:4])
    station.assert_right("replace")
    station.replay("replace", -30 * HOUR, 0)
    station.assert_right("replace")
