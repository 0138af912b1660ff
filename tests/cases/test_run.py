"""The bounded run: its options, counts and statuses, and that neither threads nor memory change its output."""

import contextlib
import json
import os
import pty
import random
import resource
import subprocess
import sys

import pytest

from support.basics import ROOT, wait_for
from support.inputs import START_SECONDS
from support.program import PROGRAM
from support.rows import assert_rows_equal, parse_jsonl
from support.series import write_task

CASES = ["plant-aggregated", "plant-on-change", "plant-sampled", "rooms", *(f"lookup-{n}" for n in range(1, 6))]


@pytest.mark.parametrize("case", CASES)
def test_case(tagloom, shared, case):
    folder = shared / "cases" / case
    rejects = int((folder / "rejects.txt").read_text())
    done = tagloom("run", folder / "task.json", "--rejects", "r.jsonl", status=3 if rejects else 0)
    assert_rows_equal(parse_jsonl(done.stdout), parse_jsonl((folder / "expected.jsonl").read_text()))
    assert len(parse_jsonl((tagloom.folder / "r.jsonl").read_text())) == rejects


def small_task(tagloom, readings=(("a", 0, 1), ("a", 1, 2))):
    write_task(tagloom.folder, readings, {"a": {}, "b": {}}, {}, ["[a]"])


def files_in(tagloom):
    return {path.name for path in tagloom.folder.iterdir()} - {"task.json", "assets.json", "readings.jsonl"}


def test_it_ends_with_counts(tagloom):
    small_task(tagloom, [("a", 0, 1), ("a", 0, 2), ("A", 1, 3, "bad"), ("other", 0, 0)])
    done = tagloom("run", "task.json", status=0)
    assert [row["c1"] for row in parse_jsonl(done.stdout)] == [2, None]
    assert done.stderr.splitlines()[-5:] == [
        "t: 2 rows from 3 readings",
        "  1 reading skipped, of tags that the task does not use",
        "  1 reading replaced by a later, different one of the same tag and time",
        "  1 tag never seen: b",
        "  values not good: c1 (1 bad)",
    ]
    report = json.loads(tagloom("run", "task.json", "--json", "--output", "rows.csv", status=0).stdout)
    assert (report["rows"], report["conflicts"], report["unused_readings"]) == (2, 1, 1)
    assert files_in(tagloom) == {"rows.csv"}


def test_rejects_keep_their_bytes_in_a_file_that_it_names(tagloom):
    small_task(tagloom)
    with (tagloom.folder / "readings.jsonl").open("ab") as file:
        file.write(b'{"tag": "a", "time": "soon", "value": 1}\n\xff\xfe not text\n')
    done = tagloom("run", "task.json", status=3)
    assert len(parse_jsonl(done.stdout)) == 2
    assert "2 rejects" in done.stderr
    assert "t.rejects.jsonl" in done.stderr
    first, second = sorted(parse_jsonl((tagloom.folder / "t.rejects.jsonl").read_text()), key=lambda r: r["place"])
    assert (first["task"], first["place"][-16:]) == ("t", "readings.jsonl:3")
    assert '"soon"' in first["original"]
    assert second["original_base64"].startswith("//4g")

    done = tagloom("run", "task.json", "--output", "rows.csv", "--rejects", "missing/r.jsonl", status=1)
    assert "missing/r.jsonl" in done.stderr
    assert "rows.csv" not in files_in(tagloom)


@pytest.mark.parametrize(("readings", "words"), [([("pump", 0, 1)], '"pump"'), ([], "empty")])
def test_a_run_that_uses_no_reading_fails_and_leaves_the_old_output(tagloom, readings, words):
    small_task(tagloom, readings)
    (tagloom.folder / "rows.csv").write_text("old")
    assert words in tagloom("run", "task.json", "--output", "rows.csv", status=1).stderr
    assert (tagloom.folder / "rows.csv").read_text() == "old"
    assert files_in(tagloom) == {"rows.csv"}


@pytest.mark.parametrize(
    "words",
    [["--format", "xml"], ["--mode", "upsert"], ["--from", "soon"], ["--from", "2026-02-01", "--to", "2026-01-01"]],
)
def test_a_bad_option_writes_nothing(tagloom, words):
    small_task(tagloom)
    assert words[0] in tagloom("run", "task.json", "--output", "rows.csv", *words, status=2).stderr
    assert not files_in(tagloom)


def test_input_output_format_and_mode_stand_in_for_the_task(tagloom):
    small_task(tagloom)
    for value in (7, 8):
        words = ["--input", "-", "--output", "rows.txt", "--format", "csv", "--mode", "append"]
        tagloom("run", "task.json", *words, input=f"tag,time,value\na,2026-01-01T00:00:00Z,{value}\n", status=0)
    assert (tagloom.folder / "rows.txt").read_text() == "c0,c1\n1767225600000,7\n1767225600000,8\n"


PLANT_ROWS = {
    "grid": ({"every": "1s"}, "interpolated", []),
    "on": ({}, "previous", []),
    "minutes": ({"every": "1m"}, "time_average", []),
    "one_interval": ({"every": "1d"}, "total", []),
    "pages": ({"on": ["state"], "page": "100s"}, "previous", ["[scope.index]"]),
    "frames": ({"frames": {"by": "[state]", "open": True}}, "average", ["[tf1.duration]"]),
}


def write_plant(folder, kind, pumps, seconds):
    """Shuffled readings with ties, text, bad values, rejects, a sparse tag and a pump whose state never changes."""
    chance = random.Random(1)
    lines = []
    for pump in range(pumps):
        for second in range(seconds):
            time = (START_SECONDS + second) * 1000 + chance.randrange(2) * 250
            lines += [f"P{pump}.flow,{time},{chance.randrange(999)}\n" for _ in range(1 + (second % 50 == 0))]
            if second % (7 if pump else 400) == 0:
                lines.append(f"P{pump}.state,{time},{chance.choice(['RUN', 'STOP']) if pump > 1 else 'RUN'}\n")
        lines += [f"P{pump}.flow,never,1\n", f"P{pump}.flow,{START_SECONDS * 1000 + 7},I/O Timeout\n"]
    chance.shuffle(lines)
    (folder / "readings.csv").write_text("tag,time,value\n" + "".join(lines))
    attributes = {
        "flow": {"tag": "{name}.flow", "stepped": False},
        "state": {"tag": "{name}.state", "datatype": "string"},
    }
    elements = [{"path": f"P{pump}", "template": "Pump"} for pump in range(pumps)]
    model = {"templates": {"Pump": {"attributes": attributes}}, "elements": elements}
    (folder / "assets.json").write_text(json.dumps(model))
    rows, sample, more = PLANT_ROWS[kind]
    values = ["[scope.gmttime]", "[e.name]", "[flow]", "[flow.quality]", "[state]", *more]
    task = {
        "name": "plant",
        "assets": "assets.json",
        "source": {"file": "readings.csv"},
        "pattern": {
            "e": {"template": "Pump"},
            "flow": {"of": "e", "attribute": "flow", "sample": sample},
            "state": {"of": "e", "attribute": "state"},
        },
        "rows": rows,
        "mapping": {"columns": [{"name": f"c{i}", "value": value} for i, value in enumerate(values)]},
    }
    (folder / "task.json").write_text(json.dumps(task))


def outcome(tagloom, output, **env):
    report = json.loads(tagloom("run", "task.json", "--output", output, "--json", env=env, status=3).stdout)
    return report, (tagloom.folder / output).read_bytes(), (tagloom.folder / "plant.rejects.jsonl").read_bytes()


@pytest.mark.parametrize("kind", PLANT_ROWS)
def test_neither_threads_nor_spilling_change_the_output(tagloom, kind):
    write_plant(tagloom.folder, kind, 60, 1500)
    (tagloom.folder / "tmp").mkdir()
    alone = outcome(tagloom, "rows.csv", TAGLOOM_THREADS=1)
    assert alone[0]["rows"] >= 60
    assert alone[0]["conflicts"] > 0
    assert outcome(tagloom, "rows.csv", TAGLOOM_THREADS=5) == alone
    spilled = outcome(tagloom, "rows.csv", TAGLOOM_THREADS=3, TAGLOOM_MEMORY="150000", TMPDIR=tagloom.folder / "tmp")
    assert spilled[0]["spilled_bytes"] > 10 * 150000
    assert (spilled[0] | {"spilled_bytes": 0}, *spilled[1:]) == alone
    assert not list((tagloom.folder / "tmp").iterdir())


@pytest.mark.parametrize("output", ["rows.parquet", "rows.avro"])
def test_binary_files_have_the_same_bytes_on_any_number_of_threads(tagloom, output):
    write_plant(tagloom.folder, "grid", 100, 2000)
    assert outcome(tagloom, output, TAGLOOM_THREADS=1) == outcome(tagloom, output, TAGLOOM_THREADS=4)


def test_a_grid_of_many_matches_keeps_their_order(tagloom):
    write_plant(tagloom.folder, "grid", 40000, 2)
    names = [line.split(b",")[:2] for line in outcome(tagloom, "rows.csv")[1].splitlines()[1:]]
    assert len(names) > 40000
    assert names == sorted(names)
    assert len({tuple(name) for name in names}) == len(names)


def peak_megabytes(folder, env, **options):
    """In a process of its own, since a child's peak starts from its parent's size."""
    script = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1).ru_maxrss)"
    )
    words = [sys.executable, "-c", script, ROOT / "build/tagloom", "run", "task.json", "--output", "rows.jsonl"]
    return int(subprocess.check_output(words, cwd=folder, env=os.environ | env, **options)) / 1024


def test_many_times_the_budget_runs_under_a_cap_on_memory(tagloom):
    """With the build that has no sanitizer, whose own memory would swamp the measure."""
    slots = {f"t{i}": {"sample": "count"} for i in range(100)}
    write_task(tagloom.folder, [], slots, {"every": "1h"}, [f"[{name}]" for name in slots])
    task = json.loads((tagloom.folder / "task.json").read_text())
    task["source"] = {"file": "wide.csv", "fields": {"wide": True}}
    (tagloom.folder / "task.json").write_text(json.dumps(task))
    seconds = random.Random(1).sample(range(144000), 144000)
    lines = (f"{START_SECONDS + second}{',1' * 100}\n" for second in seconds)
    (tagloom.folder / "wide.csv").write_text(",".join(["time", *slots]) + "\n" + "".join(lines))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    peak = peak_megabytes(tagloom.folder, {"TAGLOOM_MEMORY": str(16 << 20), "TAGLOOM_THREADS": "2"}, preexec_fn=cap)
    rows = parse_jsonl((tagloom.folder / "rows.jsonl").read_text())
    assert [set(list(row.values())[1:]) for row in rows] == [{3600}] * 40
    assert peak < 110, "the readings alone take 230 MB"


def test_progress_shows_on_a_terminal_and_a_signal_leaves_no_file(tagloom):
    endless = {"every": "1ms", "max_gap": "400d"}
    steps = [{"filter": "[scope.utcmsec] % 1000 = 0"}]
    write_task(tagloom.folder, [("a", -365 * 86400, 1), ("a", 0, 1)], {"a": {}}, endless, ["[a]"], steps=steps)
    terminal, device = pty.openpty()
    os.set_blocking(terminal, False)
    shown = bytearray()

    def shows(words):
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(terminal, 4096))
        return words in shown

    words = [PROGRAM, "run", "task.json", "--output", "rows.csv"]
    with subprocess.Popen(words, cwd=tagloom.folder, stderr=device, env=os.environ | {"TAGLOOM_THREADS": "1"}) as run:
        try:
            wait_for(lambda: shows(b"writing   0%"), "progress")
        finally:
            run.terminate()
        wait_for(lambda: shows(b"stopped before it finished"), "the run to stop")
    os.close(terminal)
    os.close(device)
    assert run.returncode == 1
    assert not files_in(tagloom)
