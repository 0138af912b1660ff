"""preview shows the first rows and what looks wrong, and writes nothing."""

import json

from support.series import write_task


def write_doubtful_task(folder, readings):
    (folder / "owners.csv").write_text("Pump,Owner\nP2,Crew 2\n")
    steps = [{"lookup": "owners.csv", "keys": {"Pump": "[e.name]"}}]
    output = {"endpoint": "postgres"}
    write_task(
        folder,
        readings,
        {"Flow": {}, "Pressure": {}},
        {},
        ["[Flow]", "[Pressure]", "[Owner]"],
        steps=steps,
        output=output,
    )


def test_it_shows_rows_and_doubts(tagloom):
    write_doubtful_task(
        tagloom.folder, [*(("Flow", i, i + 0.5) for i in range(30)), ("Presure", 0, 1), ("Other", 0, 1)]
    )
    with (tagloom.folder / "readings.jsonl").open("a") as file:
        file.write("oops\n")
    before = set(tagloom.folder.iterdir())
    report = json.loads(tagloom("preview", "task.json", "--rows", 2, "--json", status=0).stdout)
    assert [column["type"] for column in report["columns"]] == ["int64", "double", "double", "string"]
    assert report["rows"] == [[1767225600000, 0.5, None, None], [1767225601000, 1.5, None, None]]
    assert report["targets"] == [{"name": "t", "rows": 30}]
    assert report["empty_columns"] == ["c2", "c3"]
    assert report["lookup_misses"][0]["misses"] == 30
    assert report["unseen_tags"] == {"count": 1, "names": ["Pressure"]}
    assert report["unknown_tags"] == [{"tag": "Presure", "near": "Pressure"}, {"tag": "Other", "near": None}]
    assert report["rejects"]["count"] == 1
    assert not report["sampled"]

    text = tagloom("preview", "task.json", status=0).stdout
    assert text.splitlines()[1].split() == ["1767225600000", "0.5", "-", "-"]
    for words in ("empty in every row: c2, c3", "30 lookup misses in owners.csv", '"Presure"', "readings.jsonl:33"):
        assert words in text
    assert set(tagloom.folder.iterdir()) == before


def test_it_explains_a_source_with_no_tag_of_the_task(tagloom):
    write_doubtful_task(tagloom.folder, [("Flows", 0, 1)])
    text = tagloom("preview", "task.json", status=0).stdout
    assert "0 rows" in text
    assert '"Flows", which is close to the unseen "Flow"' in text


def test_it_reads_only_the_start_of_a_large_source(tagloom):
    write_doubtful_task(tagloom.folder, [("Flow", i, i) for i in range(1000)])
    path = tagloom.folder / "readings.jsonl"
    path.write_bytes(path.read_bytes() * 600)
    report = json.loads(tagloom("preview", "task.json", "--json", status=0).stdout)
    assert report["sampled"]
    assert 0 < report["readings"] < 300000


def test_it_examines_only_the_first_of_very_many_rows(tagloom):
    write_task(tagloom.folder, [("a", 0, 1), ("a", 86400, 2)], {"a": {}}, {"every": "1ms"}, ["[a]"])
    report = json.loads(tagloom("preview", "task.json", "--json", status=0).stdout)
    assert len(report["rows"]) == 10
    assert report["examined_rows"] < 20000


def test_records_that_differ_share_one_table(tagloom):
    (tagloom.folder / "in.jsonl").write_text('{"a": 9007199254740993}\n{"b": {"c": [1]}}\n')
    (tagloom.folder / "task.json").write_text(json.dumps({"name": "t", "source": {"file": "in.jsonl"}}))
    report = json.loads(tagloom("preview", "task.json", "--json", status=0).stdout)
    assert report["rows"] == [["9007199254740993", None], [None, {"c": [1]}]]
