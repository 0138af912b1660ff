"""A small task whose rows are its readings, for tests of what an output does with them."""

import json
from datetime import UTC, datetime, timedelta

from support.rows import parse_jsonl

START = datetime(2026, 1, 1, tzinfo=UTC)
TIME = {"name": "time", "value": "[scope.gmttime]"}
PUMP = {"name": "pump", "value": "[e.path]"}
FLOW = {"name": "flow", "value": "[a]"}


def at(second):
    return START + timedelta(seconds=second)


def reading(pump, second, value):
    return {"tag": f"{pump}.flow", "time": int(at(second).timestamp() * 1000), "value": value}


def write_readings(folder, readings, name="readings.jsonl"):
    """Each reading is (pump, second, value)."""
    (folder / name).write_text("".join(json.dumps(reading(*one)) + "\n" for one in readings))


def write_task(folder, mode=None, pumps=("P1", "P2"), columns=(PUMP, TIME, FLOW), datatype="double", **changes):
    flow = {"flow": {"tag": "{path}.flow", "datatype": datatype}}
    (folder / "assets.json").write_text(json.dumps({"elements": [{"path": p, "attributes": flow} for p in pumps]}))
    task = {
        "name": "flows",
        "assets": "assets.json",
        "source": {"file": "readings.jsonl"},
        "pattern": {"e": {}, "a": {"of": "e", "attribute": "flow", "required": True}},
        "mapping": {"name": changes.pop("table", "flows"), "columns": list(columns)},
        "output": {"endpoint": "postgres"} | ({"mode": mode} if mode else {}),
    }
    (folder / "task.json").write_text(json.dumps(task | changes))


def flows(postgres, table="flows"):
    """The table's rows, in the form of readings."""
    rows = postgres.query(f"select pump, time, flow from {table} order by 1, 2")
    return [(row["pump"], (row["time"] - START).total_seconds(), row["flow"]) for row in rows]


def run_on(tagloom, readings, *words, status=0, **options):
    """Runs the task on these readings, and gives its rejects."""
    write_readings(tagloom.folder, readings)
    rejects = tagloom.folder / "rejects.jsonl"
    rejects.unlink(missing_ok=True)
    tagloom("run", "task.json", "--rejects", rejects, *words, status=status, **options)
    return parse_jsonl(rejects.read_text()) if rejects.exists() else []
