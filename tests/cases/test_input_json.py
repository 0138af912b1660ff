"""Readings and records as JSON, in the default shape, the presets' and one's own."""

import json

import pytest

from support.inputs import START_MS, lines
from support.sources import MIDNIGHT, Sources

AT = "2026-01-01T00:00:00.123Z"
TIME = START_MS + 123
FLOW = {"tag": "P1.Flow", "time": TIME, "value": 12.5}
METRIC = {
    "name": "opcua",
    "tags": {"id": "P1"},
    "fields": {"flow": 12.5, "Quality": "OK (0x0)"},
    "timestamp": START_MS // 1000,
}
SITEWISE_VALUE = {
    "timestamp": {"timeInSeconds": START_MS // 1000, "offsetInNanos": 123456789},
    "quality": "UNCERTAIN",
    "value": {"doubleValue": 12.5},
}
OPC_PAYLOAD = {
    "Flow": {"Value": 12.5, "SourceTimestamp": "2026-01-01T00:00:00.1234567Z"},
    "Temp": {"StatusCode": {"Code": 2150694912}, "SourceTimestamp": MIDNIGHT},
}

PRESETS = [
    (
        "kepware",
        {
            "timestamp": 1,
            "values": [
                {"id": "Ch1.A", "v": 12.5, "q": True, "t": TIME},
                {"id": "Ch1.B", "v": 0, "q": False, "t": TIME},
            ],
        },
        [("Ch1.A", AT, 12.5, "good"), ("Ch1.B", AT, 0, "bad")],
    ),
    ("telegraf", METRIC, [("opcua.P1.flow", MIDNIGHT, 12.5, "good")]),
    (
        "telegraf",
        {"metrics": [METRIC, METRIC | {"tags": {}, "fields": {"n": 1, "Quality": "The node is unknown (0x80340000)"}}]},
        [("opcua.P1.flow", MIDNIGHT, 12.5, "good"), ("opcua.n", MIDNIGHT, 1, "bad")],
    ),
    (
        "opc_publisher",
        {"Messages": [{"Payload": OPC_PAYLOAD}]},
        [("Flow", "2026-01-01T00:00:00.123456Z", 12.5, "good"), ("Temp", MIDNIGHT, None, "bad")],
    ),
    (
        "litmus",
        {"deviceName": "P1", "tagName": "Flow", "value": 12.5, "timestamp": TIME, "success": True},
        [("P1.Flow", AT, 12.5, "good")],
    ),
    (
        "sitewise",
        {"payload": {"assetId": "a", "propertyId": "p", "values": [SITEWISE_VALUE]}},
        [("a.p", "2026-01-01T00:00:00.123456Z", 12.5, "uncertain")],
    ),
    (
        "sparkplug_json",
        {
            "topic": {"groupId": "G", "edgeNodeId": "N", "deviceId": "P1"},
            "payload": {
                "timestamp": START_MS,
                "metrics": [{"name": "Flow", "timestamp": TIME, "value": 12.5}, {"name": "Run"}],
            },
        },
        [("G.N.P1.Flow", AT, 12.5, "good"), ("G.N.P1.Run", MIDNIGHT, None, "bad")],
    ),
]


@pytest.fixture
def sources(tagloom):
    return Sources(tagloom)


@pytest.mark.parametrize(("preset", "message", "readings"), PRESETS)
def test_presets_are_read_and_recognised(sources, preset, message, readings):
    outcome = sources.raw("m.jsonl", lines(message), preset=preset)
    assert (outcome.status, outcome.readings) == (0, readings)
    sources.tagloom("init", "m.jsonl", "--force", status=0)
    assert json.loads((sources.folder / "task.json").read_text())["source"]["preset"] == preset
    sources.tagloom("run", "task.json", status=0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.json", json.dumps([FLOW], indent=2)),
        ("r.jsonl", json.dumps([FLOW], indent=2)),
        ("r.json", json.dumps(FLOW, indent=2) * 2),
        ("r.txt", "\ufeff\r\n" + json.dumps(FLOW) + "\r\n  \r\nnull\r\n[]"),
        ("r.jsonl", lines({"name": "Flow", "TagName": "P1.Flow", "TS": str(TIME), "Value": 12.5})),
    ],
)
def test_the_default_shape(sources, name, content):
    outcome = sources.raw(name, content)
    assert (outcome.status, outcome.readings) == (0, [("P1.Flow", AT, 12.5, "good")])


@pytest.mark.parametrize(
    ("message", "fields"),
    [
        ({"P1": {"Flow": [[TIME, 12.5]]}}, {"each": ["P1", "."], "tag": "P1.[$name]", "time": "[0]", "value": "[1]"}),
        ({"id": "P1", "ts": TIME, "Flow": 12.5}, {"wide": True, "tag": "[id].[$name]"}),
        ({"a.b": "P1", "m": {"t": TIME}, "V": 1, "v": 12.5}, {"tag": "[a.b].Flow", "time": "[m.t]", "value": "[v]"}),
        (
            {"t": TIME, "units": [{"id": "P1", "points": [{"n": "Flow", "raw": 125}, {"n": "Spare", "raw": 0}]}]},
            {
                "each": ["units", "points"],
                "tag": "[id].[n]",
                "value": {"expression": "[raw] / 10"},
                "where": "[n] != 'Spare'",
            },
        ),
    ],
)
def test_fields(sources, message, fields):
    outcome = sources.raw("r.jsonl", lines(message), fields=fields)
    assert (outcome.status, outcome.readings) == (0, [("P1.Flow", AT, 12.5, "good")])


def test_a_broken_message_is_one_reject(sources):
    halves = [
        f'{{"tag":"X","time":{TIME}',
        '"value":1}',
        f'[{{"tag":"Y","time":{TIME},"value":1}}',
        "2]",
        "1,2",
        '{"tag":"',
        '"}',
    ]
    content = (
        lines(FLOW, *halves).encode()
        + b'{"tag":"\xb0"}\n'
        + lines("[" * 65 + "1" + "]" * 65, FLOW | {"tag": "Z"}).encode()
    )
    outcome = sources.raw("r.jsonl", content)
    assert [reading[0] for reading in outcome.readings] == ["P1.Flow", "Z"]
    assert sorted(outcome.reasons) == sorted((f"r.jsonl:{line}", "bad_json") for line in range(2, 11))
    assert "not UTF-8" in outcome.rejects[-2]["message"]
    assert "64 levels" in outcome.rejects[-1]["message"]
    assert sources.records("r.jsonl", '{"a":' * 64 + "1" + "}" * 64).status == 0


def test_a_bad_reading_leaves_the_rest_of_its_message(sources):
    bad = [{"time": TIME, "value": 1}, {"tag": "A", "value": 1}, {"tag": "A", "time": TIME}, FLOW | {"value": [1]}]
    outcome = sources.raw("r.json", json.dumps([*bad, FLOW, {"tag": "B", "time": TIME, "quality": "bad"}]))
    assert outcome.readings == [("B", AT, None, "bad"), ("P1.Flow", AT, 12.5, "good")]
    assert outcome.reasons == [
        ("r.json:1", "bad_tag"),
        ("r.json:1#2", "bad_time"),
        ("r.json:1#3", "bad_value"),
        ("r.json:1#4", "bad_value"),
    ]
    assert sources.raw("r.json", json.dumps(FLOW), preset="kepware").reasons == [("r.json:1", "bad_shape")]


@pytest.mark.parametrize("name", ["r.jsonl", "r.json"])
def test_a_message_past_the_limit_is_one_small_reject(sources, name):
    huge = json.dumps(FLOW | {"value": "x" * (18 << 20)})
    outcome = sources.raw(name, lines(huge, FLOW))
    assert (len(outcome.readings), outcome.reasons) == (1, [(f"{name}:1", "too_large")])
    assert len(outcome.rejects[0]["original"]) < 5000


def test_a_large_array_is_read_by_its_elements_and_must_end(sources):
    records = [{"n": n, "text": '],{"' * 40} for n in range(9000)]
    whole = json.dumps(records)
    outcome = sources.records("r.json", whole)
    assert (outcome.status, outcome.rows) == (0, records)
    outcome = sources.records("r.json", whole[:-1])
    assert (outcome.rows, outcome.reasons) == (records, [("r.json:1", "bad_json")])


def test_records_keep_their_own_fields(sources):
    records = [{"a": 1, "b": {"c": [1.5, None, "é\n"]}}, {"d": None}, {"a": 2**63 - 1}]
    assert sources.records("r.jsonl", lines(*records)).rows == records
    nested = {"site": "N", "body": {"line": 1, "items": [{"x": 1}, {"x": 2, "site": "S"}]}}
    assert sources.records("r.jsonl", lines(nested), fields={"each": "body.items"}).rows == [
        {"site": "N", "line": 1, "x": 1},
        {"site": "S", "line": 1, "x": 2},
    ]
    outcome = sources.records("r.jsonl", lines({f"c{i}": i for i in range(1001)}, 5, {"a": 1}))
    assert (outcome.rows, outcome.reasons) == ([{"a": 1}], [("r.jsonl:1", "too_large"), ("r.jsonl:2", "bad_record")])


def test_settings_are_checked(sources):
    source = {
        "file": "x",
        "topic": "t",
        "read": "raw",
        "preset": "kepwear",
        "fields": {"tag": "[$nam]", "value": "v", "wid": True},
    }
    messages = sources.read(source | {"interval": "1m"}, status=2).messages
    assert all(words in messages for words in ("one place", "kepware", "[$name]", '"[v]"', "wide", "interval"))


def test_a_bare_nan_or_infinity_is_null(sources):
    values = {
        "A": float("nan"),
        "B": float("inf"),
        "C": -float("inf"),
        "D": 'NaN \\" NaN \\',
        "E": float("nan"),
        "F": 1,
    }
    message = [{"tag": tag, "time": TIME, "value": value} for tag, value in values.items()]
    outcome = sources.raw("r.jsonl", lines(message, '{"value": NaNs}', '{"value": 1Infinity}', "{NaN: 1}", FLOW))
    assert [reading[2:] for reading in outcome.readings] == [
        *[(None, "bad")] * 3,
        *[(values["D"], "good"), (None, "bad"), (1, "good"), (12.5, "good")],
    ]
    assert outcome.reasons == [(f"r.jsonl:{line}", "bad_json") for line in (2, 3, 4)]
    assert sources.records("r.json", '{"a": [NaN,NaN], "NaN": -Infinity}').rows == [{"a": [None, None], "NaN": None}]
