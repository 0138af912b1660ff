"""Small tasks, written into a test's folder and run there."""

import json

from support.inputs import lines, write, write_readings
from support.rows import parse_jsonl, run_task

MODEL = {
    "templates": {
        "Station": {"attributes": {"Air": {"tag": "{parent}.WS.TT", "uom": "degC"}}},
        "Pump": {
            "categories": ["Rotating"],
            "attributes": {
                "Pressure": {"tag": "{name}.PT", "uom": "bar"},
                "Mode": {"tag": "{name}.MODE", "datatype": "string"},
                "Power": {"tag": "{name}.KW", "uom": "kW"},
                "Rated": {"value": 55, "uom": "kW"},
            },
        },
    },
    "elements": [
        {"path": "North/WS", "template": "Station"},
        {"path": "North/P1", "template": "Pump", "id": "p-1", "description": "Feed"},
        {"path": "North/P2", "template": "Pump", "attributes": {"Pressure": {"uom": "kPa"}, "Rated": {"value": 7.5}}},
    ],
}
PATTERN = {"pump": {"template": "Pump"}, "p": {"of": "pump", "attribute": "Pressure"}}
READINGS = [("P1.PT", 0, 2.0), ("P2.PT", 0, 300.0), ("P1.PT", 60, 2.5), ("P2.PT", 60, 350.0)]


class Tasks:
    def __init__(self, tagloom):
        self.tagloom = tagloom
        self.folder = tagloom.folder
        self.rejects = None  # Of the last run.

    def file(self, name, content):
        write(self.folder / name, content)
        return name

    def on_records(self, records, **task):
        """A task on CSV text, or on a list of JSON lines."""
        if isinstance(records, str):
            name = self.file("records.csv", records)
        else:
            name = self.file("records.jsonl", lines(*records))
        return self.save({"source": {"file": name} | task.pop("source", {})} | task)

    def on_pumps(self, readings=READINGS, model=MODEL, **task):
        """A task on readings given as tag, seconds, value and perhaps quality."""
        write_readings(self.folder / "readings.jsonl", readings)
        base = {"assets": self.file("assets.json", model), "source": {"file": "readings.jsonl"}, "pattern": PATTERN}
        return self.save(base | task)

    def save(self, task):
        return self.file("task.json", {"name": "t", "output": {"format": "jsonl"}} | task)

    def rows(self, task, *words, status=0, env=None):
        done, self.rejects = run_task(self.tagloom, task, *words, status=status, env=env)
        return parse_jsonl(done.stdout)

    def check(self, task, *words):
        return json.loads(self.tagloom("check", task, "--json", *words, status=0).stdout)

    def errors(self, task, *words):
        """The messages by path."""
        report = json.loads(self.tagloom("check", task, "--json", *words, status=2).stdout)
        return {error["path"]: error["message"] for error in report["errors"]}

    def warnings(self, task):
        return {warning["path"]: warning["message"] for warning in self.check(task)["warnings"]}
