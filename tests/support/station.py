"""A plant with held values, a shared tag, a filter and a lookup, whose right answer is `tagloom run` on its topic."""

import json
import random
import time
from collections import Counter

from support.inputs import columns, output_to, write

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
COLUMNS = {"at": "[scope.utcmsec]", "pump": "[pump.name]", "power": "[power]", "air": "[air]", "crew": "[Crew]"}
OUTPUTS = {"replace": ("postgres", "replace"), "insert": ("postgres", "insert"), "topic": ("kafka", None)}


def iso(milliseconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(milliseconds // 1000))


def counted(rows):
    return Counter(tuple(row.get(name) for name in COLUMNS) for row in rows)


class Station:
    """Tasks are named after their output, one of OUTPUTS. A pressure of 0 filters its row out."""

    def __init__(self, cluster, kafka, postgres, folder, count=4):
        self.cluster, self.kafka, self.postgres, self.folder = cluster, kafka, postgres, folder
        self.topic = kafka.create("readings", 3)
        self.rows_topic = kafka.name("rows")
        self.random = random.Random(1)
        self.now = int(time.time()) // 60 * MINUTE
        self.write_model(count)
        self.write_crews("Day")

    def write_model(self, count):
        self.tags = [f"P{number}.PT" for number in range(count)] + ["WS.TT"]
        templates = {
            "Pump": {"attributes": {"Pressure": {"tag": "{name}.PT"}}},
            "Station": {"attributes": {"Air": {"tag": "{name}.TT"}}},
        }
        elements = [{"path": f"P{number}", "template": "Pump"} for number in range(count)]
        model = {"templates": templates, "elements": [*elements, {"path": "WS", "template": "Station"}]}
        write(self.folder / "pumps.json", model)

    def write_crews(self, crew):
        (self.folder / "crews.csv").write_text("Pump,Crew\n" + "".join(f"P{n},{crew}{n}\n" for n in range(64)))

    def write_task(self, name, power="[p] * 2", keep="coalesce([p], 1) != 0", sample="previous", **settings):
        task = {
            "name": name,
            "assets": "pumps.json",
            "source": {"topic": self.topic},
            "pattern": {
                "pump": {"template": "Pump"},
                "ws": {"template": "Station"},
                "p": {"of": "pump", "attribute": "Pressure", "sample": sample},
                "air": {"of": "ws", "attribute": "Air"},
            },
            "rows": {"every": "1m"},
            "steps": [
                {"add_column": "power", "expression": power},
                {"filter": keep},
                {"lookup": "crews.csv", "keys": {"Pump": "[pump.name]"}},
            ],
            "mapping": {"name": self.target(name)} | columns(**COLUMNS),
            "output": output_to(*OUTPUTS[name]),
            "shards": 3,
            "lateness": "100ms",
            "idle_after": "500ms",
        }
        return write(self.folder / f"{name}.json", task | settings)

    def target(self, name):
        return self.rows_topic if name == "topic" else f"rows_{name}"

    def apply(self, *names, **settings):
        for name in names:
            self.cluster.run("apply", self.write_task(name, **settings))

    def readings(self, tags, start, end, step):
        """Sorted by tag."""
        for tag in tags:
            for at in range(start, end, step):
                yield {"tag": tag, "time": at, "value": self.random.randrange(8) / 2}

    def send(self, readings):
        self.kafka.produce(self.topic, readings, key=lambda reading: reading["tag"])

    def send_span(self, start, end, tags=None, step=30 * SECOND):
        """In time order, from and to so long after `now`."""
        readings = self.readings(tags or self.tags, self.now + start, self.now + end, step)
        self.send(sorted(readings, key=lambda reading: reading["time"]))

    def status(self, name):
        return self.cluster.status(name)

    def replay(self, name, start, end, *options):
        self.cluster.run("replay", name, "--from", iso(self.now + start), "--to", iso(self.now + end), *options)

    def answer(self, name):
        """The rows of the task's file as it now is."""
        done = self.cluster.run("run", self.folder / f"{name}.json", "--output", "-", "--format", "jsonl")
        return counted(map(json.loads, done.stdout.splitlines()))

    def rows(self, name, table=None):
        """What the target holds once the task has settled."""
        self.cluster.wait(name)
        if name == "topic":
            return counted(self.kafka.last_per_key(self.rows_topic).values())
        return counted(self.postgres.query(f'select * from "{table or self.target(name)}"'))

    def assert_right(self, *names, expected=None, rejects=0):
        expected = expected or self.answer(names[0])
        assert expected
        for name in names:
            actual = self.rows(name)
            lost, wrong = list(expected - actual), list(actual - expected)
            assert (len(lost), len(wrong)) == (0, 0), f"{name}: of {len(expected)}, lost {lost[:3]}, wrong {wrong[:3]}"
            assert self.status(name)["rejects"] == rejects
