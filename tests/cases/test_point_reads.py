"""The reads that give rows by point: raw, aggregated, current and property_values."""

import json

import pytest

from support.inputs import write_readings
from support.rows import assert_rows_equal, parse_jsonl

READINGS = [
    ("North.P2.Flow", 0, 1),
    ("North.P1.Flow", 70, 30.5),
    ("North.P1.Flow", 30, 99),
    ("North.P1.Flow", 0, 10),
    ("North.P1.Flow", 30, 20),
    ("North.P1.State", 5, "RUN"),
    ("North.P1.State", 65, "STOP", "uncertain"),
    ("South.P3.Flow", 120, 4),
]
PUMP = {"Flow": {"tag": "{parent}.{name}.flow", "stepped": False}, "Rated": {"value": 55}, "Speed": {"tag": "{name}.N"}}
MODEL = {"elements": [{"path": path, "attributes": PUMP} for path in ("North/P1", "South/P3")]}


def at(seconds):
    return f"2026-01-01T00:{seconds // 60:02}:{seconds % 60:02}Z"


def read(tagloom, source, readings=READINGS, env=None, **more):
    write_readings(tagloom.folder / "r.jsonl", readings)
    (tagloom.folder / "assets.json").write_text(json.dumps(MODEL))
    (tagloom.folder / "task.json").write_text(json.dumps({"name": "t", "source": {"file": "r.jsonl"} | source} | more))
    done = tagloom("run", "task.json", "--format", "jsonl", env=env, status=0)
    return [tuple(row.values()) for row in parse_jsonl(done.stdout)]


def test_raw_gives_each_point_in_time_order_with_ties_settled(tagloom):
    assert read(tagloom, {"read": "raw", "points": ["North.P1"], "from": at(5), "to": at(70)}) == [
        ("North.P1.Flow", at(30), 20, "good"),
        ("North.P1.State", at(5), "RUN", "good"),
        ("North.P1.State", at(65), "STOP", "uncertain"),
    ]


def test_a_value_that_is_not_of_value_type_is_null_and_bad(tagloom):
    rows = read(tagloom, {"read": "raw", "points": "North.P1.*", "value_type": "int64"})
    assert [row[2:] for row in rows] == [(10, "good"), (20, "good"), *[(None, "bad")] * 3]


@pytest.mark.parametrize(
    ("aggregate", "values"),
    [
        ("average", [15, 30.5, None]),
        ("count", [2, 1, 0]),
        ("total", [900, 1725, 0]),
        ("interpolated", [10, 27.875, 30.5]),
    ],
)
def test_aggregated_gives_a_row_for_each_interval_up_to_the_newest_reading(tagloom, aggregate, values):
    rows = read(
        tagloom, {"read": "aggregated", "points": ["*.P1.Flow", "South"], "aggregate": aggregate, "interval": "1m"}
    )
    assert [row[:2] for row in rows] == [("North.P1.Flow", at(t)) for t in (0, 60, 120)] + [("South.P3.Flow", at(120))]
    assert_rows_equal([row[2] for row in rows[:3]], values)


def test_aggregated_slopes_where_the_model_says_so(tagloom):
    source = {"read": "aggregated", "points": "North.P1.Flow", "aggregate": "time_average", "interval": "30s"}
    assert read(tagloom, source)[0][2:] == (10, "good")
    assert read(tagloom, source, assets="assets.json")[0][2:] == (15, "good")


def test_current_gives_the_newest_value_and_a_bad_one_for_a_silent_point(tagloom):
    assert read(tagloom, {"read": "current", "points": ["north.p1", "West.P9.Flow"]}) == [
        ("North.P1.Flow", at(70), 30.5, "good"),
        ("North.P1.State", at(65), "STOP", "uncertain"),
        ("West.P9.Flow", None, None, "bad"),
    ]


def test_property_values_gives_tags_and_static_values(tagloom):
    assert read(tagloom, {"read": "property_values", "asset_path": "North"}, assets="assets.json") == [
        ("North/P1", "Flow", at(70), 30.5, "good"),
        ("North/P1", "Rated", None, 55, "good"),
        ("North/P1", "Speed", None, None, "bad"),
    ]
    rows = read(tagloom, {"read": "property_values", "property_filter": "F*"}, assets="assets.json")
    assert [(row[0], row[3]) for row in rows] == [("North/P1", 30.5), ("South/P3", 4)]


@pytest.mark.parametrize(
    "source",
    [{"read": "raw"}, {"read": "current"}, {"read": "aggregated", "aggregate": "end", "interval": "1m"}],
)
def test_neither_threads_nor_spilling_change_the_rows(tagloom, source):
    readings = [(f"T{i * 7 % 97}", i * 31 % 1009, i if i % 3 else f"s{i}") for i in range(40000)]
    readings += [("Large", i * 7 % 20011, i) for i in range(20000)]
    alone = read(tagloom, source, readings, {"TAGLOOM_THREADS": 1})
    assert len({row[0] for row in alone}) == 98
    assert read(tagloom, source, readings, {"TAGLOOM_THREADS": 4, "TAGLOOM_MEMORY": 100000}) == alone


def test_check_names_the_settings_that_have_no_effect(tagloom):
    def warned_of(source):
        (tagloom.folder / "task.json").write_text(json.dumps({"name": "t", "source": source}))
        warnings = json.loads(tagloom("check", "task.json", "--json", status=0).stdout)["warnings"]
        return {warning["path"] for warning in warnings if "has no effect" in warning["message"]}

    settings = {"batch_size": 1, "timeout": "1ms", "batch_delay": "1h", "bad_quality_delay": "1h"}
    current = {"read": "current"}
    assert read(tagloom, current | settings) == read(tagloom, current)
    assert warned_of(current | settings | {"file": "r.jsonl"}) == {f"source.{key}" for key in settings}
    assert warned_of(current | settings | {"table": "archive"}) == {"source.bad_quality_delay"}
    assert warned_of(current | {"topic": "t", "batch_delay": 0, "bad_quality_delay": 0}) == set()
