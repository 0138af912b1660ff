"""The console in a browser, on a coordinator with Kafka, workers and PostgreSQL."""

import csv
import json

from playwright.sync_api import expect

from support.basics import ROOT, wait_for
from support.browser import open_console

PUMPS = ROOT / "examples/pumps"
HOSTILE = "<img src=x onerror=alert(1)>"


def publish_readings(kafka):
    topic = kafka.create("readings")
    with (PUMPS / "readings.csv").open() as file:
        kafka.produce(topic, list(csv.DictReader(file)))
    return topic


def build_pattern(console):
    page = console.page
    console.tab("Pattern")
    console.upload(PUMPS / "assets.json")
    page.get_by_role("treeitem", name="Harbour").click()
    page.get_by_role("treeitem", name="P101").click()
    console.button("Add a slot for Pressure").click()
    console.button("Add attribute").click()
    page.keyboard.type("Flow")
    expect(page.get_by_role("heading", name="4 matches")).to_be_visible()
    expect(page.get_by_role("cell", name="Ridge.P202.FT").first).to_be_visible()
    console.field("Write a row").select_option("every")
    console.picture("pattern")


def build_steps(console):
    console.tab("Steps")
    console.button("Add step").click()
    console.field("Column").fill("power")
    console.field("Expression").fill("roundto([a1] * [a2] / 36, 2)")
    console.field("Kind of step").select_option("lookup")
    console.button("Add step").click()
    console.upload(PUMPS / "owners.csv")
    console.field("Use of Pump").select_option("key")
    console.field("Value to find in Pump").fill("[e1.name]")


def test_a_task_is_built_applied_replayed_and_changed(cluster, kafka, postgres, tagloom):
    topic = publish_readings(kafka)
    kafka.produce(topic, [HOSTILE])
    cluster.start(workers=2)
    with open_console(cluster.url) as console:
        page = console.open().page
        page.get_by_role("link", name="New task").click()
        console.field("Task name").fill("power")
        console.field("Topic").fill(topic)
        console.picture("source")
        build_pattern(console)
        build_steps(console)
        console.tab("Mapping")
        console.tab("Calculation")
        expect(page.get_by_role("option", name="[Owner]")).to_be_visible()
        console.button("Rebuild").click()
        console.expect_columns("time", "pump", "pressure", "flow", "power", "Owner")
        expect(console.preview.get_by_text("Intake crew").first).to_be_visible()
        console.tab("Output")
        console.field("Endpoint").select_option("postgres")
        console.button("Apply…").click()
        console.button("Apply", console.dialog).click()
        expect(page.get_by_text("Applied power as version 1")).to_be_visible()

        cluster.wait("power")
        expected = [
            (row["pump"], row["power_kw"])
            for row in map(json.loads, tagloom("run", PUMPS / "task.json", "--format", "jsonl").stdout.splitlines())
        ]

        def written():
            return [
                (row["pump"], row["power"])
                for row in postgres.query('select * from power order by time, pump collate "C"')
            ]

        assert len(expected) > 20
        assert written() == expected

        postgres.query("update power set power = -1")
        console.button("Replay…").click()
        console.field("From").fill("soon")
        console.button("Start replay").click()
        expect(console.dialog.get_by_role("alert")).to_contain_text("is not a time")
        console.picture("replay")
        console.field("From").fill("2026-03-02")
        console.field("To").fill("2026-03-03")
        page.get_by_label("Accept a gap").check()
        with page.expect_request("**/replay") as sent:
            console.button("Start replay").click()
        assert sent.value.post_data_json["accept_gap"] is True
        expect(page.get_by_role("row").filter(has_text="Replay")).to_contain_text("done")
        wait_for(lambda: written() == expected, "the replay to mend the rows")
        console.picture("task")

        console.tab("Rejects")
        page.get_by_role("button", name="Inspect").click()
        expect(console.dialog.locator("pre")).to_have_text([HOSTILE, HOSTILE.encode().hex(" ")])
        page.keyboard.press("Escape")
        console.picture("rejects")
        expect(page.locator("main img")).to_have_count(0)
        console.tab("Logs")
        expect(page.get_by_role("columnheader", name="Message", exact=True)).to_be_visible()
        console.picture("logs")
        console.button("Pause").click()
        console.button("Resume").click()
        expect(console.button("Pause")).to_be_visible()

        page.get_by_role("link", name="Edit").click()
        console.field("Value of column 5").fill("[a1]")
        console.button("Apply…").click()
        change = console.dialog.get_by_role("row").filter(has_text="mapping.columns[4].value")
        expect(change.get_by_role("cell")).to_contain_text(['"[power]"', '"[a1]"'])
        console.picture("difference")
        console.button("Apply", console.dialog).click()
        expect(page.get_by_text("Version 2, applied")).to_be_visible()

        page.get_by_role("link", name="Tasks").click()
        expect(page.get_by_text("1 task on 2 workers")).to_be_visible()
        console.picture("overview")
        page.get_by_role("link", name="Endpoints").click()
        console.button("Test postgres").click()
        expect(page.get_by_role("row").filter(has_text="postgres")).to_contain_text("works")
        console.picture("endpoints")


def test_automap_fills_an_existing_table_and_a_run_starts_on_demand(cluster, kafka, postgres):
    topic = kafka.create("records")
    kafka.produce(topic, [{"A01_Temperature": 21.5, "Reading": 1}])
    postgres.query(
        "create table results (reading bigint, temperature double precision, id bigint generated always as identity)"
    )
    cluster.start(workers=1)
    task = {
        "name": "results",
        "source": {"topic": topic},
        "output": {"endpoint": "postgres"},
        "schedule": {"cron": "0 0 29 2 *"},
    }
    with open_console(cluster.url) as console:
        page = console.open("new").page
        console.tab("JSON")
        console.field("The task as JSON").fill(json.dumps(task))
        console.tab("Mapping")
        expect(page.get_by_role("option", name="[Reading]")).to_be_visible()
        console.button("Match by expression").click()
        console.field("Text", console.dialog).fill("A01")
        expect(console.dialog.get_by_role("row").filter(has_text="A01_Temperature")).to_contain_text("double")
        console.picture("automap")
        console.field("Show unmapped only").check()
        expect(console.dialog.locator("tbody b")).to_have_text(["id"])
        console.button("Use this mapping").click()
        console.expect_columns("reading", "temperature")
        expect(console.field("Value of column 2")).to_have_value("[A01_Temperature]")
        console.button("Apply…").click()
        console.button("Apply", console.dialog).click()
        console.button("Run now").click()
        expect(page.get_by_role("cell", name="Done")).to_be_visible()
        console.picture("runs")
        assert postgres.query("select * from results") == [{"reading": 1, "temperature": 21.5, "id": 1}]


def test_a_token_is_asked_for_and_the_read_only_one_offers_no_action(cluster, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"token": "writer-token-0123456789", "read_token": "reader-token-0123456789"}))
    cluster.start_coordinator("--config", config)
    with open_console(cluster.url, color_scheme="dark") as console:
        page = console.open().page
        console.field("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_text("not accepted")).to_be_visible()
        console.picture("sign-in")
        console.field("Token").fill("reader-token-0123456789")
        page.keyboard.press("Enter")
        expect(page.get_by_text("No task yet")).to_be_visible()
        expect(page.get_by_role("link", name="New task")).to_have_count(0)
        console.button("Sign out").click()
        console.field("Token").fill("writer-token-0123456789")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="New task")).to_be_visible()
        console.picture("empty")


def test_rejects_come_in_pages_and_a_task_is_deleted_after_a_question(cluster, kafka, postgres, tmp_path):
    topic = kafka.create("records", partitions=1)
    kafka.produce(topic, [{"reading": 1}, *(f"{{broken {number}" for number in range(120))])
    task = {"name": "odd", "source": {"topic": topic, "format": "json"}, "output": {"endpoint": "postgres"}}
    (tmp_path / "odd.json").write_text(json.dumps(task))
    cluster.start(workers=1).run("apply", "odd.json")
    cluster.wait("odd")
    with open_console(cluster.url) as console:
        page = console.open("tasks/odd").page

        def expect_rejects(newest, oldest):
            originals = [f"{{broken {number}" for number in range(newest, oldest - 1, -1)]
            expect(page.locator("tbody code.muted")).to_have_text(originals)

        console.tab("Rejects")
        expect_rejects(119, 70)
        expect(console.button("Newer")).to_have_count(0)
        console.button("Older").click()
        expect_rejects(69, 20)
        console.button("Older").click()
        expect_rejects(19, 0)
        expect(console.button("Older")).to_have_count(0)
        console.button("Newer").click()
        expect_rejects(69, 20)
        page.get_by_role("button", name="Inspect").first.click()
        expect(console.dialog.locator("pre").first).to_have_text("{broken 69")
        page.keyboard.press("Escape")

        expect(console.button("Replay…")).to_have_count(0)
        console.button("Delete").click()
        console.button("Cancel", console.dialog).click()
        cluster.run("status", "odd")
        console.button("Delete").click()
        console.button("Delete", console.dialog).click()
        expect(page.get_by_text("No task yet")).to_be_visible()
    assert "no task" in cluster.run("status", "odd", status=1).stderr
    assert postgres.query("select reading from odd") == [{"reading": 1}]
