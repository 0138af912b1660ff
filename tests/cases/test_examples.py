"""The examples that need no service give the rows that their data works out to."""

import pytest

from support.basics import ROOT
from support.rows import assert_rows_equal, parse_jsonl

DAY = "2026-03-02T"
EXPECTED = {
    "energy": [
        ["2026-10-24", "Chiller", 600, 40, "good"],
        ["2026-10-24", "Lighting", 30, 2, "good"],
        ["2026-10-25", "Chiller", 610, 40, "good"],
        ["2026-10-25", "Lighting", 30.5, 2, "good"],
        ["2026-10-26", "Chiller", 600, 40, "good"],
        ["2026-10-26", "Lighting", 30, 2, "good"],
    ],
    "site": [
        [f"{DAY}08:00:00Z", "Harbour", 120 + 25 * 3.6, "m3/h", 2, "good"],
        [f"{DAY}08:00:00Z", "Quarry", 115, "m3/h", 2, "good"],
        [f"{DAY}08:15:00Z", "Harbour", 130 + 40 * 3.6, "m3/h", 2, "good"],
        [f"{DAY}08:15:00Z", "Quarry", 60, "m3/h", 1, "uncertain"],
    ],
    "runs": [
        ["M1", "stopped", f"{DAY}06:00:00Z", f"{DAY}06:30:00Z", 30, 0],
        ["M1", "running", f"{DAY}06:30:00Z", f"{DAY}07:30:00Z", 60, (48 * 10 + 30 * 50) / 60],
        ["M1", "stopped", f"{DAY}07:30:00Z", f"{DAY}07:45:00Z", 15, 0.2],
        ["M1", "running", f"{DAY}07:45:00Z", None, None, 32],
    ],
    "arrays": [
        [[812.5, 840, 797.25], "Kiln", "ZoneTemperatures"],
        [False, "Kiln", "DoorOpen"],
        ["Stoneware", "Kiln", "Recipe"],
        [[815], "Kiln", "ZoneTemperatures"],
    ],
    "shaping": [["North", 1, 53.55, 9.9833, 12, 7.2, 18], ["South", 7, 53.25, 10.5, 30, 6.9, None]],
}


def run(tagloom, name):
    task = ROOT / "examples" / name / "task.json"
    tagloom("check", task, "--strict", status=0)
    return parse_jsonl(tagloom("run", task, "--format", "jsonl", status=0).stdout)


@pytest.mark.parametrize("name", EXPECTED)
def test_example(tagloom, name):
    assert_rows_equal([list(row.values()) for row in run(tagloom, name)], EXPECTED[name])


def test_pumps(tagloom):
    rows = [row for row in run(tagloom, "pumps") if row["power_kw"] is not None]
    assert len(rows) > 10 and len({row["pump"] for row in rows}) > 1
    assert all(row["power_kw"] >= 0 and row["air_degc"] is not None for row in rows)


def test_every_example_is_tested():
    assert {path.parent.name for path in ROOT.glob("examples/*/task.json")} == {*EXPECTED, "pumps", "automap"}
