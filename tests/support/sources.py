"""Reads input through a task that does nothing else, and gives back what came out."""

import json
from dataclasses import dataclass
from datetime import datetime

from support.rows import parse_jsonl

START = 1767225600000
MIDNIGHT = "2026-01-01T00:00:00Z"


@dataclass
class Outcome:
    status: int
    rows: list
    rejects: list
    messages: str

    @property
    def readings(self):
        """Of a raw read: tag, time, value and quality, sorted by the first two."""
        found = [(row["PointName"], row["Timestamp"], row["Value"], row["Quality"]) for row in self.rows]
        return sorted(found, key=lambda reading: (reading[0], datetime.fromisoformat(reading[1])))

    @property
    def reasons(self):
        return sorted((reject["place"], reject["reason"]) for reject in self.rejects)


def lines(*values):
    return "".join((value if isinstance(value, str) else json.dumps(value)) + "\n" for value in values)


class Sources:
    def __init__(self, tagloom):
        self.tagloom = tagloom
        self.folder = tagloom.folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def read(self, source, *words, task=None, **options):
        self.write(
            "task.json", json.dumps({"name": "t", "source": source, "output": {"format": "jsonl"}} | (task or {}))
        )
        rejects = self.folder / "rejects.out"
        rejects.unlink(missing_ok=True)
        done = self.tagloom("run", "task.json", "--rejects", rejects, *words, **options)
        kept = parse_jsonl(rejects.read_text()) if rejects.exists() else []
        return Outcome(done.returncode, parse_jsonl(done.stdout), kept, done.stderr)

    def raw(self, name, content, task=None, **source):
        return self.read({"file": self.write(name, content), "read": "raw"} | source, task=task)

    def records(self, name, content, task=None, **source):
        return self.read({"file": self.write(name, content)} | source, task=task)
