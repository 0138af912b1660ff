"""What the bounded run tells a table: the columns of all its records, and the span that it covers."""

import json

from support.basics import unique
from support.inputs import lines, write
from support.series import write_task


def test_columns_that_appear_late_in_the_records_are_all_written(tagloom, postgres):
    records = [{"a": i, "pad": "x" * 200} for i in range(12000)] + [{"a": 0.5, "late": True}]
    write(tagloom.folder / "in.jsonl", lines(*records))
    name = unique("late")
    task = {"name": name, "source": {"file": "in.jsonl"}, "output": {"endpoint": "postgres"}}
    (tagloom.folder / "task.json").write_text(json.dumps(task))
    printed = tagloom("run", "task.json", "--output", "-", "--format", "csv", status=0).stdout.splitlines()
    assert (printed[0], printed[-1], len(printed)) == ("a,pad,late", "0.5,,true", 12002)
    tagloom("run", "task.json", status=0)
    assert postgres.value(f"select a from {name} where late") == 0.5
    assert postgres.value(f"select count(*) from {name}") == 12001


def test_a_run_replaces_only_the_span_of_its_readings_and_counts_only_rows_that_land(tagloom, postgres):
    name = unique("span")
    columns = [{"name": "time", "value": "[scope.gmttime]"}, {"name": "v", "value": "[a]"}]
    task = {"name": name, "mapping": {"columns": columns}, "output": {"endpoint": "postgres"}}

    def run(readings, status):
        write_task(tagloom.folder, readings, {"a": {}}, {}, [], **task)
        return json.loads(tagloom("run", "task.json", "--json", status=status).stdout)["rows"]

    assert run([("a", 0, 1), ("a", 20, 2), ("a", 99, 3)], 0) == 3
    postgres.query(f"alter table {name} add check (v < 100)")
    assert run([("a", 10, 4), ("a", 15, 500), ("a", 30, 5)], 3) == 2
    assert postgres.value(f"select array_agg(v order by time) from {name}") == [1, 4, 5, 3]
