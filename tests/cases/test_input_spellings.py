"""Times and qualities."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support.inputs import START_MS, lines
from support.sources import MIDNIGHT, Sources

BERLIN = {"timezone": "Europe/Berlin"}


@pytest.fixture
def sources(tagloom):
    return Sources(tagloom)


def with_times(sources, times, task=None, **source):
    content = lines(*({"tag": f"T{i:02}", "time": time, "value": 1} for i, time in enumerate(times)))
    return sources.raw("r.jsonl", content, task=task, **source)


def times_of(outcome):
    return [reading[1] for reading in outcome.readings]


def test_spellings_of_one_instant(sources):
    midnight = [
        *(
            "2026-01-01T00:00:00Z",
            "2026-01-01 02:00:00+02:00",
            "2026-01-01T02:00:00+0200",
            "2026-01-01",
            "2026/01/01 0:00",
        ),
        *("01-Jan-26 00:00:00", "1/1/2026 12:00:00 AM", "01.01.2026 00:00", " 1767225600 "),
        *(START_MS // 1000, START_MS, START_MS * 1000, START_MS * 1000_000, float(START_MS), "1.767225600000E+12"),
    ]
    assert times_of(with_times(sources, midnight)) == [MIDNIGHT] * len(midnight)
    fractions = [
        1767225600.000001,
        "1767225600,0000019",
        "1767225600000.001",
        START_MS * 1000_000 + 1999,
        "2026-01-01T00:00:00.0000019Z",
    ]
    assert times_of(with_times(sources, fractions)) == ["2026-01-01T00:00:00.000001Z"] * len(fractions)


def test_a_given_unit_or_format(sources):
    assert times_of(with_times(sources, [40_000_000_000], time_unit="ms")) == ["1971-04-08T23:06:40Z"]
    outcome = with_times(sources, [20260304, "2026-03-04"], time_format="yyyyMMdd", task=BERLIN)
    assert (times_of(outcome), outcome.reasons) == (["2026-03-03T23:00:00Z"], [("r.jsonl:2", "bad_time")])


def test_a_wrong_clock_is_rejected_alone(sources):
    now = datetime.now(UTC).replace(microsecond=0)
    wrong = [
        (now + timedelta(days=3650)).isoformat(),
        0,
        "1970-06-01",
        "1.76723E+12",
        "soon",
        2**63 - 1,
        1e300,
        "26-01-02",
    ]
    outcome = with_times(sources, [*wrong, (now + timedelta(hours=23)).isoformat()])
    assert [reading[0] for reading in outcome.readings] == ["T08"]
    assert [reject["reason"] for reject in outcome.rejects] == ["bad_time"] * len(wrong)


@pytest.mark.parametrize(("last", "first"), [("25/04/2026", "2026-04-03"), ("04/25/2026", "2026-03-04")])
def test_a_far_row_settles_the_order_of_day_and_month(sources, last, first):
    content = "tag,time,value\n" + "A,03/04/2026 10:00,1\n" * 120_000 + f"B,{last} 10:00,1\n"
    assert times_of(sources.raw("r.csv", content)) == [f"{first}T10:00:00Z", "2026-04-25T10:00:00Z"]


def test_an_unsettled_order_is_never_guessed(sources):
    outcome = with_times(sources, ["03/04/2026", "04/04/2026"])
    assert (times_of(outcome), outcome.reasons) == (["2026-04-04T00:00:00Z"], [("r.jsonl:1", "bad_time")])
    assert "time_format" in outcome.rejects[0]["message"]


@pytest.mark.parametrize("minutes", [1, 60])
@pytest.mark.parametrize("order", ["by time", "by tag", "newest first"])
def test_a_repeated_hour_follows_the_order_of_the_file(sources, minutes, order):
    start = datetime(2025, 10, 25, 22, tzinfo=UTC)
    rows = [(start + timedelta(minutes=n), tag) for n in range(0, 300, minutes) for tag in "AB"]
    if minutes == 1 and order != "by tag":
        rows += [(start + timedelta(minutes=n), "Seldom") for n in (130, 220)]
    rows.sort(key=lambda row: row[::-1] if order == "by tag" else row, reverse=order == "newest first")
    local = ZoneInfo("Europe/Berlin")
    content = "tag,time,value\n" + "".join(
        f"{tag},{t.astimezone(local):%d.%m.%Y %H:%M},{t.timestamp()}\n" for t, tag in rows
    )
    readings = sources.raw("r.csv", content, task=BERLIN).readings
    assert len(readings) == len(rows)
    assert all(datetime.fromisoformat(time).timestamp() == value for _, time, value, _ in readings)


@pytest.mark.parametrize(
    ("codes", "meanings"),
    [
        (
            None,
            {
                "good": ["Good", "GOOD_Clamped", True, None, "", " ok"],
                "bad": ["Bad_NoData", False],
                "uncertain": ["Questionable", "UncertainSubNormal"],
            },
        ),
        ("opc_da", {"good": [192, "216", 192.0], "bad": [0, 24], "uncertain": [64]}),
        (
            "opc_ua",
            {"good": [0, 0x00300000], "bad": [2150694912, -2144272384, "0x80000000"], "uncertain": [0x40000000]},
        ),
    ],
)
def test_qualities(sources, codes, meanings):
    given = [(meaning, quality) for meaning, qualities in meanings.items() for quality in qualities]
    content = lines(
        *({"tag": f"T{i}", "time": START_MS, "value": meaning, "quality": q} for i, (meaning, q) in enumerate(given))
    )
    readings = sources.raw("r.jsonl", content, **({"quality_codes": codes} if codes else {})).readings
    assert len(readings) == len(given)
    assert all(meaning == quality for _, _, meaning, quality in readings)


def test_an_unknown_quality_is_rejected(sources):
    outcome = sources.raw(
        "r.csv", f"tag,time,value,quality\nA,{START_MS},1,0\nB,{START_MS},1,fine\nC,{START_MS},1,good\n"
    )
    assert outcome.reasons == [("r.csv:2", "bad_quality"), ("r.csv:3", "bad_quality")]
    assert "quality_codes" in outcome.rejects[0]["message"]
