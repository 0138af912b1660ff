"""Small tasks over one asset, whose readings are written as (tag, seconds, value[, quality])."""

from support.inputs import START_SECONDS, write, write_readings
from support.rows import parse_jsonl


def write_task(folder, readings, slots, rows, columns, attributes=None, **more):
    """Each slot reads the attribute of its own name, or the one that it names; an attribute's tag is its name."""
    slots = {key: {"of": "e", "attribute": key} | slot for key, slot in slots.items()}
    model = {slot["attribute"]: {"tag": slot["attribute"]} for slot in slots.values()}
    for name, attribute in (attributes or {}).items():
        model[name] = attribute if "value" in attribute else {"tag": name} | attribute
    write(folder / "assets.json", {"elements": [{"path": "P1", "attributes": model}]})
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
    write(folder / "task.json", task | more)


def run_rows(tagloom, *task, words=(), **more):
    """Runs the task of write_task, and gives each row as a tuple that starts with its time in seconds."""
    write_task(tagloom.folder, *task, **more)
    rows = [list(row.values()) for row in parse_jsonl(tagloom("run", "task.json", *words, status=0).stdout)]
    return [(row[0] / 1000 - START_SECONDS, *row[1:]) for row in rows]
