"""The reads that list assets, tags, alarms, faults and intervals."""

import json

import pytest

from support.inputs import START_MS, lines
from support.sources import MIDNIGHT, Sources
from support.tasks import MODEL

EVENTS = [
    {"EventType": "LimitAlarm", "SourceName": "North/P1", "Time": START_MS, "Severity": 700, "Limit": 5},
    {"EventType": "Trip", "SourceName": "North/P2", "Time": "2026-01-01 01:00", "Severity": 900},
    {"EventType": "Trip", "SourceName": "Northeast/P1", "Time": START_MS, "Severity": 1},
]
FAULTS = """asset,fault,start_time,end_time,cause,probability
North/P1,Cavitation,2026-01-02,,Low inlet,0.7
North/P1,Cavitation,2026-01-02,,Blocked strainer,0.3
North/P1,Cavitation,2026-01-01,2026-01-01 01:00,Air,1
North/P1,Overheat,2026-01-03,,,
South/P1,Cavitation,2026-01-01,,Air,1
"""


@pytest.fixture
def sources(tagloom):
    return Sources(tagloom)


def of_model(sources, **source):
    rows = sources.read(source, task={"assets": sources.file("assets.json", json.dumps(MODEL))}, status=0).rows
    return [tuple(row.values()) for row in rows], list(rows[0])


def test_assets(sources):
    rows, columns = of_model(sources, read="assets", asset_path="north")
    assert columns == ["AssetPath", "Level1", "Level2"]
    assert rows == [("North", "North", None), *((f"North/{name}", "North", name) for name in ("P1", "P2", "WS"))]
    assert of_model(sources, read="assets", asset_path="*/P?", compatibility_schema=True) == (
        [("North/P1", "P1"), ("North/P2", "P2")],
        ["AssetPath", "Name"],
    )


def test_asset_properties(sources):
    rows, columns = of_model(sources, read="asset_properties", asset_path="North/P1", property_filter="^p")
    assert (rows, columns) == ([("North/P1", "Power"), ("North/P1", "Pressure")], ["AssetPath", "PropertyName"])


def test_tags(sources):
    assert of_model(sources, read="tags", points=["P1", "*.TT"])[0] == [
        ("North.WS.TT",),
        ("P1.KW",),
        ("P1.MODE",),
        ("P1.PT",),
    ]
    content = "tag,time,value\n" + "".join(f"{tag},{START_MS},1\n" for tag in ("P1.B", "P10.A", "P1.A", "P1.B"))
    assert sources.records("r.csv", content, read="tags", points="p1").rows == [
        {"PointName": "P1.A"},
        {"PointName": "P1.B"},
    ]


def test_time(sources):
    source = {"read": "time", "from": "2026-10-25", "to": "2026-10-26"}
    berlin = {"timezone": "Europe/Berlin"}
    assert [row["Hour"] for row in sources.read(source, task=berlin).rows] == [0, 1, 2, *range(2, 24)]
    [day] = sources.read(source | {"resolution": "1d"}, task=berlin).rows
    assert day == {
        **{"StartTime": "2026-10-24T22:00:00Z", "EndTime": "2026-10-25T23:00:00Z", "Date": "2026-10-25"},
        **{"Year": 2026, "Quarter": 4, "Month": 10, "Day": 25, "Weekday": 7, "Hour": 0, "Minute": 0},
    }
    assert len(sources.read({"read": "time", "resolution": "1m"}).rows) == 60


def test_alarms(sources):
    def read(**source):
        return sources.records("e.jsonl", lines(*EVENTS), read="alarms", points="North", **source).rows

    assert read(to="2026-01-01 00:30") == [
        {f"LimitAlarm.{name}": v for name, v in (EVENTS[0] | {"Time": MIDNIGHT}).items()}
    ]
    assert read(qualify_columns=False)[1] == EVENTS[1] | {"Time": "2026-01-01T01:00:00Z"}
    assert read(event_fields="BaseEventType.SourceName; Trip.Severity") == [
        {"BaseEventType.SourceName": "North/P1", "Trip.Severity": None},
        {"BaseEventType.SourceName": "North/P2", "Trip.Severity": 900},
    ]
    assert read(event_fields=["Trip.Severity", "LimitAlarm.Severity"], qualify_columns=False) == [
        {"Severity": 700},
        {"Severity": 900},
    ]
    assert sources.records("e.jsonl", lines({"SourceName": "A"}), read="alarms").reasons == [("e.jsonl:1", "bad_time")]


def test_faults(sources):
    def read(*columns, **source):
        rows = sources.records("f.csv", FAULTS, read="faults", asset_path="North", **source).rows
        return [tuple(row[column] for column in columns) for row in rows]

    assert read("fault", "end_time") == [
        ("Cavitation", "2026-01-01T01:00:00Z"),
        ("Cavitation", None),
        ("Overheat", None),
    ]
    assert read("cause", "probability", kind="causes") == [("Air", 1), ("Low inlet", 0.7), ("Blocked strainer", 0.3)]
    assert read("cause", kind="latest_causes") == [("Low inlet",), ("Blocked strainer",)]
    assert read("cause", kind="latest_causes", to="2026-01-02") == [("Air",)]
    assert read("fault", fault_name="over*") == [("Overheat",)]
    assert sources.records("f.csv", FAULTS + "A,B,then,,,\n", read="faults").reasons == [("f.csv:7", "bad_value")]
