"""Small tasks over one asset, whose readings are written as (tag, seconds, value[, quality])."""

import json
from datetime import UTC, datetime

from support.rows import parse_jsonl

START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


def write_readings(path, readings):
    with path.open("w") as file:
        for tag, seconds, value, *quality in readings:
            reading = {"tag": tag, "time": round((START + seconds) * 1000), "value": value}
            file.write(json.dumps(reading | ({"quality": quality[0]} if quality else {})) + "\n")


def write_task(folder, readings, slots, rows, columns, attributes=None, **more):
    """Each slot reads the attribute of its own name, or the one that it names; an attribute's tag is its name."""
    slots = {key: {"of": "e", "attribute": key} | slot for key, slot in slots.items()}
    model = {slot["attribute"]: {"tag": slot["attribute"]} for slot in slots.values()}
    for name, attribute in (attributes or {}).items():
        model[name] = attribute if "value" in attribute else {"tag": name} | attribute
    (folder / "assets.json").write_text(json.dumps({"elements": [{"path": "P1", "attributes": model}]}))
    write_readings(folder / "readings.jsonl", readings)
    columns = ["[scope.utcmsec]", *columns]
    task = {
        "name": "t",
        "assets": "assets.json",
        "source": {"file": "readings.jsonl"},
        "pattern": {"e": {"name": "P1"}} | slots,
        "rows": rows,
        "mapping": {"columns": [{"name": f"c{i}", "value": value} for i, value in enumerate(columns)]},
        "output": {"format": "jsonl"},
    }
    (folder / "task.json").write_text(json.dumps(task | more))


def run_rows(tagloom, *task, words=(), **more):
    """Runs the task of write_task, and gives each row as a tuple that starts with its time in seconds."""
    write_task(tagloom.folder, *task, **more)
    rows = [list(row.values()) for row in parse_jsonl(tagloom("run", "task.json", *words, status=0).stdout)]
    return [(row[0] / 1000 - START, *row[1:]) for row in rows]
