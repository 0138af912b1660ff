"""From a sample to rows, with nothing written by hand."""

import json

import pytest

from support.inputs import START_MS, lines
from support.rows import parse_jsonl
from support.sources import MIDNIGHT, Sources


def start_from(tagloom, name, content, *words):
    Sources(tagloom).file(name, content)
    tagloom("init", name, "--output", "plant", *words, status=0)
    rows = parse_jsonl(tagloom("run", "plant/task.json", "--format", "jsonl", status=0).stdout)
    assert all(row.pop("time", MIDNIGHT) == MIDNIGHT for row in rows)
    return rows


def test_assets_come_from_the_names_of_tags(tagloom):
    values = {"N.P1.Flow": 1, "N.P1.Mode": "AUTO", "N.P2.Flow": 2, "N.P2.Mode": "NA", "N.P3.Flow": 3, "N.WS.Air": 4}
    content = "tag,time,value,quality\n" + "".join(f"{tag},{START_MS},{value},192\n" for tag, value in values.items())
    assert start_from(tagloom, "r.csv", content) == [
        {"asset": "N/P1", "Flow": 1, "Mode": "AUTO"},
        {"asset": "N/P2", "Flow": 2, "Mode": None},
        {"asset": "N/P3", "Flow": 3, "Mode": None},
    ]
    assert json.loads((tagloom.folder / "plant/task.json").read_text())["source"]["file"] == "../r.csv"
    templates = json.loads((tagloom.folder / "plant/assets.json").read_text())["templates"]
    assert [template["attributes"].keys() for template in templates.values()] == [{"Flow", "Mode"}, {"Air"}]
    assert templates["Type1"]["attributes"]["Flow"] == {"tag": "{parent}.{name}.Flow"}


@pytest.mark.parametrize(
    ("name", "content", "row"),
    [
        (
            "Line 1.csv",
            "Datum;Zeit;Flow (m3/h);PM2.5\n01.01.2026;00:00;1,5;2\n",
            {"asset": "line_1", "Flow (m3/h)": 1.5, "PM2.5": 2},
        ),
        (
            "r.txt",
            f"{MIDNIGHT}|P1.Flow|1\n{MIDNIGHT}|P1.Level|2|x\n{MIDNIGHT}|P1.Flow|1\n",
            {"asset": "P1", "Flow": 1, "Level": 2},
        ),
        ("r.csv", f"device,sensor,when,value,unit\nP1,Flow,{START_MS},1,bar\n", {"asset": "P1", "Flow": 1}),
        (
            "r.jsonl",
            lines({"device": "P1", "at": START_MS, "data": [{"key": "Flow", "v": 1}]}),
            {"asset": "P1", "Flow": 1},
        ),
        (
            "r.jsonl",
            lines({"device": "P1", "ts": START_MS, "flow": 1, "level": 2}),
            {"asset": "P1", "flow": 1, "level": 2},
        ),
        ("r.jsonl", lines({"tag": "{a}/${b}*", "time": START_MS, "value": 1}), {"asset": "{a}", "_{b}_": 1}),
        ("r.csv", "pump,owner\nP1,Ann\n", {"pump": "P1", "owner": "Ann"}),
    ],
)
def test_shapes(tagloom, name, content, row):
    assert start_from(tagloom, name, content) == [row]


def test_an_ambiguous_sample_names_the_setting_and_takes_it(tagloom):
    content = f"tag,time,value,quality\nA,{START_MS},1,0\n"
    Sources(tagloom).file("r.csv", content)
    assert "quality_codes" in tagloom("init", "r.csv", status=1).stderr
    assert not (tagloom.folder / "task.json").exists()
    assert start_from(tagloom, "r.csv", content, "--source", '{"quality_codes": "opc_ua"}') == [{"asset": "r", "A": 1}]


def test_nothing_is_overwritten(tagloom):
    Sources(tagloom).file("r.csv", f"tag,time,value\nA,{START_MS},1\n")
    Sources(tagloom).file("assets.json", "mine")
    assert "--force" in tagloom("init", "r.csv", status=2).stderr
    assert (tagloom.folder / "assets.json").read_text() == "mine"


def test_each_kind_of_public_file_gives_a_task_that_runs(tagloom, shared):
    folders = sorted(path for path in (shared / "data/plant-data").iterdir() if path.is_dir())
    for folder in folders:
        sample = min(
            path for path in folder.iterdir() if path.suffix in (".csv", ".dat") or path.name.startswith("Mazak")
        )
        tagloom("init", sample, "--force", status=0)
        assert len(tagloom("run", "task.json", status=0).stdout.splitlines()) > 100, sample
