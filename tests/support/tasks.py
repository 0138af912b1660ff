"""Small tasks, written into a test's folder and run there."""

import json

from support.rows import parse_jsonl

START = 1767225600000  # 2026-01-01T00:00:00Z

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


def columns(**values):
    """A mapping from names to values, or to the rest of a column's settings."""
    return {
        "columns": [
            {"name": name} | (value if isinstance(value, dict) else {"value": value}) for name, value in values.items()
        ]
    }


class Tasks:
    def __init__(self, tagloom):
        self.tagloom = tagloom
        self.folder = tagloom.folder

    def file(self, name, content):
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return name

    def on_records(self, records, **task):
        """A task on CSV text, or on a list of JSON lines."""
        if isinstance(records, str):
            name = self.file("records.csv", records)
        else:
            name = self.file("records.jsonl", "".join(json.dumps(record) + "\n" for record in records))
        return self.save({"source": {"file": name} | task.pop("source", {})} | task)

    def on_pumps(self, readings=READINGS, model=MODEL, **task):
        """A task on readings given as tag, seconds, value and perhaps quality."""
        names = ("tag", "time", "value", "quality")
        lines = [dict(zip(names, (r[0], START + r[1] * 1000, *r[2:]), strict=False)) for r in readings]
        self.file("readings.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        base = {"assets": self.file("assets.json", model), "source": {"file": "readings.jsonl"}, "pattern": PATTERN}
        return self.save(base | task)

    def save(self, task):
        return self.file("task.json", {"name": "t", "output": {"format": "jsonl"}} | task)

    def rows(self, task, *words, status=0, env=None):
        return parse_jsonl(
            self.tagloom("run", task, "--rejects", "rejects.jsonl", *words, status=status, env=env).stdout
        )

    def rejects(self):
        return parse_jsonl((self.folder / "rejects.jsonl").read_text())

    def check(self, task, *words):
        return json.loads(self.tagloom("check", task, "--json", *words, status=0).stdout)

    def errors(self, task, *words):
        """The messages by path."""
        report = json.loads(self.tagloom("check", task, "--json", *words, status=2).stdout)
        return {error["path"]: error["message"] for error in report["errors"]}

    def warnings(self, task):
        return {warning["path"]: warning["message"] for warning in self.check(task)["warnings"]}
