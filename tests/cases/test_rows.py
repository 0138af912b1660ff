"""When a match has a row, and what its slots hold in it."""

import json
from datetime import datetime

import pytest

from support.inputs import START_SECONDS, write_readings
from support.rows import assert_rows_equal, parse_jsonl
from support.series import run_rows, write_task

DAY = 86400
A = {"a": {}}
VALUE = ["[a]", "[a.quality]"]


def test_on_gives_a_row_at_each_distinct_time_of_the_named_slots(tagloom):
    readings = [("b", 5, 50), ("a", 3, 1), ("c", 4, 7), ("a", 5, 2), ("a", 9, None, "bad")]
    slots = {"a": {}, "b": {}, "c": {}}
    rows = run_rows(tagloom, readings, slots, {"on": ["a", "B"]}, ["[a]", "[b]", "[c]"])
    assert rows == [(3, 1, None, None), (5, 2, 50, 7), (9, None, 50, 7)]
    assert [row[0] for row in run_rows(tagloom, readings, slots, {}, [])] == [3, 4, 5, 9]


def test_previous_holds_until_stale_and_a_window_keeps_earlier_readings(tagloom):
    readings = [("a", 1, 5, "uncertain"), ("b", 40, 0)]
    task = readings, {"a": {"stale_after": "19s"}, "b": {}}, {"every": "10s"}, [*VALUE, "[a.utcsec]"]
    held = [(10, 5, "uncertain", START_SECONDS + 1), (20, 5, "uncertain", START_SECONDS + 1)]
    assert run_rows(tagloom, *task) == [
        *held,
        (30, None, "bad", START_SECONDS + 1),
        (40, None, "bad", START_SECONDS + 1),
    ]
    assert (
        run_rows(tagloom, *task, words=["--from", "2026-01-01T00:00:20Z", "--to", "2026-01-01T00:00:30Z"]) == held[1:]
    )


def test_a_silence_has_no_rows_and_is_not_walked(tagloom):
    readings = [("a", -50 * 365 * DAY, 1), ("a", 0, 2)]
    rows = run_rows(tagloom, readings, A, {"every": "1ms", "max_gap": "2ms"}, ["[a]"])
    assert [row[1] for row in rows] == [1, 1, 1, 2]


def test_interpolation(tagloom):
    readings = [("a", 0, 0), ("a", 20, 10, "uncertain"), ("a", 35, None, "bad"), ("a", 45, 7), ("a", 80, 42)]
    rows = run_rows(tagloom, readings, {"a": {"sample": "interpolated"}}, {"every": "10s", "reach": "20s"}, VALUE)
    expected = [(0, "good"), (5, "uncertain"), (10, "uncertain"), (10, "uncertain"), (None, "bad")]
    expected += [(7, "uncertain"), (22, "good"), (32, "good"), (42, "good")]
    assert_rows_equal([row[1:] for row in rows], expected)


MINUTE = [("a", -10, 100), ("a", 15, 4), ("a", 30, 10), ("a", 45, 1), ("a", 60, 13)]


@pytest.mark.parametrize(
    ("sample", "value"),
    {
        "average": 5,
        "time_average": 28.75,
        "total": 1725,
        "minimum": 1,
        "maximum": 10,
        "range": 9,
        "count": 3,
        "start": 4,
        "end": 1,
        "delta": -3,
        "stddev": 21**0.5,
        "percent_good": 100,
        "percent_bad": 0,
    }.items(),
)
def test_each_aggregate(tagloom, sample, value):
    rows = run_rows(tagloom, MINUTE, {"a": {"sample": sample}}, {"every": "1m"}, VALUE)
    assert [row[0] for row in rows] == [-60, 0, 60]
    assert_rows_equal([rows[1]], [(0, value, "good")])


def test_a_stepped_time_average_carries_in_the_value_from_before(tagloom):
    readings = [("a", 30, 10), ("a", 105, 40), ("a", 120, 40)]
    assert run_rows(tagloom, readings, {"a": {"sample": "time_average"}}, {"every": "1m"}, VALUE) == [
        (0, 10, "bad"),
        (60, 17.5, "good"),
        (120, 40, "bad"),
    ]


def test_a_slope_is_drawn_only_across_max_gap(tagloom):
    task = [("a", 0, 0), ("a", 20, 20)], {"a": {"sample": "time_average"}}
    for gap, first in (("20s", 5), ("19s", 0)):
        rows = run_rows(tagloom, *task, {"every": "10s", "max_gap": gap}, ["[a]"], {"a": {"stepped": False}})
        assert rows[0] == (0, first)


def test_a_total_covers_only_known_time_and_converts_its_unit(tagloom):
    readings = [("a", 0, 2000), ("a", 3600, 4000), ("b", 8100, 0), ("a", 7200, 4000)]
    slots = {"a": {"sample": "total", "stale_after": "30m"}, "b": {}}
    rows = run_rows(tagloom, readings, slots, {"every": "1h"}, ["[a.value.Uom=kWh]"], {"a": {"uom": "W"}})
    assert_rows_equal(rows, [(0, 1.0), (3600, 2.0), (7200, 1.0)])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (2, "bad")),
        ({"percent_bad": 50}, (2, "uncertain")),
        ({"percent_bad": 50, "percent_good": 50}, (2, "good")),
        ({"percent_bad": 25, "uncertain_is_bad": False}, (4, "uncertain")),
    ],
)
def test_the_quality_of_an_aggregate_follows_its_good_share(tagloom, settings, expected):
    readings = [("a", 1, 1), ("a", 2, 3), ("a", 3, 8, "uncertain"), ("a", 4, 99, "bad")]
    assert run_rows(tagloom, readings, {"a": {"sample": "average"}}, {"every": "1m"} | settings, VALUE) == [
        (0, *expected)
    ]


def test_what_is_not_a_number_is_null_and_bad(tagloom):
    readings = [("a", 0, "NaN"), ("a", 1, "I/O Timeout"), ("a", 2, "12.5"), ("a", 3, True), ("a", 4, 0)]
    steps = [{"add_column": "y", "expression": "[a] / [a]"}]
    rows = run_rows(tagloom, readings, A, {}, [*VALUE, "[y]", "[y.quality]"], steps=steps)
    assert [row[1:] for row in rows] == [
        (None, "bad", None, "bad"),
        (None, "bad", None, "bad"),
        (12.5, "good", 1, "good"),
        (1, "good", 1, "good"),
        (0, "good", None, "bad"),
    ]


def test_a_counter_above_2_to_the_53_stays_exact(tagloom):
    big = 2**53 + 1
    slots = {name: {"attribute": "n", "sample": name} for name in ("previous", "maximum", "delta")}
    columns = [f"[{name}]" for name in slots]
    rows = run_rows(
        tagloom, [("n", 0, big), ("n", 1, big + 2)], slots, {"every": "1m"}, columns, {"n": {"datatype": "int64"}}
    )
    assert rows == [(0, big, big + 2, 2)]


def test_the_day_that_berlin_leaves_summer_time_has_25_hours(tagloom):
    midnight = datetime.fromisoformat("2026-10-25T00:00:00+02:00").timestamp() - START_SECONDS
    readings = [("a", midnight + hour * 3600, 1) for hour in range(27)]
    day = {"timezone": "Europe/Berlin", "words": ["--from", "2026-10-25", "--to", "2026-10-26"]}
    hours = [row[1] for row in run_rows(tagloom, readings, A, {"every": "1h"}, ["[scope.lcltime]"], **day)]
    assert len(hours) == 25
    assert hours[2:4] == ["2026-10-25T02:00:00+02:00", "2026-10-25T02:00:00+01:00"]
    total = {"a": {"sample": "total", "per": "1h"}}
    assert run_rows(tagloom, readings, total, {"every": "1d"}, VALUE, **day) == [(midnight, 25, "good")]


def test_a_reading_from_the_future_does_not_move_the_end_of_the_rows(tagloom):
    write_task(tagloom.folder, [("a", 200 * 365 * DAY, 1), ("a", 0, 2)], A, {"every": "1h"}, ["[a]"])
    assert [row["c1"] for row in parse_jsonl(tagloom("run", "task.json", status=3).stdout)] == [2]


def test_pages_number_their_rows_whatever_the_window(tagloom):
    task = [("a", second, 0) for second in (1, 2, 3, 11, 12)], A, {"page": "10s"}
    columns = ["[scope.index]", "[scope.page]", "[scope.firstutc]", "[scope.lastutc]"]
    rows = run_rows(tagloom, *task, columns, words=["--from", "2026-01-01T00:00:03Z"])
    assert [row[:3] for row in rows] == [
        (3, 2, START_SECONDS / 10),
        (11, 0, START_SECONDS / 10 + 1),
        (12, 1, START_SECONDS / 10 + 1),
    ]
    assert rows[0][3:] == ("2026-01-01T00:00:00Z", "2026-01-01T00:00:10Z")


def test_a_frame_that_a_late_reading_starts_appears(tagloom):
    readings = [("a", 0, 0), ("a", 600, 0), ("a", 240, 1)]
    assert run_rows(tagloom, readings, A, {"frames": {"while": "[a] = 1"}}, ["[tf1.duration]"]) == [(240, 360)]


def test_frames_with_a_least_duration_aggregates_and_an_open_one(tagloom):
    readings = [("a", t, v) for t, v in ((0, 9), (5, 1), (10, 6), (20, 8), (40, 0), (50, 7), (70, 9))]
    slots = {"a": {"sample": "maximum"}, "mean": {"attribute": "a", "sample": "time_average"}}
    frames = {"while": "[a] > 5", "for": "20s", "name": "High [e.name]"}
    columns = ["[tf1.name]", "[tf1.endtime]", "[tf1.duration]", "[a]", "[mean]"]
    closed = (10, "High P1", "2026-01-01T00:00:40Z", 30, 8, 22 / 3)
    assert_rows_equal(run_rows(tagloom, readings, slots, {"frames": frames}, columns), [closed])
    rows = run_rows(tagloom, readings, slots, {"frames": frames | {"open": True}}, columns)
    assert_rows_equal(rows, [closed, (50, "High P1", None, None, 9, 7)])


def test_frames_by_value_end_at_a_change_a_bad_reading_or_staleness(tagloom):
    states = [(0, "RUN"), (5, "RUN"), (10, "STOP"), (15, None), (20, "STOP"), (100, "RUN")]
    task = [("a", *state) for state in states], {"a": {"stale_after": "30s"}}, {"frames": {"by": "[a]"}}
    rows = run_rows(tagloom, *task, ["[tf1.value]", "[tf1.duration]"], {"a": {"datatype": "string"}})
    assert rows == [(0, "RUN", 10), (10, "STOP", 5), (20, "STOP", 30)]


def test_roll_ups_convert_to_the_first_unit_and_doubt_a_missing_member(tagloom):
    units = {"m1": "kW", "m2": "W", "m3": "kW"}
    elements = [{"path": name, "attributes": {"P": {"tag": name, "uom": uom}}} for name, uom in units.items()]
    (tagloom.folder / "assets.json").write_text(json.dumps({"elements": elements}))
    write_readings(tagloom.folder / "r.jsonl", [("m1", 0, 1), ("m2", 0, 3000), ("m3", 1, 8)])
    names = ["sum", "avg", "min", "max", "count"]
    task = {
        "name": "site",
        "assets": "assets.json",
        "source": {"file": "r.jsonl"},
        "pattern": {"m": {"name": "m*", "all": True}, "p": {"of": "m", "attribute": "P"}},
        "steps": [{"add_column": f"y{name}", "expression": f"{name}([p])"} for name in names],
        "mapping": {"columns": [{"name": name, "value": f"[y{name}]"} for name in [*names, "sum.quality"]]},
    }
    (tagloom.folder / "task.json").write_text(json.dumps(task))
    rows = [
        list(row.values()) for row in parse_jsonl(tagloom("run", "task.json", "--format", "jsonl", status=0).stdout)
    ]
    assert_rows_equal(rows, [[4.0, 2.0, 1.0, 3.0, 2, "uncertain"], [12.0, 4.0, 1.0, 8.0, 3, "good"]])


@pytest.mark.parametrize(
    ("slot", "rows", "words"),
    [
        ({}, {"on": ["aa"]}, 'rows.on: the pattern has no slot "aa"'),
        ({}, {"on": ["e"]}, '"e" has no readings'),
        ({}, {"on": []}, "names no slot"),
        ({}, {"on": ["a"], "every": "1m"}, "only one of"),
        ({}, {"every": "0s"}, "rows.every"),
        ({}, {"every": "1m", "percent_bad": 101}, "from 0 to 100"),
        ({}, {"frames": {}}, "exactly one of"),
        ({}, {"frames": {"while": "[a] + 1"}}, "not true or false"),
        ({}, {"frames": {"while": "1 > 0"}}, "reads no slot"),
        ({"sample": "average"}, {}, "pattern.a.sample"),
    ],
)
def test_rows_that_make_no_sense_are_refused(tagloom, slot, rows, words):
    write_task(tagloom.folder, [("a", 0, 1)], {"a": slot}, rows, ["[a]"])
    done = tagloom("run", "task.json", status=2)
    assert words in done.stderr
    assert done.stdout == ""
