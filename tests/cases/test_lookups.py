"""Lookups: keys, fan-out, types, misses and collect."""

import pytest

from support.inputs import columns
from support.tasks import Tasks


@pytest.fixture
def tasks(tagloom):
    return Tasks(tagloom)


def lookup(tasks, text, **settings):
    return {"lookup": tasks.file("lookup.csv", text)} | settings


def test_keys_are_exact_text_and_parts_of_a_key_do_not_run_together(tasks):
    step = lookup(tasks, "x,y,r\na,bc,1\nab,c,2\n007, k ,3\n7,k,4\n", keys=["x", "y"])
    records = [
        {"x": "ab", "y": "c"},
        {"x": "a", "y": "bc"},
        {"x": 7, "y": "k"},
        {"x": "007", "y": "k"},
        {"x": "A", "y": "bc"},
    ]
    assert [row["r"] for row in tasks.rows(tasks.on_records(records, steps=[step]))] == ["2", "1", "4", "3", None]


def test_fan_out_keeps_file_order_and_counts_equal_rows_once(tasks):
    step = lookup(tasks, "k,r,other\na,2,x\nb,9,x\na,1,x\na,2,y\n", keys="k", results=["r"])
    task = tasks.on_records([{"k": "a", "r": "old"}], steps=[step])
    assert tasks.rows(task) == [{"k": "a", "r": "2"}, {"k": "a", "r": "1"}]
    assert tasks.check(task)["lookups"][0]["repeated"] == [{"key": "a", "rows": 2}]


def test_a_key_with_very_many_rows_gives_them_all_in_order(tasks):
    step = lookup(tasks, "k,r\n" + "".join(f"a,{i}\n" for i in range(10000)), keys=["k"], types={"r": "int64"})
    rows = tasks.rows(tasks.on_records([{"k": "a", "n": 0}, {"k": "a", "n": 1}], steps=[step]))
    assert [(row["n"], row["r"]) for row in rows] == [(n, r) for n in (0, 1) for r in range(10000)]


def test_types_empty_cells_and_missing(tasks):
    text = "k;n;s\na;1,5;\nb;;n/a\nc;n/a;x\n"
    step = lookup(tasks, text, keys=["k"], types={"n": "double"}, missing=["n/a"])
    assert tasks.rows(tasks.on_records([{"k": k} for k in "abc"], steps=[step])) == [
        {"k": "a", "n": 1.5, "s": ""},
        {"k": "b", "n": None, "s": None},
        {"k": "c", "n": None, "s": "x"},
    ]


def test_dates_whose_order_is_in_doubt_need_a_format(tasks):
    step = lookup(tasks, "k,d,t\na,03/04/2026,03/04/2026\n", keys=["k"], types={"d": "date", "t": "timestamp"})
    assert "time_format" in tasks.errors(tasks.on_records([{"k": "a"}], steps=[step]))["steps[0]"]
    task = tasks.on_records([{"k": "a"}], steps=[step | {"time_format": "dd/MM/yyyy"}], timezone="Europe/Berlin")
    assert tasks.rows(task) == [{"k": "a", "d": "2026-04-03", "t": "2026-04-02T22:00:00Z"}]


@pytest.mark.parametrize(("on_miss", "count", "status"), [("keep", 3, 0), ("drop", 1, 0), ("reject", 1, 3)])
def test_misses_are_counted_whatever_becomes_of_them(tasks, on_miss, count, status):
    step = lookup(tasks, "k,r\na,1\n,2\n", keys=["k"], on_miss=on_miss)
    task = tasks.on_records([{"k": "a"}, {"k": "z"}, {"k": None}], steps=[step])
    done = tasks.tagloom("run", task, "--json", status=status)
    assert len(done.stdout.splitlines()) == count
    assert '"misses": 2' in done.stderr


def test_per_match_and_per_row_keys_agree(tasks):
    text = "Pump,Owner,Factor\nP1,Ada,2\n"
    mapping = columns(pump="[pump.name]", label="[Owner]/[pump.name]", scaled="[scaled]")
    results = []
    for key in ("[pump.name]", "[name]"):
        steps = [
            {"add_column": "name", "expression": "if([p] > 0, [pump.name], '')"},
            lookup(tasks, text, keys={"Pump": key}, types={"Factor": "int64"}),
            {"add_column": "scaled", "expression": "[Factor] * 10"},
        ]
        results.append(tasks.rows(tasks.on_pumps(steps=steps, mapping=mapping)))
    pair = [{"pump": "P1", "label": "Ada/P1", "scaled": 20}, {"pump": "P2", "label": "/P2", "scaled": None}]
    assert results == [pair * 2, pair * 2]


def test_a_reject_names_the_match_the_time_and_which_of_the_rows(tasks):
    step = lookup(tasks, "Pump,n\nP1,1\nP1,x\nP2,2\n", keys={"Pump": "[pump.name]"})
    task = tasks.on_pumps(steps=[step], mapping=columns(n={"value": "[n]", "type": "int64"}))
    assert [row["n"] for row in tasks.rows(task, status=3)] == [1, 2, 1, 2]
    assert [reject["place"] for reject in tasks.rejects] == [f"North/P1 at 2026-01-01T00:0{m}:00Z #2" for m in (0, 1)]


POINTS = "k,out,dataType\na,x,array<number>\nb,x,array<number>\nc,x,array<string>\nd,y,boolean\ne,z,number\nf,z,wrong\n"


def test_collect_merges_within_a_message_by_results_and_type(tasks):
    step = lookup(tasks, POINTS, keys=["k"], results=["out"], collect="v")
    first = [{"k": k, "v": v} for k, v in [("b", "2"), ("d", "true"), ("c", 3), ("a", "1.5"), ("e", "7"), ("q", "8")]]
    assert tasks.rows(tasks.on_records([first, [{"k": "a", "v": 9}]], steps=[step])) == [
        {"out": "x", "v": [2, 1.5]},
        {"k": "d", "v": True, "out": "y"},
        {"out": "x", "v": ["3"]},
        {"k": "e", "v": 7, "out": "z"},
        {"k": "q", "v": "8", "out": None},
        {"out": "x", "v": [9]},
    ]


def test_collect_takes_a_whole_csv_file_and_rejects_what_does_not_convert(tasks):
    step = lookup(tasks, POINTS, keys=["k"], results=["out"], collect="v")
    text = "k,v\n" + "".join(f"a,{i}\n" for i in range(5000)) + "a,many\nf,1\n"
    assert tasks.rows(tasks.on_records(text, steps=[step]), status=3) == [{"out": "x", "v": list(range(5000))}]
    assert [reject["reason"] for reject in tasks.rejects] == ["bad_conversion", "bad_data_type"]


def test_after_a_pattern_collect_converts_and_keeps_the_key(tasks):
    text = "Pump,Use,dataType\nP1,a,string\nP1,b,boolean\nP2,a,number\n"
    steps = [
        {"add_column": "time", "expression": "[scope.gmttime]"},
        lookup(tasks, text, keys={"Pump": "[pump.name]"}, results=["Use"], collect="p"),
    ]
    mapping = columns(time="[time]", pump="[pump.name]", use="[Use]", p="[p]")
    task = tasks.on_pumps([("P1.PT", 0, 1.0), ("P2.PT", 0, 2.5), ("P1.PT", 60, 7.0)], steps=steps, mapping=mapping)
    assert [repr(row["p"]) for row in tasks.rows(task, status=3)] == ["'1'", "True", "2.5", "'7'"]
    assert [reject["place"] for reject in tasks.rejects] == ["North/P1 at 2026-01-01T00:01:00Z #2"]
    assert tasks.check(task)["key"] == ["time", "pump", "use"]


def test_after_a_pattern_there_is_no_message_to_merge(tasks):
    step = lookup(tasks, POINTS, keys={"k": "[pump.name]"}, collect="p")
    assert "lookup.csv has an array dataType" in tasks.errors(tasks.on_pumps(steps=[step]))["steps[0].collect"]


@pytest.mark.parametrize(
    ("text", "settings", "path", "words"),
    [
        ("Pump,Owner\na,b\n", {"keys": ["Pmup"]}, "steps[0].keys", 'did you mean "Pump"'),
        ("Pump,Owner\na,b\n", {"keys": ["Pump"], "results": ["Ownr"]}, "steps[0].results", 'did you mean "Owner"'),
        ("Pump,Owner\na,b\n", {}, "steps[0].keys", "needs a key"),
        ("Pump,n\na,1\nb,x\n", {"keys": ["Pump"], "types": {"n": "double"}}, "steps[0]", 'lookup.csv:3: "x"'),
        ("Pump,n\na,1\n", {"keys": ["Pump"], "types": {"n": "duoble"}}, "steps[0].types.n", 'did you mean "double"'),
        ("Pump,n\na,1\nb,2,3\nc,4\n", {"keys": ["Pump"]}, "steps[0]", "lookup.csv:3"),
        ("Pump,n\na,1\n", {"keys": ["Pump"], "collect": "v"}, "steps[0].collect", "dataType"),
        ("", {"keys": ["Pump"], "lookup": "absent.csv"}, "steps[0].lookup", "absent.csv"),
    ],
)
def test_errors(tasks, text, settings, path, words):
    step = lookup(tasks, text) | settings
    assert words in tasks.errors(tasks.on_records([{}], steps=[step]))[path]
