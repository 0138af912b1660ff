"""The command `matches`."""

import json

from support.pumps import write_task

PATTERN = {
    "e": {"name": "P*"},
    "a": {"of": "e", "attribute": "flow"},
    "rest": {"sibling_of": "e", "all": True},
    "power": {"of": "e", "attribute": "Power"},
}


def write_plant(folder):
    write_task(folder, pattern=PATTERN, assets="assets.csv")
    rows = ["path,attribute,tag,value,uom", *(f"P{n},Flow,{{name}}.FT,,L/s" for n in range(1, 6)), "P2,Power,,7.5,kW"]
    (folder / "assets.csv").write_text("\n".join(rows))


def test_the_table_shows_tags_and_what_is_missing(tagloom, tmp_path):
    write_plant(tmp_path)
    lines = [" ".join(line.split()) for line in tagloom("matches", "task.json", status=0).stdout.splitlines()]
    assert lines[:3] == [
        "e a rest power",
        "P1 P1.FT P2, P3, P4 and 1 more (missing)",
        "P2 P2.FT P1, P3, P4 and 1 more = 7.5",
    ]
    assert lines[-2:] == ["5 matches, 5 tags", "power is missing in 4 of them"]


def test_json_comes_in_pages(tagloom, tmp_path):
    write_plant(tmp_path)
    report = json.loads(tagloom("matches", "task.json", "--json", "--offset", 1, "--limit", 2, status=0).stdout)
    assert (report["total"], report["incomplete"]) == (5, 4)
    assert [(match["label"], match["missing"]) for match in report["matches"]] == [("P2", []), ("P3", ["power"])]
    assert report["matches"][0]["slots"]["a"] == {"path": "P2", "attribute": "Flow", "tag": "P2.FT", "uom": "L/s"}


def test_no_match_is_an_invalid_task(tagloom, tmp_path):
    write_task(tmp_path, pattern={"e": {"name": "Q*"}, "a": {"of": "e", "attribute": "flow"}})
    assert "pattern.e.name: no match" in tagloom("matches", "task.json", status=2).stderr
