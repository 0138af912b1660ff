"""Times every feature through `run` and the cluster, and how the costs grow. Prints Markdown tables.

make bench                                            everything
make bench BENCH="features --interfaces run --sizes 1000000"
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import live
from plant import FEATURES, PERIOD_MS, START_MS, Plant
from rig import Rig

from support.basics import ROOT

BASE = FEATURES["base"]


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


class Bench:
    def __init__(self, rig, options):
        self.rig, self.options, self.plants = rig, options, {}
        self.large, self.warm = options.large, False

    def plant(self, readings, **options):
        key = (readings, *options.items())
        if key not in self.plants:
            self.plants[key] = Plant(self.rig.folder / f"plant{len(self.plants)}", readings, **options)
        return self.plants[key]

    def warm_up(self):
        """A new broker is slow until Java has compiled it, which would flatter every job after the first."""
        if not self.warm and "cluster" in self.options.interfaces:
            for _ in range(3):
                self.rig.stream(self.plant(self.large), BASE)
        self.warm = True

    def feature_rows(self, plant, interface):
        for name, feature in FEATURES.items():
            if interface not in feature.interfaces or name not in ["base", *(self.options.only or FEATURES)]:
                continue
            cost = self.rig.run(plant, feature) if interface == "run" else self.rig.stream(plant, feature)
            assert cost.rows > 0, f"{name} gave no row"
            each = cost.cpu / (plant.readings + cost.rows * feature.width) * 1e9
            if feature is BASE:
                base = each
            if interface == "run" and feature.input != "json":
                plant.file(feature.input).unlink()
            yield name, f"{cost.rows:,}", f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{each:.0f}", f"{each / base:.1f}"

    def features(self):
        for interface in self.options.interfaces:
            for size in self.options.sizes or [20_000, self.large, 10 * self.large]:
                header = [
                    f"{interface}, {size:,} readings",
                    "Rows",
                    "Wall s",
                    "CPU s",
                    "ns per reading and cell",
                    "Against base",
                ]
                table(header, self.feature_rows(self.plant(size), interface))

    def growth_rows(self):
        large, lookup = self.large, FEATURES["per-row lookup"]
        pairs = {
            "readings": [(self.plant(large * n), BASE) for n in (1, 10)],
            "tags and matches, to 1M tags": [(self.plant(300_000 * n, units=20_000 * n), BASE) for n in (1, 10)],
            "lookup rows, to 1.5M": [(self.plant(20_000, lookup_rows=150_000 * n), lookup) for n in (1, 10)],
        }
        for interface in self.options.interfaces:
            measure = self.rig.run if interface == "run" else self.rig.stream
            for name, pair in pairs.items():
                yield f"{name} ({interface})", *[measure(*case) for case in pair]
        if "cluster" in self.options.interfaces:
            yield "tasks, to 10 (cluster)", *[self.rig.stream(self.plant(large), BASE, tasks=n) for n in (1, 10)]

    def growth(self):
        rows = (
            (
                name,
                f"{a.cpu:.2f}",
                f"{b.cpu:.2f}",
                f"{b.cpu / a.cpu:.1f}",
                f"{b.wall / a.wall:.1f}",
                f"{a.peak_mb:.0f}, {b.peak_mb:.0f}" if a.peak_mb else "",
            )
            for name, a, b in self.growth_rows()
        )
        table(["Ten times the", "CPU s before", "After", "Ratio", "Ratio of wall times", "A worker's peak MB"], rows)

    def scaling(self):
        costs = {workers: self.rig.stream(self.plant(10 * self.large), BASE, workers) for workers in (1, 2, 8)}
        table(
            ["Workers", "CPU s", "Against one"],
            ((n, f"{c.cpu:.2f}", f"{c.cpu / costs[1].cpu:.2f}") for n, c in costs.items()),
        )

    def repair_rows(self, plant):
        topic = self.rig.publish(plant, "json")
        middle = START_MS + plant.rounds // 2 * PERIOD_MS
        with self.rig.cluster() as cluster:
            steps = {
                "First catching up": lambda: self.rig.apply(cluster, plant, BASE, topic=topic),
                "Replaying all of it": lambda: cluster.run("replay", "bench", "--from", "2025-01-01", "--to", "now"),
                "One late reading": lambda: self.rig.kafka.produce(
                    topic, [{"tag": "Works.K7.A", "time": middle // PERIOD_MS * PERIOD_MS, "value": 1}]
                ),
            }
            for name, step in steps.items():
                with self.rig.measuring(cluster) as cost:
                    step()
                yield name, f"{plant.readings:,}", f"{cost.rows:,}", f"{cost.wall:.2f}", f"{cost.cpu:.2f}"

    def repair(self):
        self.rig.start_services()
        rows = (row for n in (1, 10) for row in self.repair_rows(self.plant(self.large * n)))
        table(["", "Readings", "Rows written", "Wall s", "CPU s"], rows)

    def live(self):
        plant = self.plant(20_000)
        table(["Live", ""], (row for part in (live.latency, live.idle, live.handover) for row in part(self.rig, plant)))

    def small(self):
        tasks = [path for path in sorted(ROOT.glob("examples/*/task.json")) if "automap" not in path.read_text()]
        commands = {"run": ["--output", self.rig.folder / "out/rows.jsonl"], "check": [], "preview": []}
        slowest = {
            name: max(self.rig.timed(name, task, *words).wall for task in tasks) for name, words in commands.items()
        }
        table(["Command", "Slowest example, ms"], ((name, f"{wall * 1000:.0f}") for name, wall in slowest.items()))


SECTIONS = ["small", "features", "growth", "scaling", "repair", "live"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--large", type=int, default=1_000_000, help="readings in a large input")
    parser.add_argument("--sizes", type=int, nargs="+", help="readings, for the features")
    parser.add_argument("--interfaces", nargs="+", choices=["run", "cluster"], default=["run", "cluster"])
    parser.add_argument("--only", nargs="+", choices=FEATURES, metavar="FEATURE")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}; there are {', '.join(SECTIONS)}")
    with tempfile.TemporaryDirectory(prefix="tagloom-bench-") as folder:
        rig = Rig(Path(folder))
        try:
            bench = Bench(rig, options)
            for section in options.sections or SECTIONS:
                if section != "small":
                    bench.warm_up()
                getattr(bench, section)()
        finally:
            rig.close()


if __name__ == "__main__":
    main()
