"""Writes what tasks read: files, readings and mappings. Times are seconds from the start of 2026."""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 1, 1, tzinfo=UTC)
START_SECONDS = int(START.timestamp())
START_MS = START_SECONDS * 1000


def at(seconds):
    return START + timedelta(seconds=seconds)


def write(path, content):
    """Bytes and text as they are, and the rest as JSON."""
    text = content if isinstance(content, bytes | str) else json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def lines(*values):
    return "".join((value if isinstance(value, str) else json.dumps(value)) + "\n" for value in values)


def reading(tag, seconds, value, quality=None):
    return {"tag": tag, "time": START_MS + round(seconds * 1000), "value": value} | (
        {"quality": quality} if quality else {}
    )


def write_readings(path, readings):
    """Each is the arguments of `reading`."""
    write(path, lines(*(reading(*one) for one in readings)))


def columns(**values):
    """A mapping from names to values, or to the rest of a column's settings."""
    return {
        "columns": [
            {"name": name} | (value if isinstance(value, dict) else {"value": value}) for name, value in values.items()
        ]
    }


def output_to(endpoint, mode=None):
    return {"endpoint": endpoint} | ({"mode": mode} if mode else {})
