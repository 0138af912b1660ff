"""What `check` says of a task: its errors, its traps and its report; and parameters."""

import pytest

from support.inputs import columns
from support.tasks import PATTERN, Tasks

TIME = "[scope.gmttime]"
KEYED = {"t": TIME, "n": "[pump.name]"}


@pytest.fixture
def tasks(tagloom):
    return Tasks(tagloom)


def test_every_error_comes_at_once_and_causes_no_others(tasks):
    task = tasks.on_pumps(
        timezone="Europe/Berlim",
        shard=2,
        steps=[
            {"add_column": "y", "expression": "[p] +"},
            {"add_column": "z", "expression": "[y] * [pp]"},
            {"lookup": "absent.csv", "keys": {"k": "[pump.nmae]"}, "results": ["Owner"]},
        ],
        mapping=columns(a="[z]", b="[Owner]", c={"value": "[p]", "type": "doubel", "nulable": True}),
    )
    errors = tasks.errors(task)
    assert sorted(errors) == [
        "mapping.columns[2].nulable",
        "mapping.columns[2].type",
        "shard",
        "steps[0].expression",
        "steps[1].expression",
        "steps[2].keys.k",
        "steps[2].lookup",
        "timezone",
    ]
    assert '"name"' in errors["steps[2].keys.k"] and '"double"' in errors["mapping.columns[2].type"]
    assert tasks.tagloom("run", task, status=2).stdout == ""


def test_a_broken_pattern_does_not_hide_other_errors(tasks):
    task = tasks.on_pumps(pattern=PATTERN | {"pump": {"template": "Pmup"}}, mapping=columns(a="[p]", b="[nothing]"))
    assert sorted(tasks.errors(task)) == ["mapping.columns[1].value", "pattern.pump.template"]


@pytest.mark.parametrize(
    ("task", "path", "words"),
    [
        ({"mapping": columns(a="[pupm.name]")}, "mapping.columns[0].value", 'did you mean "pump"'),
        ({"mapping": columns(a="[pump]")}, "mapping.columns[0].value", "[pump.name]"),
        ({"mapping": columns(a="[scope.lcltime]")}, "mapping.columns[0].value", "timezone"),
        ({"mapping": columns(a="[tf1.name]")}, "mapping.columns[0].value", "frames"),
        ({"mapping": columns(a="[p.uom.Uom=bar]")}, "mapping.columns[0].value", "Uom="),
        ({"mapping": columns(a={"value": "p", "type": "double"})}, "mapping.columns[0].value", "brackets"),
        ({"mapping": columns(a={"value": "[p] bar", "type": "double"})}, "mapping.columns[0].value", "makes it text"),
        ({"mapping": {"columns": [{"name": "a", "value": ""}] * 2}}, "mapping.columns[1].name", "earlier column"),
        ({"mapping": {"columns": []}}, "mapping.columns", "empty"),
        ({"mapping": {"columns": 3}}, "mapping.columns", "array"),
        ({"mapping": {"document": {}, "columns": []}}, "mapping", "only one"),
        ({"mapping": {"document": {"a": [{"b": "[x]"}]}}}, "mapping.document.a[0].b", '"x"'),
        ({"mapping": {"preset": "daily"}}, "mapping.preset", "day_utc"),
        (
            {"steps": [{"add_column": "y", "expression": "[p]"}], "mapping": {"name": "[y]"}},
            "mapping.name",
            "calculated",
        ),
        ({"steps": [{"add_colum": "y"}]}, "steps[0]", 'did you mean "add_column"'),
        ({"steps": [{"filter": "true", "parse_json": "p"}]}, "steps[0]", "two steps"),
        ({"steps": [{"add_column": "p", "expression": "1"}]}, "steps[0].add_column", "slot"),
        ({"steps": [{"add_column": "y"}]}, "steps[0].expression", ""),
        ({"steps": [{"remove_columns": ["y"]}]}, "steps[0].remove_columns[0]", '"y"'),
        ({"steps": {"filter": "true"}}, "steps", "array"),
        (
            {"pattern": PATTERN | {"pump": {"template": "Pump", "all": True}}, "mapping": columns(a="[p]")},
            "mapping.columns[0].value",
            "sum([p])",
        ),
        ({"assets": "absent.json"}, "assets", "absent.json"),
    ],
)
def test_errors(tasks, task, path, words):
    assert words in tasks.errors(tasks.on_pumps(**task))[path]


PAIRS = PATTERN | {"ws": {"template": "Station", "sibling_of": "pump"}}


@pytest.mark.parametrize(
    ("task", "path", "words"),
    [
        ({"mapping": columns(t=TIME, p="[p]")}, "mapping", "[pump.path]"),
        ({"pattern": PAIRS, "mapping": columns(t=TIME, at="[ws.name]")}, "mapping", "[ws.name] is the same"),
        ({"mapping": columns(**KEYED) | {"name": "x[p]"}}, "mapping.name", "almost every row"),
        ({"mapping": columns(**KEYED) | {"name": "x[scope.utcsec]"}}, "mapping.name", "Format=yyyyMMdd"),
        ({"mapping": columns(**KEYED, p="[p] [p.uom]")}, "mapping.columns[2].value", "is text"),
        ({"mapping": columns(t="[scope.utcmsec]", n="[pump.name]")}, "mapping", "milliseconds"),
        ({"output": {"endpoint": "files", "mode": "append"}}, "output.mode", "grows without end"),
    ],
)
def test_traps(tasks, task, path, words):
    saved = tasks.on_pumps(**task)
    assert words in tasks.warnings(saved)[path]
    tasks.tagloom("check", saved, "--strict", status=2)


def test_a_sound_task_has_no_warning_and_a_full_report(tasks):
    mapping = columns(**KEYED, label="[pump.name]_[p]") | {"name": "x_[scope.gmttime.Format=yyyyMMddHH]"}
    task = tasks.on_pumps(mapping=mapping, rows={"every": "1m"}, output={"endpoint": "files", "mode": "append"})
    report = tasks.check(task)
    assert (report["warnings"], report["matches"], report["key"], report["target"]) == ([], 2, ["t", "n"], None)
    assert {"[p]", "[pump.path]", "[scope.index]"} <= {token["token"] for token in report["scope"]["tokens"]}
    text = tasks.tagloom("check", task, status=0).stdout
    assert "2 matches on 2 tags, with a row every 1m" in text and "previous" in text and "key:    t, n" in text


def test_parameters(tasks):
    mapping = columns(a="${word}", b="$${word}", c={"value": "${n}", "type": "int64"})
    task = tasks.on_records([{"x": 1}], parameters={"word": "one", "n": 5}, mapping=mapping)
    assert tasks.rows(task) == [{"a": "one", "b": "${word}", "c": 5}]
    assert tasks.rows(task, "--set", 'word="${n}=')[0]["a"] == '"${n}='
    assert 'did you mean "word"' in tasks.errors(task, "--set", "wrod=x")["--set"]
    task = tasks.on_records([{"x": 1}], parameters={"word": None}, mapping=columns(a="${word}"))
    assert "--set" in tasks.errors(task)["mapping.columns[0].value"]


def test_a_parameter_can_say_all(tasks):
    pattern = {"pump": {"template": "Pump", "all": "${all}"}, "p": PATTERN["p"]}
    task = tasks.on_pumps(pattern=pattern, parameters={"all": True})
    assert tasks.check(task)["matches"] == 1
    assert tasks.check(task, "--set", "all=false")["matches"] == 2


def test_the_description_of_a_pattern_is_no_slot(tasks):
    steps = [{"add_column": "description", "expression": "[pump.description]"}]
    task = tasks.on_pumps(pattern=PATTERN | {"description": "Pumps"}, steps=steps, mapping=columns(d="[description]"))
    assert tasks.rows(task)[0] == {"d": "Feed"}


def test_a_topic_cannot_keep_existing_values(tasks):
    mapping = {"write_back": [{"value": "[p]", "to": "[pump.name].Copy"}]}
    task = tasks.on_pumps(mapping=mapping, output={"endpoint": "kafka", "mode": "keep_existing"})
    assert "insert_compressed" in tasks.errors(task)["output.mode"]
