"""Late readings repair tables and topics until they equal the bounded run."""

import json

import pytest

from support.basics import wait_for
from support.station import DAY, HOUR, MINUTE, OUTPUTS, SECOND, iso


def test_an_outage_upload_a_correction_and_an_exact_repeat(cluster, kafka, station):
    gateway, others = station.tags[:2], station.tags[2:]
    station.send_span(-4 * HOUR, -3 * HOUR)
    station.send_span(-3 * HOUR, -HOUR, others)
    station.send_span(-HOUR, 0)
    cluster.start()
    station.apply(*OUTPUTS)
    station.assert_right(*OUTPUTS)

    station.send_span(-3 * HOUR, -HOUR, gateway)
    station.assert_right(*OUTPUTS)
    assert station.status("replace")["removed_rows"] > 0

    correction = {"tag": "P3.PT", "time": station.now - 2 * HOUR, "value": 99}
    before = len(kafka.read(station.rows_topic))
    station.send([correction])
    station.assert_right(*OUTPUTS)
    assert len(kafka.read(station.rows_topic)) == before + 1

    station.send([correction])
    station.assert_right("topic")
    assert len(kafka.read(station.rows_topic)) == before + 1


def test_history_that_is_in_order_until_its_end_has_no_horizon(cluster, station):
    station.send_span(-20 * DAY, 0)
    station.send_span(-20 * DAY, -20 * DAY + HOUR)
    cluster.start()
    station.apply("insert", "topic", repair_horizon="1h", rows={"every": "5m"})
    station.assert_right("insert", "topic")


@pytest.mark.parametrize("sample", ["previous", "interpolated", "time_average"])
def test_a_gateway_that_is_always_an_hour_late_holds_no_live_row_back(cluster, station, sample):
    gateway, others = station.tags[:1], station.tags[1:]
    station.send_span(-5 * HOUR, -4 * HOUR)
    station.send_span(-4 * HOUR, -3 * HOUR, others)
    cluster.start()
    station.apply("replace", "topic", sample=sample)
    cluster.wait("replace")
    for start in range(-3 * HOUR, -2 * HOUR, 15 * MINUTE):
        station.send_span(start - HOUR, start - HOUR + 15 * MINUTE, gateway)
        station.send_span(start, start + 15 * MINUTE, others)
        live = station.now + start + 10 * MINUTE
        wait_for(lambda live=live: station.postgres.value("select max(at) from rows_replace") >= live, "live rows")
    station.send_span(-2 * HOUR, -2 * HOUR + 1, others)
    expected = station.answer("replace")
    if sample == "time_average":
        expected = type(expected)(row for row in expected if row[0] < station.now - 2 * HOUR)
    station.assert_right("replace", "topic", expected=expected)


def test_a_months_backfill_sorted_by_tag_in_little_memory(cluster, station):
    station.send_span(-HOUR, 0)
    cluster.env["TAGLOOM_MEMORY"] = "1MB"
    cluster.start()
    station.apply("insert", "topic", repair_horizon="40d", rows={"every": "1h"})
    station.assert_right("insert", "topic")
    station.send(station.readings(station.tags, station.now - 30 * DAY, station.now - HOUR, 2 * MINUTE))
    station.assert_right("insert", "topic")


def test_a_frame_appears_between_two_written_readings(cluster, station):
    def run(minute, value):
        return {"tag": "P0.PT", "time": station.now - HOUR + minute * MINUTE, "value": value}

    station.send([run(0, 0), run(10, 0), run(20, 1), run(30, 0)])
    cluster.start(workers=1)
    station.apply("replace", rows={"frames": {"while": "[p] = 1"}})
    station.assert_right("replace")
    station.send([run(4, 1)])
    assert sorted(row[0] for row in station.rows("replace")) == [run(4, 1)["time"], run(20, 1)["time"]]
    station.send([run(10, 1)])
    assert [row[0] for row in station.rows("replace")] == [run(4, 1)["time"]]


def test_a_reading_from_the_far_future_is_a_reject_and_a_fast_clock_makes_no_one_late(cluster, kafka, station):
    station.send_span(-2 * HOUR, -HOUR)
    cluster.start(workers=1)
    station.apply("topic", idle_after="1m", lateness="1m", rows={"on": ["p"]})
    wait_for(lambda: station.status("topic")["readings"] > 0, "the history")
    station.send([{"tag": "P0.PT", "time": "2036-01-01T00:00:00Z", "value": 1}])
    station.send([{"tag": "P1.PT", "time": station.now + 6 * HOUR, "value": 1}])
    wait_for(lambda: station.status("topic")["rejects"] == 1, "the reject")
    # A partition whose hour of old readings came after the others' would be late in its own right.
    cluster.stop_worker()
    station.send_span(-HOUR, 0, step=10 * SECOND)
    cluster.add_worker()
    station.apply("topic", rows={"on": ["p"]})
    cluster.wait("topic")
    assert station.status("topic")["repaired_rows"] == 0
    assert max(row["at"] for row in kafka.rows(station.rows_topic)) == station.now - 10 * SECOND


def test_past_the_horizon_a_reading_is_a_reject_until_its_window_is_replayed(cluster, station):
    station.send_span(-6 * HOUR, 0, step=5 * MINUTE)
    cluster.start(workers=1)
    station.apply("replace", repair_horizon="1h")
    before = station.rows("replace")
    station.send([{"tag": "P0.PT", "time": station.now - 5 * HOUR + MINUTE, "value": 0}])
    station.assert_right("replace", expected=before, rejects=1)
    status = station.status("replace")
    assert status["rejects_by_reason"] == {"too_late": 1}
    assert status["redo"]["from"] == iso(station.now - 5 * HOUR + MINUTE)

    cluster.run("replay", "replace", "--from", status["redo"]["from"], "--to", status["redo"]["to"], "--wait")
    assert station.rows("replace") == station.answer("replace") != before
    assert station.status("replace")["redo"] is None


def test_rows_that_cannot_be_rewritten_are_rejects(cluster, station):
    station.send_span(-HOUR, 0, step=5 * MINUTE)
    cluster.start(workers=1)
    station.apply("replace", output={"endpoint": "postgres", "mode": "keep_existing"})
    before = station.rows("replace")
    station.send([{"tag": "P0.PT", "time": station.now - 27 * MINUTE, "value": 99}])
    station.assert_right("replace", expected=before, rejects=2)
    assert station.status("replace")["redo"]["from"] == iso(station.now - 27 * MINUTE)
    listed = cluster.run("rejects", "replace", "--json").stdout
    assert {reject["reason"] for reject in json.loads(listed)["rejects"]} == {"late_change"}


def test_a_frame_whose_end_a_correction_undoes_is_not_added_again(cluster, station):
    def run(minute, value):
        return {"tag": "P0.PT", "time": station.now - HOUR + minute * MINUTE, "value": value}

    station.send([run(0, 1), run(10, 0), run(15, 1), run(16, 1)])
    cluster.start(workers=1)
    output = {"endpoint": "postgres", "mode": "keep_existing"}
    station.apply("replace", rows={"frames": {"while": "[p] = 1"}}, output=output)
    before = station.rows("replace")
    station.send([run(10, 1)])
    station.assert_right("replace", expected=before, rejects=1)
    cluster.kill_worker()
    cluster.add_worker()
    station.send([run(20, 0)])
    station.assert_right("replace", expected=before, rejects=2)
    assert station.status("replace")["rows"] == 1


def test_a_late_reading_flows_through_two_chained_tasks(cluster, station, tmp_path):
    writer = json.loads(station.write_task("replace").read_text())
    writer |= {"name": "writer", "mapping": {"write_back": [{"value": "[power]", "to": "[pump.name].KW"}]}}
    del writer["output"]
    (tmp_path / "writer.json").write_text(json.dumps(writer))
    reader = json.loads(station.write_task("replace").read_text())
    reader["pattern"]["p"] = {"tag": "[pump.name].KW"}
    station.send_span(-HOUR, 0, step=5 * MINUTE)
    cluster.start()
    cluster.run("apply", "writer.json")
    cluster.wait("writer")
    (tmp_path / "replace.json").write_text(json.dumps(reader))
    cluster.run("apply", "replace.json")
    station.assert_right("replace")

    station.send([{"tag": "P0.PT", "time": station.now - 27 * MINUTE, "value": 100}])
    cluster.wait("writer")
    station.assert_right("replace")
    assert [row[2] for row in station.rows("replace")].count(400) == 2
