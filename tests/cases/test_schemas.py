"""The JSON Schemas that editors use agree with the parser."""

import json
import re

import pytest
from jsonschema import Draft7Validator

from support.basics import ROOT
from support.inputs import columns
from support.tasks import MODEL, PATTERN, Tasks

SCHEMAS = {
    name: json.loads((ROOT / f"schemas/{name}.schema.json").read_text()) for name in ("task", "assets", "config")
}
PARSERS = [
    "common/plan/*.c",
    "common/model/*.c",
    "common/lang/units*.c",
    "common/io/config.c",
    "common/codec/csv_reader.c",
]
SETTING = re.compile(
    r'\b(?:tl_settings_(?!open|problem|path)\w+|read_setting|read_size|read_duration|read_choice)\(\w+, "([\w$]+)"'
)


def is_valid(name, document):
    return Draft7Validator(SCHEMAS[name]).is_valid(document)


def keys_of(schema):
    if isinstance(schema, list):
        return set().union(*map(keys_of, schema))
    if isinstance(schema, dict):
        return set(schema.get("properties", ())) | keys_of(list(schema.values()))
    return set()


@pytest.mark.parametrize("name", SCHEMAS)
def test_it_is_a_schema(name):
    Draft7Validator.check_schema(SCHEMAS[name])


def test_the_schemas_and_the_parsers_have_the_same_keys():
    source = "".join(path.read_text() for pattern in PARSERS for path in ROOT.glob(pattern))
    keys = keys_of(list(SCHEMAS.values()))
    assert set(SETTING.findall(source)) - keys == set(), "add these keys to schemas/*.schema.json"
    assert {key for key in keys if f'"{key}"' not in source} <= {"description"}, "no parser reads these keys"


@pytest.mark.parametrize(
    "path",
    [
        *ROOT.glob("examples/*/*.json"),
        *ROOT.parent.glob("shared/cases/*/*s.json"),
        *ROOT.parent.glob("shared/cases/*/task.json"),
    ],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_working_files_are_valid(path):
    Draft7Validator(SCHEMAS["assets" if path.name == "assets.json" else "task"]).validate(json.loads(path.read_text()))


def slot(**settings):
    return {"pattern": PATTERN | {"p": PATTERN["p"] | settings}}


@pytest.mark.parametrize(
    ("change", "valid"),
    [
        ({"$schema": "x", "description": "d", "shards": 3, "lateness": "1m30s", "schedule": {"every": "15m"}}, True),
        ({"parameters": {"n": 3, "t": "1m"}, "shards": "${n}", "rows": {"every": "${t}"}}, True),
        ({"rows": {"frames": {"while": "[p] > 1", "for": "30s", "open": True}}}, True),
        ({"steps": [{"split_column": "p", "by": "characters", "pieces": 2}, {"pin_columns": "p.1"}]}, True),
        ({"mapping": {"preset": {"value": "[pump.name]"}, "document": {"a": ["[p]"]}}}, True),
        (slot(sample="interpolated", stale_after="2m"), True),
        (slot(sample="mean"), False),
        (slot(template="Pump"), False),
        ({"shards": 0}, False),
        ({"rows": {"every": 60}}, False),
        ({"rows": {"every": "soon"}}, False),
        ({"row": {}}, False),
        ({"steps": [{"filter": "true", "invert": True}]}, False),
        ({"steps": [{"rename_column": "p"}]}, False),
        ({"mapping": columns(a={"value": "[p]", "type": "real number"})}, False),
        ({"mapping": columns(a={"value": 1})}, False),
        ({"output": {"format": "xml"}}, False),
        ({"source": {"file": "readings.jsonl", "fields": {"tags": "[t]"}}}, False),
    ],
)
def test_both_judge_a_task_alike(tagloom, change, valid):
    task = Tasks(tagloom).on_pumps(**change)
    assert is_valid("task", json.loads((tagloom.folder / task).read_text())) == valid
    tagloom("check", task, status=0 if valid else 2)


@pytest.mark.parametrize(
    ("element", "valid"),
    [
        ({"path": "X", "categories": "A", "attributes": {"Gone": None, "N": {"value": 1, "datatype": "double"}}}, True),
        ({"name": "X"}, False),
        ({"path": "X", "attributes": {"N": {"value": 1, "tag": "t"}}}, False),
        ({"path": "X", "attributes": {"N": {"tag": "t", "datatype": "date"}}}, False),
    ],
)
def test_both_judge_a_model_alike(tagloom, element, valid):
    model = MODEL | {"elements": [*MODEL["elements"], element], "units": {"drum": {"of": "L", "scale": 208.2}}}
    assert is_valid("assets", model) == valid
    tagloom("check", Tasks(tagloom).on_pumps(model=model), status=0 if valid else 2)


@pytest.mark.parametrize(
    ("config", "valid"),
    [
        ({"kafka": {"linger.ms": 5}, "memory": "512M", "endpoints": {"x": {"type": "files", "root": "out"}}}, True),
        ({"endpoints": {"x": {"type": "files"}}}, False),
        ({"endpoints": {"x": {"type": "postgres", "root": "out"}}}, False),
        ({"endpoints": {"x": {"type": "ftp"}}}, False),
        ({"broker": "b"}, False),
    ],
)
def test_both_judge_a_configuration_alike(tagloom, config, valid):
    tasks = Tasks(tagloom)
    assert is_valid("config", config) == valid
    tagloom("check", tasks.on_pumps(), "--config", tasks.file("config.json", config), status=0 if valid else 2)
