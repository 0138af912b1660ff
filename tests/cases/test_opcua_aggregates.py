"""The worked examples of OPC UA Part 13, published by the OPC Foundation. docs/rows.md explains each kind of row that
differs, and its table must hold the counts found here."""

import csv
import re
from collections import Counter

from support.basics import ROOT
from support.series import run_rows

SAMPLES = {
    "Average": "average",
    "TimeAverage2": "time_average",
    "Total2": "total",
    "Minimum": "minimum",
    "Maximum": "maximum",
    "Range": "range",
    "Count": "count",
    "Start": "start",
    "End": "end",
    "Delta": "delta",
    "StandardDeviationSample": "stddev",
    "PercentGood": "percent_good",
    "PercentBad": "percent_bad",
}
CLOCK = re.compile(r"12:(\d\d):(\d\d)")


def quality_of(status):
    return next(word for word in ("good", "uncertain", "bad") if status.lower().startswith(word))


def read_tables(path):
    """Each table as (aggregate or None, historian, settings, rows of (seconds, value, quality))."""
    tables, aggregate = [], None
    for cells in filter(None, csv.reader(path.open(encoding="utf-8-sig"))):
        if cells[0] == "Aggregate":
            aggregate = cells[1]
        elif cells[0].startswith("Historian"):
            tables.append((aggregate, cells[0], {}, []))
        elif clock := CLOCK.match(cells[0]):
            number = re.fullmatch(r"-?[\d.]+", cells[1])
            value = float(cells[1]) if number else {"true": True, "false": False}.get(cells[1])
            tables[-1][3].append((int(clock[1]) * 60 + int(clock[2]), value, quality_of(cells[2])))
        elif tables and len(cells) == 2:
            tables[-1][2][cells[0].strip()] = cells[1]
    return tables


def our_rows(tagloom, sample, history, settings):
    rows = {
        "every": settings["Processing Interval"] + "ms",
        "percent_good": int(settings["Percent Good"]),
        "percent_bad": int(settings["Percent Bad"]),
        "uncertain_is_bad": settings["Treat Uncertain as Bad"] == "true",
    }
    # The first entry only marks the point's creation, and the last is held for a millisecond.
    readings = [("a", *reading) for reading in history[1:]] + [("end", history[-1][0] + 0.001, 0)]
    slots = {"a": {"sample": sample}, "end": {}}
    return run_rows(
        tagloom, readings, slots, rows, ["[a]", "[a.quality]"], {"a": {"stepped": settings["Stepped"] == "true"}}
    )


def kind_of(sample, settings, inside, last, ours, theirs):
    """Why one of our rows differs from the example's, or that it agrees. inside holds the interval's readings."""
    same_value = ours[0] == theirs[0] or (None not in (ours[0], theirs[0]) and abs(ours[0] - theirs[0]) < 0.00051)
    qualities = {quality for _, _, quality in inside}
    weighted = sample in ("time_average", "total")
    percent = sample.startswith("percent")
    uncertain_is_good = settings["Treat Uncertain as Bad"] == "false"
    kinds = {
        "Agree": same_value and ours[1] == theirs[1],
        "Uncertain taken as good": uncertain_is_good
        and not weighted
        and ("uncertain" in qualities or percent and last),
        "Unfinished interval": weighted and last,
        "First and last": sample in ("start", "end") and qualities != {"good"},
        "Thresholds": same_value and settings["Percent Bad"] == "50" and qualities,
        "A value for null": theirs[0] is None and (weighted or sample == "count"),
        "Percentages that do not add up": percent and theirs[0] == 0,
    }
    return next((kind for kind, applies in kinds.items() if applies), f"{sample} {inside}: {ours}, not {theirs}")


def test_the_examples_agree_but_for_the_documented_kinds(tagloom, shared):
    tables = read_tables(shared / "data/opcua-aggregates/AggregateExamples.csv")
    histories = {historian: rows for aggregate, historian, _, rows in tables if aggregate is None}
    kinds = Counter()
    for aggregate, historian, settings, expected in tables:
        if aggregate not in SAMPLES:
            continue
        rows = our_rows(tagloom, SAMPLES[aggregate], histories[historian], settings)
        length = int(settings["Processing Interval"]) / 1000
        by_time = {row[0]: list(row[1:]) for row in rows}
        for i, (_, *theirs) in enumerate(expected):
            ours = by_time.get(i * length, [None, "bad"])
            inside = [reading for reading in histories[historian][1:] if i * length <= reading[0] < (i + 1) * length]
            kinds[kind_of(SAMPLES[aggregate], settings, inside, i * length == rows[-1][0], ours, theirs)] += 1
    documented = re.findall(r"^\| ([^|]+) \| (\d+) \|", (ROOT / "docs/rows.md").read_text(), re.MULTILINE)
    assert kinds == {kind: int(count) for kind, count in documented}
