"""Tokens, columns, documents, target names, keys and write-back."""

import copy

import pytest

from support.inputs import columns
from support.rows import assert_rows_equal
from support.tasks import MODEL, PATTERN, Tasks

TIME = "[scope.gmttime]"
RATED = PATTERN | {"rated": {"of": "pump", "attribute": "Rated"}}
POWER = PATTERN | {"kw": {"of": "pump", "attribute": "Power"}}
TABLE = {"endpoint": "postgres"}


@pytest.fixture
def tasks(tagloom):
    return Tasks(tagloom)


def test_tokens(tasks):
    expected = {
        "[pump.name]|[PUMP.Path]|[pump.id]|[pump.description]|[pump.template]|[pump.categories]": (
            "P1|North/P1|p-1|Feed|Pump|Rotating"
        ),
        "[p.name] [p.path]": "Pressure North/P1|Pressure",
        "[p.uom] [p.datatype] [p.tag] [p.quality]": "bar double P1.PT good",
        "[p]": 2.5,
        "[p.value.Uom=kPa]": 250,
        "[rated.value.Uom=W]": 55000,
        "[p.utcsec]": 1767225660,
        "[scope.lcltime]": "2026-01-01T01:01:00+01:00",
        "[global.gmt.Format=HH:mm]": "00:01",
        "[scope.page]": 490896,
        "[scope.firstutc] [scope.lastutc] [scope.index]": "2026-01-01T00:00:00Z 2026-01-01T01:00:00Z 1",
        "[[[run.task]]]": "[t]",
    }
    mapping = columns(**{f"c{i}": value for i, value in enumerate(expected)})
    row = tasks.rows(tasks.on_pumps(pattern=RATED, mapping=mapping, timezone="Europe/Berlin"))[2]
    assert_rows_equal(list(row.values()), list(expected.values()))


def test_each_match_converts_from_its_own_unit_and_a_roll_up_to_the_first(tasks):
    assert_rows_equal(tasks.rows(tasks.on_pumps(mapping=columns(p="[p.value.Uom=bar]")))[:2], [{"p": 2}, {"p": 3}])
    pattern = PATTERN | {"pump": {"template": "Pump", "all": True}}
    expressions = {"s": "sum([p])", "m": "max([p.value.Uom=kPa])", "n": "count([pump])"}
    steps = [{"add_column": name, "expression": text} for name, text in expressions.items()]
    mapping = columns(s="[s]", m="[m]", n="[n]", unit="[p.uom]")
    rows = tasks.rows(tasks.on_pumps(pattern=pattern, steps=steps, mapping=mapping))
    assert_rows_equal(rows[:1], [{"s": 5, "m": 300, "n": 2, "unit": "bar"}])


def test_a_unit_that_does_not_convert_names_the_asset(tasks):
    model = copy.deepcopy(MODEL)
    model["elements"][2]["attributes"]["Pressure"]["uom"] = "degC"
    errors = tasks.errors(tasks.on_pumps(model=model, mapping=columns(p="[p.value.Uom=psi]")))
    assert "North/P2|Pressure" in errors["mapping.columns[0].value"]


def test_a_pattern_with_no_mapping_writes_its_time_slots_and_columns(tasks):
    rows = tasks.rows(tasks.on_pumps(steps=[{"add_column": "y", "expression": "[p] + 1"}]))
    assert rows[0] == {"time": "2026-01-01T00:00:00Z", "pump": "North/P1", "p": 2, "y": 3}


def test_a_slot_may_have_the_name_of_a_default_column(tasks):
    task = tasks.on_pumps(
        pattern={"pump": PATTERN["pump"], "duration": PATTERN["p"]}, rows={"frames": {"by": "[duration]"}}
    )
    assert list(tasks.rows(task)[0].items())[2:] == [("row_duration", 60), ("pump", "North/P1"), ("duration", 2)]


def test_a_row_that_breaks_a_rule_is_rejected_alone_and_once(tasks):
    records = [
        {"k": 1, "n": 1, "v": 1},
        {"n": 1.5},
        {"k": 3, "n": 2**40, "v": 1},
        {"k": 4, "v": None},
        {"k": 5, "v": "x"},
    ]
    mapping = columns(
        k={"value": "[k]", "key": True}, n={"value": "[n]", "type": "int32"}, v={"value": "[v]", "nullable": False}
    )
    assert tasks.rows(tasks.on_records(records, mapping=mapping), status=3) == [
        {"k": 1, "n": 1, "v": 1},
        {"k": 5, "n": None, "v": "x"},
    ]
    reasons = {reject["place"].rsplit(":")[-1]: reject["reason"] for reject in tasks.rejects}
    assert reasons == {"2": "null_key", "3": "bad_conversion", "4": "null_value"}


def test_a_document_nests_and_keeps_types(tasks):
    document = {"at": TIME, "pump": {"id": "[pump.id]", 'say "x"': ["[p]", "[p.uom]!", 1, 0.5, True, None, {}]}}
    task = tasks.on_pumps(mapping={"document": document})
    assert tasks.rows(task)[0] == {
        "at": "2026-01-01T00:00:00Z",
        "pump": {"id": "p-1", 'say "x"': [2, "bar!", 1, 0.5, True, None, {}]},
    }
    assert tasks.check(task)["key"] == ["at", "pump.id"]
    task = tasks.on_pumps(mapping={"document": {"p": "[p]"}, "key": {"t": TIME, "e": "[pump.name]"}})
    assert tasks.check(task)["key"] == ["t", "e"]
    assert tasks.rows(task)[0] == {"p": 2}


@pytest.mark.parametrize(
    ("naming", "files"),
    [
        ({}, ["t"]),
        ({"name": "a\\[pump.name]"}, ["a/P1", "a/P2"]),
        ({"preset": "fixed"}, ["t"]),
        ({"preset": "day_utc"}, ["t_20260101"]),
        ({"preset": "day_local"}, ["t_20251231"]),
        ({"preset": "folders"}, ["2026/01/01/t"]),
        ({"preset": "asset"}, ["t/North/P1", "t/North/P2"]),
        ({"preset": {"value": "[p.uom]"}}, ["t_bar", "t_kPa"]),
    ],
)
def test_target_names(tasks, naming, files):
    task = tasks.on_pumps(
        mapping=columns(p="[p]") | naming, timezone="America/Chicago", output={"endpoint": "out", "format": "csv"}
    )
    config = tasks.file("config.json", {"endpoints": {"out": {"type": "files", "root": str(tasks.folder / "out")}}})
    tasks.tagloom("run", task, "--config", config, status=0)
    root = tasks.folder / "out"
    assert sorted(str(path.relative_to(root).with_suffix("")) for path in root.rglob("*.csv")) == files


def test_a_record_with_no_target_is_rejected(tasks):
    task = tasks.on_records([{"site": "a"}, {"other": 1}], mapping={"name": "[site]"})
    assert tasks.rows(task, status=3) == [{"site": "a"}]
    assert tasks.rejects[0]["reason"] == "no_target"


@pytest.mark.parametrize(
    ("values", "rows", "key"),
    [
        ({"t": TIME, "u": "[scope.utcsec]", "n": "[pump.name]", "i": "[pump.id]", "p": "[p]"}, {}, ["t", "n", "i"]),
        ({"day": "[scope.gmttime.Format=yyyyMMdd]", "n": "[pump.name]"}, {"every": "1d"}, ["day", "n"]),
        ({"s": "[scope.utcsec]", "n": "[pump.name]"}, {"every": "1m"}, ["s", "n"]),
        ({"t": "[p.gmttime]", "n": "[pump.path]"}, {}, ["t", "n"]),
        ({"k": {"value": "[pump.name]@[scope.gmttime]", "key": True}, "t": TIME}, {}, ["k"]),
    ],
)
def test_the_key(tasks, values, rows, key):
    assert tasks.check(tasks.on_pumps(mapping=columns(**values), rows=rows, output=TABLE))["key"] == key


@pytest.mark.parametrize(
    ("values", "rows", "advice"),
    [
        ({"t": TIME, "p": "[p]"}, {}, '"value": "[pump.path]"'),
        ({"n": "[pump.name]"}, {}, '"value": "[scope.gmttime]"'),
        ({"t": "[scope.utcsec]", "n": "[pump.name]"}, {}, "by time"),
        ({"t": "[scope.gmttime.Format=yyyy-MM-dd hh:mm]", "n": "[pump.name]"}, {"every": "1m"}, "by time"),
        ({"t": "[scope.lcltime.Format=yyyy-MM-dd HH]", "n": "[pump.name]"}, {"every": "1h"}, "by time"),
        ({"t": {"value": TIME, "type": "date"}, "n": "[pump.name]"}, {"every": "1h"}, "by time"),
        ({"t": {"value": TIME, "key": True}, "n": "[pump.name]"}, {}, '"key": true'),
    ],
)
def test_a_table_refuses_a_key_that_confuses_rows(tasks, values, rows, advice):
    task = tasks.on_pumps(mapping=columns(**values), rows=rows, output=TABLE, timezone="Europe/Berlin")
    assert advice in tasks.errors(task)["mapping"]


def test_a_target_per_asset_needs_no_asset_in_the_key(tasks):
    assert tasks.check(tasks.on_pumps(mapping=columns(t=TIME) | {"preset": "asset"}, output=TABLE))["key"] == ["t"]


def test_the_results_of_a_lookup_that_fans_out_join_the_key(tasks):
    tasks.file("crew.csv", "Pump,Shift,Name\nP1,day,Ada\nP1,day,Bo\n")
    steps = [{"lookup": "crew.csv", "keys": {"Pump": "[pump.name]"}}]
    base = {"t": TIME, "n": "[pump.name]", "shift": "[Shift]"}
    assert '"[Name]"' in tasks.errors(tasks.on_pumps(steps=steps, mapping=columns(**base), output=TABLE))["mapping"]
    report = tasks.check(tasks.on_pumps(steps=steps, mapping=columns(**base, who="[Name]"), output=TABLE))
    assert [(column["key"], column["nullable"]) for column in report["columns"]] == [(True, False)] * 2 + [
        (True, True)
    ] * 2


def test_a_read_passes_its_key_on_while_its_columns_stand(tasks):
    def key(*steps):
        return tasks.check(tasks.on_records("tag,time,value\n", source={"read": "raw"}, steps=steps))["key"]

    assert key({"rename_column": "PointName", "to": "tag"}) == ["tag", "Timestamp"]
    assert key({"remove_columns": ["PointName"]}) == []


def test_write_back_gives_readings_with_their_quality(tasks):
    readings = [("P1.PT", 0, 2.0, "uncertain"), ("P2.PT", 0, None), ("P1.KW", 30, 1.0)]
    entries = [{"value": "[y]", "to": "kw"}, {"value": "[p.quality]", "to": "[pump.name].Q"}]
    steps = [{"add_column": "y", "expression": "[p] * 2"}]
    task = tasks.on_pumps(readings, pattern=POWER, steps=steps, mapping={"write_back": entries}, output={})
    rows = tasks.rows(task, "--output", "-", "--format", "jsonl")
    assert {row["time"] for row in rows} == {"2026-01-01T00:00:00Z"}
    assert [(row["tag"], row["value"], row["quality"]) for row in rows] == [
        ("P1.KW", 4, "uncertain"),
        ("P1.Q", "uncertain", "good"),
        ("P2.KW", None, "bad"),
        ("P2.Q", "bad", "good"),
    ]


@pytest.mark.parametrize(
    ("entry", "path", "words"),
    [
        ({"value": "[kw]", "to": "kw"}, "value", "may not read it"),
        ({"value": "[p]", "to": "[p.tag]"}, "to", 'reads the tag "P1.PT"'),
        ({"value": "[p]", "to": "Total"}, "to", "written twice"),
        ({"value": "[p]", "to": "X[p]"}, "to", "from row to row"),
    ],
)
def test_write_back_rules(tasks, entry, path, words):
    task = tasks.on_pumps(pattern=POWER, mapping={"write_back": [entry]}, output={})
    assert words in tasks.errors(task)[f"mapping.write_back[0].{path}"]
