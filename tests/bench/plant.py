"""The benchmark's plant, and a task and an input for each feature.

Compressors have five sensors, each read about every 3 s at a moment of its own, with values of four decimals.
"""

import json
from dataclasses import dataclass, field

import duckdb
import fastavro

SENSORS = "ABCDE"
START_MS = 1_750_000_000_000
PERIOD_MS = 3000
QUALITY = "if(good, 'good', 'bad')"


def line(shape, *values):
    """SQL for a line of JSON, written with ` for a quote."""
    return f"printf('{shape.replace('`', chr(34))}', {', '.join(values)})"


LINES = {
    "json": line("{`tag`:`%s`,`time`:%d,`value`:%s,`quality`:`%s`}", "tag", "ms", "value", QUALITY),
    "iso": line(
        "{`tag`:`%s`,`time`:`%sZ`,`value`:%s}", "tag", "strftime(epoch_ms(ms), '%Y-%m-%dT%H:%M:%S.%g')", "value"
    ),
    "text": line("{`tag`:`%s`,`time`:%d,`value`:`STATE %d`}", "tag", "ms", "value::double::int % 9"),
    "kepware": line(
        "{`timestamp`:%d,`values`:[{`id`:`%s`,`v`:%s,`q`:%s,`t`:%d}]}", "ms", "tag", "value", "good::text", "ms"
    ),
    "telegraf": line(
        "{`name`:`Works`,`tags`:{`id`:`%s`},`fields`:{`%s`:%s},`timestamp`:%d}", "unit", "sensor", "value", "ms"
    ),
    "umh": line("{`timestamp_ms`:%d,`value`:%s}", "ms", "value"),
    "opc_publisher": line(
        "{`Messages`:[{`Payload`:{`%s`:{`Value`:%s,`SourceTimestamp`:`%sZ`}}}]}",
        "tag",
        "value",
        "strftime(epoch_ms(ms), '%Y-%m-%dT%H:%M:%S.%g')",
    ),
    "litmus": line(
        "{`deviceName`:`Works.%s`,`tagName`:`%s`,`value`:%s,`timestamp`:%d,`success`:%s}",
        "unit",
        "sensor",
        "value",
        "ms",
        "good::text",
    ),
    "sitewise": line(
        "{`payload`:{`assetId`:`Works.%s`,`propertyId`:`%s`,`values`:[{`timestamp`:{`timeInSeconds`:%d,"
        "`offsetInNanos`:%d},`quality`:`GOOD`,`value`:{`doubleValue`:%s}}]}}",
        "unit",
        "sensor",
        "ms // 1000",
        "ms % 1000 * 1000000",
        "value",
    ),
    "sparkplug_json": line(
        "{`topic`:{`groupId`:`Works`,`edgeNodeId`:`%s`},`payload`:{`metrics`:[{`name`:`%s`,`timestamp`:%d,`value`:%s}]}}",
        "unit",
        "sensor",
        "ms",
        "value",
    ),
}
PRESETS = list(LINES)[3:]
AVRO_FIELDS = {"tag": "string", "time": "long", "value": "double"}
AVRO_SCHEMA = {"type": "record", "name": "Reading", "fields": [{"name": n, "type": t} for n, t in AVRO_FIELDS.items()]}


class Plant:
    """Writes the model and lookups at once, and each input when it is first asked for."""

    def __init__(self, folder, readings, units=400, lookup_rows=1000):
        self.folder, self.units = folder, units
        self.rounds = max(readings // (units * len(SENSORS)), 1)
        self.readings = self.rounds * units * len(SENSORS)
        self.db = duckdb.connect()
        self.db.execute("set enable_progress_bar = false")
        self.db.execute(f"""
            create view readings as
            select 'K' || u as unit, sensor, 'Works.K' || u || '.' || sensor as tag, r, noise % 200 > 0 as good, noise,
                   ({START_MS} + r * {PERIOD_MS} + (noise >> 8) % {PERIOD_MS})::bigint as ms,
                   round(50 + 40 * sin(r / 9 + u) + (noise >> 24) % 50000 / 1e4, 4)::text as value
            from (select *, hash(r, u, sensor) as noise
                  from range({self.rounds}) t(r), range({units}) t(u), unnest({list(SENSORS)}) t(sensor))""")
        folder.mkdir(parents=True, exist_ok=True)
        self.write_model("assets.json", {})
        self.write_model("text-assets.json", {"datatype": "string"})
        self.db.execute(f"""copy (select i as Band, 'Band ' || i as Label from range({lookup_rows}) t(i))
                            to '{folder}/bands.csv'""")

    def write_model(self, name, extra):
        attributes = {sensor: {"tag": f"Works.{{name}}.{sensor}"} | extra for sensor in SENSORS}
        elements = [{"path": f"H{u // 20}/K{u}", "template": "Compressor"} for u in range(self.units)]
        elements += [{"path": f"H{hall}", "template": "Hall"} for hall in range((self.units + 19) // 20)]
        model = {"templates": {"Compressor": {"attributes": attributes}, "Hall": {}}, "elements": elements}
        (self.folder / name).write_text(json.dumps(model))

    def messages(self, kind):
        """A query of each message's key and value, in the order of arrival."""
        if kind == "avro":
            return self.db.sql("select tag, ms as time, value::double as value from readings order by ms")
        order = "noise" if kind == "shuffled" else "ms"
        return self.db.sql(f"select tag, {LINES.get(kind, LINES['json'])} as line from readings order by {order}")

    def file(self, kind):
        path = self.folder / f"{kind}.{ {'csv': 'csv', 'wide': 'csv', 'avro': 'avro'}.get(kind, 'jsonl') }"
        if path.exists():
            return path
        if kind == "csv":
            self.db.sql(f"select tag, ms as time, value, {QUALITY} as quality from readings order by ms").write_csv(
                str(path)
            )
        elif kind == "wide":
            self.write_wide(path)
        elif kind == "avro":
            with path.open("wb") as out:
                batches = self.messages(kind).to_arrow_table().to_batches(100_000)
                fastavro.writer(out, AVRO_SCHEMA, (row for batch in batches for row in batch.to_pylist()))
        else:
            self.messages(kind).select("line").write_csv(str(path), header=False, quotechar="", sep="\t")
        return path

    def write_wide(self, path):
        """Wide files hold at most 1,000 columns, so only the first units are in it, for longer."""
        units = min(self.units, 100)
        rounds = self.readings // (units * len(SENSORS))
        cells = ", ".join(
            f'round(50 + hash(r, {u}, {n}) % 400000 / 1e4, 4) as "Works.K{u}.{sensor}"'
            for u in range(units)
            for n, sensor in enumerate(SENSORS)
        )
        self.db.sql(f"select {START_MS} + r * {PERIOD_MS} as time, {cells} from range({rounds}) t(r)").write_csv(
            str(path)
        )


def slots(**extras):
    return {sensor: {"of": "unit", "attribute": sensor} | extras.get(sensor, {}) for sensor in SENSORS}


def sampled(*samples):
    return {"unit": {"template": "Compressor"}} | slots(
        **{s: {"sample": how} for s, how in zip(SENSORS, samples, strict=True)}
    )


def columns(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


IDENTITY = {"time": "[scope.gmttime]", "unit": "[unit.path]"}
VALUES = {sensor.lower(): f"[{sensor}]" for sensor in SENSORS}
BASE = {
    "assets": "assets.json",
    "pattern": {"unit": {"template": "Compressor"}} | slots(),
    "rows": {"every": "3s"},
    "steps": [{"add_column": "ratio", "expression": "([A] + [B]) / ([C] + 1)"}],
    "mapping": {"columns": columns(**IDENTITY, **VALUES, ratio="[ratio]")},
}


@dataclass
class Feature:
    changes: dict = field(default_factory=dict)
    input: str = "json"
    source: dict = field(default_factory=dict)
    output: str = "jsonl"
    target: str = ""  # Follows the target's name.
    interfaces: tuple = ("run", "cluster")

    def task(self, name, place, target, output):
        task = BASE | self.changes | {"name": name, "source": place | self.source, "output": output}
        if "columns" in task["mapping"]:
            task["mapping"] = task["mapping"] | {"name": target + self.target}
        return task

    @property
    def width(self):
        return len((BASE | self.changes)["mapping"].get("columns", "tvqt"))


ROLL_UP = {
    "pattern": {"hall": {"template": "Hall"}, "unit": {"template": "Compressor", "under": "hall", "all": True}}
    | slots(),
    "steps": [{"add_column": f"all_{sensor}", "expression": f"avg([{sensor}])"} for sensor in SENSORS],
    "mapping": {
        "columns": columns(time="[scope.gmttime]", hall="[hall.path]", **{s.lower(): f"[all_{s}]" for s in SENSORS})
    },
}
LOOKUP = {
    "steps": [
        {"add_column": "band", "expression": "floor([A] * 10)"},
        {"lookup": "bands.csv", "keys": {"Band": "[band]"}},
    ],
    "mapping": {"columns": columns(**IDENTITY, **VALUES, label="[Label]")},
}
FEATURES = {
    "base": Feature(),
    "aggregates": Feature(
        {"pattern": sampled("average", "time_average", "maximum", "stddev", "total"), "rows": {"every": "30s"}}
    ),
    "interpolation": Feature({"pattern": sampled(*["interpolated"] * 5)}),
    "frames": Feature(
        {
            "pattern": sampled("previous", "average", "maximum", "start", "total"),
            "rows": {"frames": {"while": "[A] > 60"}},
        }
    ),
    "roll-ups": Feature(ROLL_UP),
    "on rows": Feature({"rows": {"on": ["A", "B"]}}),
    "per-row lookup": Feature(LOOKUP),
    "per-row targets": Feature(target="_[scope.gmttime.Format=yyyyMMddHH]"),
    "text values": Feature(
        {"assets": "text-assets.json", "steps": [], "mapping": {"columns": columns(**IDENTITY, **VALUES)}}, "text"
    ),
    "ISO times": Feature(input="iso"),
    **{preset: Feature(input=preset, source={"preset": preset}) for preset in PRESETS if preset != "umh"},
    "umh": Feature(input="umh", source={"preset": "umh"}, interfaces=("cluster",)),
    "long CSV": Feature(input="csv", interfaces=("run",)),
    "wide CSV": Feature(input="wide", source={"fields": {"wide": True}}, interfaces=("run",)),
    "Avro in": Feature(input="avro", source={"format": "avro", "schema": AVRO_SCHEMA}),
    "Avro out": Feature(output="avro"),
    "Parquet out": Feature(output="parquet", interfaces=("run",)),
    "write-back": Feature({"mapping": {"write_back": [{"value": "[ratio]", "to": "Works.[unit.name].Ratio"}]}}),
    "random order": Feature(input="shuffled"),
}
