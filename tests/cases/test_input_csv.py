"""CSV as people save it."""

import csv
import gzip
import io
import json
import random

import pytest

from support.inputs import START_MS
from support.sources import MIDNIGHT, Sources

ROWS = [
    ["tag", "time", "value"],
    ["P1.Flow", "2026-01-01 00:00:00", "12.5"],
    ["Kühler", "2026-01-01 00:01:00", "1234.25"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
READINGS = [("Kühler", "2026-01-01T00:01:00Z", 1234.25, "good"), ("P1.Flow", MIDNIGHT, 12.5, "good")]

SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last ending": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "blank rows": "\n" + CLEAN.replace("\n", "\n  \n,,\n"),
    "padded": CLEAN.replace(",", " ,  "),
    "quoted": "".join(", ".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "last separator": CLEAN.replace("\n", ",\n"),
    "last separator in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Plant A, January\n\n" + CLEAN,
    "padded details": "Export,,\nTime,2026-01-02,\nUser,ann,\n,,\n" + CLEAN,
    "units": HEADER + "\n,UTC,m3/h\n" + BODY,
    "no units": HEADER + "\n,,-\n" + BODY,
    "spaced thousands": SEMICOLONS.replace("1234.25", "1\u202f234,25"),
    "other names": "TagName,TIMESTAMP,Value\n" + BODY,
    "decimal commas": SEMICOLONS.replace("12.5", "12,5").replace("1234.25", "1.234,25"),
    "quoted decimal commas": CLEAN.replace("12.5", '"12,5"').replace("1234.25", '"1234,25"'),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"'),
}


@pytest.fixture
def sources(tagloom):
    return Sources(tagloom)


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_reads_like_a_clean_one(sources, way):
    readings = sources.raw("r.CSV", SAVED[way])
    assert (readings.status, readings.readings) == (0, READINGS)
    records = sources.records("r.CSV", SAVED[way], definition={"value": "double"})
    assert [list(row.values()) for row in records.rows] == [[tag, time, float(value)] for tag, time, value in ROWS[1:]]


def test_another_encoding_is_named_until_it_is_given(sources):
    content = CLEAN.encode("cp1252")
    outcome = sources.raw("r.csv", content)
    assert (outcome.readings, outcome.reasons) == (READINGS[1:], [("r.csv:3", "bad_row")])
    assert '"encoding"' in outcome.rejects[0]["message"]
    assert sources.raw("r.csv", content, encoding="windows-1252").readings == READINGS


def test_overrides(sources):
    assert sources.raw("r.csv", "a^b^c\n" + CLEAN.replace(",", "^"), delimiter="^", header_row=2).readings == READINGS
    assert sources.raw("r.csv", BODY.replace("12.5", "12.5,x"), columns=ROWS[0]).readings == READINGS
    assert sources.raw("r.csv", "a,b,c\n" + BODY, columns=ROWS[0], header_row=1).readings == READINGS


def test_a_bad_row_is_rejected_alone(sources):
    outcome = sources.raw("r.csv", f'{HEADER}\nA,{START_MS},1,5\nB,{START_MS}\n"C,{START_MS},3\n{BODY}Total,,1246.75\n')
    assert outcome.readings == READINGS
    assert outcome.reasons == [(f"r.csv:{line}", "bad_row") for line in (2, 3, 4)] + [("r.csv:7", "bad_time")]
    assert f'"C,{START_MS},3' in [reject["original"] for reject in outcome.rejects]


def test_a_first_row_of_words_is_data(sources):
    outcome = sources.records("r.csv", "pump,power,since\nP1,unknown,\nP2,5,2026-01-01\nP3,6,2026-01-02\n")
    assert [row["pump"] for row in outcome.rows] == ["P1", "P2", "P3"]
    assert sources.records("r.csv", "note\na;b\nc\nd\n").rows == [{"note": "a;b"}, {"note": "c"}, {"note": "d"}]
    assert sources.records("r.csv", "x,,x\n1,2,3\n").rows == [{"x": "1", "column2": "2", "x_2": "3"}]


def test_a_number_that_reads_two_ways_needs_its_mark(sources):
    content = f'{HEADER}\nA,{START_MS},"1,234"\nB,{START_MS},7\n'
    outcome = sources.raw("r.csv", content)
    assert outcome.reasons == [("r.csv:2", "bad_value")]
    assert '"decimal"' in outcome.rejects[0]["message"]
    assert [sources.raw("r.csv", content, decimal=mark).readings[0][2] for mark in ".,"] == [1234, 1.234]
    assert sources.raw("r.csv", f"tag;time;value\nA;{START_MS};1.234\nB;{START_MS};0,5\n").reasons == [
        ("r.csv:2", "bad_value")
    ]


def test_spellings_of_numbers(sources):
    cells = {"\u22122.5": -2.5, "2.5-": -2.5, "1'234.5": 1234.5, "\uff11\uff12": 12, "5.00E-06": 5e-6, "NaN": None}
    cells |= {text: text for text in ("12 34", "1.2.3", "10\u00b2", "1-2", "-")}
    content = "".join(f"T{i:02},{START_MS},{cell}\n" for i, cell in enumerate([*cells, "(2.5)"]))
    outcome = sources.raw("r.csv", f"{HEADER}\n{content}")
    assert [reading[2] for reading in outcome.readings] == list(cells.values())
    assert "brackets" in outcome.rejects[0]["message"]


def test_a_retyped_tag_is_found(sources):
    sources.file("r.csv", f"{HEADER}\nku\u0308hler\u00a01,{START_MS},5\n")
    task = {"pattern": {"a": {"tag": "Kühler 1"}}, "mapping": {"document": {"a": "[a]"}}}
    assert sources.read({"file": "r.csv"}, task=task, status=0).rows == [{"a": 5}]


def test_cells_take_the_type_of_their_slot(sources):
    pattern = {
        "text": {"tag": "A", "datatype": "string"},
        "count": {"tag": "B", "datatype": "int64"},
        **{name: {"tag": name} for name in "CDE"},
    }
    cells = {"A": "01.10", "B": "9007199254740993", "C": "I/O Timeout", "D": "NaN", "E": "TRUE"}
    sources.file("r.csv", HEADER + "\n" + "".join(f"{tag},{START_MS},{cell}\n" for tag, cell in cells.items()))
    mapping = {"document": {name: f"[{name}]" for name in pattern} | {"q": "[C.quality]"}}
    [row] = sources.read({"file": "r.csv"}, task={"pattern": pattern, "mapping": mapping}, status=0).rows
    assert row == {"text": "01.10", "count": 9007199254740993, "C": None, "D": None, "E": 1, "q": "bad"}


def test_wide(sources):
    content = (
        "Date;Time;Unit;Flow;Level\n01.01.2026;00:00;P1;1,5;\n01.01.2026;00:01;P1;-9999;3\n32.01.2026;00:02;P1;1;2\n"
    )
    fields = {"wide": True, "time": "[Date] [Time]", "tag": "[$file].[Unit].[$name]"}
    outcome = sources.raw("north.csv", content, fields=fields, missing=["-9999"])
    assert outcome.readings == [
        ("north.P1.Flow", MIDNIGHT, 1.5, "good"),
        ("north.P1.Flow", "2026-01-01T00:01:00Z", None, "bad"),
        ("north.P1.Level", "2026-01-01T00:01:00Z", 3, "good"),
    ]
    assert outcome.reasons == [("north.csv:4", "bad_time")]


def test_a_missing_column_is_named_with_those_there_are(sources):
    outcome = sources.raw("r.csv", f"time,Flow\n{START_MS},1\n")
    assert outcome.status == 2
    assert all(words in outcome.messages for words in ("r.csv", '"time", "Flow"', '"wide": true'))


def test_definition(sources):
    content = "n,ok,day,at\n7,true,25/03/2026,03/04/2026 10:00\n,,,1767225600\nx,true,,\n"
    outcome = sources.records(
        "r.csv", content, definition={"n": "int32", "ok": "boolean", "day": "date", "at": "timestamp"}
    )
    assert outcome.rows == [
        {"n": 7, "ok": True, "day": "2026-03-25", "at": "2026-04-03T10:00:00Z"},
        {"n": None, "ok": None, "day": None, "at": MIDNIGHT},
    ]
    assert outcome.reasons == [("r.csv:4", "bad_value")]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_quoted_line_breaks_survive_the_cuts_between_pieces(sources, ending):
    chance = random.Random(1)
    rows = [[str(i), "".join(chance.choices(["abc" * 20, '"', ",", ending, "é"], k=12)) + "."] for i in range(20_000)]
    text = io.StringIO()
    csv.writer(text, lineterminator=ending).writerows(
        [["n", "note"], *([n, "." + note] for n, note in rows), ["short"]]
    )
    assert len(text.getvalue()) > 3 << 20
    expected = [{"n": n, "note": "." + note} for n, note in rows]
    last_line = text.getvalue().count("\n")
    from_file = sources.records("r.csv", text.getvalue())
    assert (from_file.rows, from_file.reasons) == (expected, [(f"r.csv:{last_line}", "bad_row")])
    piped = sources.read({"file": "-"}, input=text.getvalue())
    assert (piped.rows, piped.reasons) == (expected, [(f"stdin:{last_line}", "bad_row")])


def test_later_files_win_in_name_order(sources):
    for name, value in {"b": 2, "a": 1, "c10": 3, "c9": 4}.items():
        sources.file(f"in [1]/{name}.csv", f"{HEADER}\nA,{START_MS},{value}\n")
    sources.file(
        "in [1]/task.json", json.dumps({"source": {"file": "*.csv", "read": "raw"}, "output": {"format": "jsonl"}})
    )
    assert json.loads(sources.tagloom("run", "in [1]/task.json", status=0).stdout)["Value"] == 4
    assert "there is no file" in sources.read({"file": "*.tsv"}, status=2).messages


def test_what_is_not_a_table_is_refused(sources):
    wide = sources.records("r.csv", ",".join(f"c{i}" for i in range(1001)) + "\n")
    assert (wide.status, "1,000 columns" in wide.messages) == (2, True)
    assert "save its table as CSV" in sources.records("r.xlsx", b"PK\x03\x04\x14\0").messages
    assert "gzip" in sources.records("r.csv.gz", gzip.compress(CLEAN.encode())[:-12]).messages
