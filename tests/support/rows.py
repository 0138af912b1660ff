"""Reads and compares rows."""

import json
import math
from datetime import datetime


def parse_jsonl(text):
    return [json.loads(line) for line in text.split("\n") if line]


def run_task(tagloom, task, *words, **options):
    """The finished process, and the rejects that it wrote."""
    rejects = tagloom.folder / "rejects.jsonl"
    rejects.unlink(missing_ok=True)
    done = tagloom("run", task, "--rejects", rejects.name, *words, **options)
    return done, parse_jsonl(rejects.read_text()) if rejects.exists() else []


def same(actual, expected):
    """Doubles agree to 1e-9 relative, a datetime equals its ISO text, and a boolean is never a number."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(same(actual[name], expected[name]) for name in actual)
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    if isinstance(actual, datetime) and isinstance(expected, str):
        return actual == datetime.fromisoformat(expected)
    types = {type(actual), type(expected)}
    if float in types and types <= {int, float}:
        return math.isclose(actual, expected, rel_tol=1e-9)
    return actual == expected and (bool not in types or len(types) == 1)


def assert_rows_equal(actual, expected):
    """The same rows in the same order."""
    counts = f"{len(actual)} rows, {len(expected)} expected"
    for number, (got, wanted) in enumerate(zip(actual, expected, strict=False)):
        assert same(got, wanted), f"row {number} differs ({counts}):\n     got {got}\nexpected {wanted}"
    assert len(actual) == len(expected), (
        f"{counts}; the first left over is {(actual[len(expected) :] or expected[len(actual) :])[0]}"
    )
