"""Reads input through a task that does nothing else, and gives back what came out."""

from dataclasses import dataclass
from datetime import datetime

from support.rows import parse_jsonl, run_task
from support.tasks import Tasks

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


class Sources(Tasks):
    def read(self, source, *words, task=None, **options):
        done, rejects = run_task(self.tagloom, self.save({"source": source} | (task or {})), *words, **options)
        return Outcome(done.returncode, parse_jsonl(done.stdout), rejects, done.stderr)

    def raw(self, name, content, task=None, **source):
        return self.read({"file": self.file(name, content), "read": "raw"} | source, task=task)

    def records(self, name, content, task=None, **source):
        return self.read({"file": self.file(name, content)} | source, task=task)
