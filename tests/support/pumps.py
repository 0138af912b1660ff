"""A small task whose rows are its readings, for tests of what an output does with them."""

from support import inputs
from support.inputs import START, output_to, write
from support.rows import run_task

TIME = {"name": "time", "value": "[scope.gmttime]"}
PUMP = {"name": "pump", "value": "[e.path]"}
FLOW = {"name": "flow", "value": "[a]"}


def reading(pump, second, value):
    return inputs.reading(f"{pump}.flow", second, value)


def write_readings(folder, readings, name="readings.jsonl"):
    """Each reading is (pump, second, value)."""
    write(folder / name, inputs.lines(*(reading(*one) for one in readings)))


def write_task(folder, mode=None, pumps=("P1", "P2"), columns=(PUMP, TIME, FLOW), datatype="double", **changes):
    flow = {"flow": {"tag": "{path}.flow", "datatype": datatype}}
    write(folder / "assets.json", {"elements": [{"path": p, "attributes": flow} for p in pumps]})
    task = {
        "name": "flows",
        "assets": "assets.json",
        "source": {"file": "readings.jsonl"},
        "pattern": {"e": {}, "a": {"of": "e", "attribute": "flow", "required": True}},
        "mapping": {"name": changes.pop("table", "flows"), "columns": list(columns)},
        "output": output_to("postgres", mode),
    }
    write(folder / "task.json", task | changes)


def flows(postgres, table="flows"):
    """The table's rows, in the form of readings."""
    rows = postgres.query(f"select pump, time, flow from {table} order by 1, 2")
    return [(row["pump"], (row["time"] - START).total_seconds(), row["flow"]) for row in rows]


def run_on(tagloom, readings, *words, status=0, **options):
    """Runs the task on these readings, and gives its rejects."""
    write_readings(tagloom.folder, readings)
    return run_task(tagloom, "task.json", *words, status=status, **options)[1]
