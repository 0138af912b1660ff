"""The shaping steps, on records and after a pattern."""

import pytest

from support.inputs import columns
from support.rows import assert_rows_equal
from support.tasks import PATTERN, Tasks

WITH_MODE = PATTERN | {"mode": {"of": "pump", "attribute": "Mode"}}


@pytest.fixture
def tasks(tagloom):
    return Tasks(tagloom)


def shaped(tasks, records, *steps, **task):
    return tasks.rows(tasks.on_records(records, steps=steps, **task))


def test_records_keep_their_own_fields(tasks):
    records = [{"a": 1}, {"b": "x", "c": {"d": [1, None]}}, {"a": None}]
    assert shaped(tasks, records) == records


def test_add_transform_and_filter_run_in_order(tasks):
    rows = shaped(
        tasks,
        "id,flow\na,1.26\nb,0.5\nc,\n",
        {"add_column": "twice", "expression": "[FLOW] * 2"},
        {"filter": "[twice] > 1"},
        {"transform_column": "Flow", "expression": "roundto([flow], 1)"},
    )
    assert [list(row.items()) for row in rows] == [[("id", "a"), ("flow", 1.3), ("twice", 2.52)]]


def test_a_field_is_found_in_any_case_and_by_its_whole_name_first(tasks):
    records = [{"Flow": 1, "a.value": 5, "a": 6}, {"flow": 2, "a": 7}, {}]
    rows = shaped(tasks, records, mapping=columns(f="[flow]", a="[a.value]", q="[flow.quality]"))
    assert rows == [{"f": 1, "a": 5, "q": "good"}, {"f": 2, "a": 7, "q": "good"}, {"f": None, "a": None, "q": "bad"}]


def test_rename_keeps_the_place_and_the_absence(tasks):
    rows = shaped(tasks, [{"a": 1, "b": 2}, {"b": 3}], {"rename_column": "a", "to": "z"})
    assert [list(row.items()) for row in rows] == [[("z", 1), ("b", 2)], [("b", 3)]]


def test_each_record_keeps_its_spelling_and_loses_nothing_to_a_rename(tasks):
    step = {"transform_column": "flow", "expression": "coalesce([flow], 0) + 1"}
    assert shaped(tasks, [{"Flow": 1}, {"FLOW": 2}, {}], step) == [{"Flow": 2}, {"FLOW": 3}, {"flow": 1}]
    assert shaped(tasks, [{"a": 1}, {"A": 2}, {"z": 3}], {"rename_column": "a", "to": "z"}) == [
        {"z": n} for n in (1, 2, 3)
    ]


def test_change_type_makes_what_does_not_convert_null_and_bad(tasks):
    rows = shaped(
        tasks,
        "n,t\n7,2026-01-01 10:00\n1.5,never\n",
        {"change_type": {"n": "int32", "t": "timestamp"}},
        {"add_column": "q", "expression": "[n.quality]"},
        timezone="Europe/Berlin",
    )
    assert rows[0]["n"] == 7 and rows[0]["t"] in ("2026-01-01T09:00:00Z", "2026-01-01T10:00:00+01:00")
    assert rows[1] == {"n": None, "t": None, "q": "bad"}


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ([{"remove_columns": ["A", "c"]}], "b"),
        ([{"remove_columns": ["a", "c"], "invert": True}], "ac"),
        ([{"pin_columns": ["a"]}, {"remove_columns": ["a", "b"]}], "ac"),
        ([{"pin_columns": ["a"], "invert": True}, {"remove_columns": ["a", "b"]}], "bc"),
        ([{"pin_columns": ["a"]}, {"remove_columns": ["c"], "invert": True}], "ac"),
    ],
)
def test_remove_and_pin(tasks, steps, kept):
    assert list(shaped(tasks, "a,b,c\n1,2,3\n", *steps)[0]) == list(kept)


def test_a_pinned_column_is_written_though_the_mapping_omits_it(tasks):
    records = [{"a": 1, "b": 2, "c": 3}]
    assert shaped(tasks, records, {"pin_columns": ["b", "a"]}, mapping=columns(x="[a]")) == [{"x": 1, "b": 2}]
    assert shaped(tasks, records, {"pin_columns": ["b"], "invert": True}, mapping=columns(x="[a]")) == [
        {"x": 1, "c": 3}
    ]
    assert shaped(tasks, records, {"pin_columns": ["b"]}, mapping={"document": {"x": "[a]"}}) == [{"x": 1, "b": 2}]


@pytest.mark.parametrize(
    ("settings", "text", "pieces"),
    [
        ({}, "a,b,,c", ["a", "b", "", "c"]),
        ({"delimiter": "::"}, "a::b:c", ["a", "b:c"]),
        ({"delimiter": "space", "pieces": 2}, "a b c", ["a", "b c"]),
        ({"by": "character_to_digits"}, "Floor01Room2", ["Floor", "01Room", "2"]),
        ({"by": "digits_to_characters"}, "01Floor", ["01", "Floor"]),
        ({"by": "characters", "characters": 2}, "äöüßx", ["äö", "üß", "x"]),
        ({"keep": "leftmost"}, "a,b,c", ["a"]),
        ({"keep": "rightmost"}, "a,b,c", ["c"]),
        ({"delimiter": "."}, 1.5, ["1", "5"]),
    ],
)
def test_split_column(tasks, settings, text, pieces):
    [row] = shaped(tasks, [{"before": 0, "c": text, "after": 1}], {"split_column": "c"} | settings)
    assert list(row.items()) == [
        ("before", 0),
        *((f"c.{i + 1}", piece) for i, piece in enumerate(pieces)),
        ("after", 1),
    ]


@pytest.mark.parametrize("threads", [1, 4])
def test_the_sample_of_a_split_spans_batches_and_the_last_column_takes_the_rest(tasks, threads):
    cells = ["a"] * 4999 + ["a-b", "a-b-c"] + ["x"] * 3000
    step = {"split_column": "c", "delimiter": "-", "sample": 5000}
    task = tasks.on_records([{"c": cell, "pad": "." * 300} for cell in cells], steps=[step, {"remove_columns": "pad"}])
    rows = tasks.rows(task, env={"TAGLOOM_THREADS": threads})
    assert len(rows) == len(cells)
    assert [rows[0], *rows[4999:5001]] == [
        {"c.1": "a", "c.2": None},
        {"c.1": "a", "c.2": "b"},
        {"c.1": "a", "c.2": "b-c"},
    ]


def test_a_row_that_waited_for_the_sample_is_rejected_with_its_own_line(tasks):
    mapping = columns(n={"value": "[c.2]", "type": "int64"})
    task = tasks.on_records("c,d\na-1,\nb-x,\n", steps=[{"split_column": "c", "delimiter": "-"}], mapping=mapping)
    assert tasks.rows(task, status=3) == [{"n": 1}]
    [reject] = tasks.rejects
    assert reject["place"].endswith("records.csv:3") and "b-x" in reject["original"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"id": 1, "j.id": 2, "n.x": [3]}),
        ({"map_to_existing": True}, {"id": 2, "n.x": [3]}),
        ({"prefix": True, "delimiter": "_"}, {"id": 1, "j_id": 2, "j_n_x": [3]}),
    ],
)
def test_parse_json(tasks, settings, expected):
    records = [{"id": 1, "j": '{"id": 2, "n": {"x": [3]}}'}, {"id": 1, "j": {"id": 2, "n": {"x": [3]}}}]
    assert shaped(tasks, records, {"parse_json": "j"} | settings) == [expected, expected]


def test_parse_json_rejects_bad_text_alone_and_asks_each_record_whether_a_name_is_taken(tasks):
    records = [{"j": "{oops"}, {"j": '{"id": 2}'}, {"j": None, "id": 1}, {"j": "[1]"}]
    assert tasks.rows(tasks.on_records(records, steps=[{"parse_json": "j"}]), status=3) == [{"id": 2}, {"id": 1}]
    assert [reject["reason"] for reject in tasks.rejects] == ["bad_json", "bad_json"]


def test_parse_gps(tasks):
    records = [{"at": "52.5,-13.25,34"}, {"at": "52°30'N 13°15'W"}, {"at": "nowhere"}]
    assert shaped(tasks, records, {"parse_gps": "at", "altitude": True}) == [
        {"Latitude": 52.5, "Longitude": -13.25, "Altitude": 34},
        {"Latitude": 52.5, "Longitude": -13.25, "Altitude": None},
        {"Latitude": None, "Longitude": None, "Altitude": None},
    ]
    step = {"parse_gps": "at", "prefix": True, "delimiter": "_"}
    assert shaped(tasks, records[:1], step) == [{"at_Latitude": 52.5, "at_Longitude": -13.25}]


def test_transpose_groups_sorts_and_lets_the_last_value_win(tasks):
    records = [dict(zip("tkv", cells, strict=True)) for cells in [(1, "b", 1), (2, "a", 2), (1, "a", 3), (1, "b", 4)]]
    step = {"transpose": "k", "values": "v"}
    assert shaped(tasks, records, step) == [{"t": 1, "b": 4, "a": 3}, {"t": 2, "b": None, "a": 2}]
    assert [row["t"] for row in shaped(tasks, records, step | {"sort": "t", "descending": True})] == [2, 1]
    assert list(shaped(tasks, records, step | {"sort": "k"})[0]) == ["t", "a", "b"]


@pytest.mark.parametrize("threads", [1, 4])
def test_transpose_spans_batches_and_feeds_later_steps(tasks, threads):
    text = "t,k,v\n" + "".join(f"{t},{k},{t}\n" for k in "ab" for t in range(60000))
    steps = [{"transpose": "k", "values": "v"}, {"filter": "[a] != [b] or [t] % 20000 = 0"}]
    rows = tasks.rows(tasks.on_records(text, steps=steps), env={"TAGLOOM_THREADS": threads})
    assert rows == [{"t": t, "a": t, "b": t} for t in ("0", "20000", "40000")]


def test_transpose_refuses_too_many_columns(tasks):
    task = tasks.on_records([{"k": i, "v": i} for i in range(1100)], steps=[{"transpose": "k", "values": "v"}])
    assert "limit of 1000 columns" in tasks.tagloom("run", task, status=1).stderr


def test_steps_shape_a_slot(tasks):
    readings = [("P1.MODE", 0, "AUTO-3"), ("P2.MODE", 0, "HAND", "uncertain")]
    steps = [{"split_column": "mode", "delimiter": "-"}, {"change_type": {"mode.2": "int64"}}]
    mapping = columns(how="[mode.1]", level="[mode.2]", quality="[mode.1.quality]", tag="[mode.tag]")
    assert tasks.rows(tasks.on_pumps(readings, pattern=WITH_MODE, steps=steps, mapping=mapping)) == [
        {"how": "AUTO", "level": 3, "quality": "good", "tag": "P1.MODE"},
        {"how": "HAND", "level": None, "quality": "uncertain", "tag": "P2.MODE"},
    ]


def test_transpose_turns_matches_into_columns(tasks):
    steps = [{"add_column": "time", "expression": "[scope.utcsec] % 100000"}, {"transpose": "pump.name", "values": "p"}]
    rows = tasks.rows(tasks.on_pumps(steps=steps))
    assert_rows_equal(rows, [{"time": 25600, "P1": 2, "P2": 300}, {"time": 25660, "P1": 2.5, "P2": 350}])
    errors = tasks.errors(tasks.on_pumps(steps=steps, mapping=columns(x="[pump.name]")))
    assert "after a transpose" in errors["mapping.columns[0].value"]
