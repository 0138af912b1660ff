"""`tagloom console FOLDER` in a browser, with no cluster."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from support.basics import ROOT, free_port, wait_for
from support.browser import open_console

HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "examples/pumps", tmp_path / "plant")


@pytest.fixture
def console(tagloom, folder, tmp_path, closed_port):
    lake = {"type": "databricks", "url": f"http://127.0.0.1:{closed_port}", "volume": "/Volumes/main/plant/landing"}
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"endpoints": {"lake": lake | {"warehouse_id": "w", "token": "unused"}}}))
    address = f"127.0.0.1:{free_port()}"
    server = tagloom.start("console", folder, "--listen", address, "--config", config)
    wait_for(lambda: address in server.log(), "the console to listen")
    with open_console(f"http://{address}") as console:
        yield console


def read_task(folder):
    return json.loads((folder / "task.json").read_text())


def test_an_edit_is_previewed_blamed_on_its_cell_and_saved(console, folder, tagloom):
    parameters = {"counter": 2**53 + 1}
    (folder / "task.json").write_text(json.dumps(read_task(folder) | {"parameters": parameters}))
    page = console.open().page
    expect(page.get_by_role("row").filter(has_text="cluster-task.json")).to_be_visible()
    console.picture("folder")
    console.open("edit/task.json")
    expect(console.preview.get_by_text("Harbour/P101").first).to_be_visible()
    expect(console.preview.get_by_role("img", name="power_kw, from")).to_be_visible()
    console.picture("mapping")

    value = console.field("Value of column 4")
    value.fill("[air.Uom=bar]")
    expect(value).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("cell").filter(has=value)).to_contain_text("cannot convert degC")
    console.picture("error")
    console.tab("Source")
    console.preview.get_by_role("button", name="mapping.columns[3].value").click()
    expect(value).to_be_focused()

    value.fill("[air.Uom=degF]")
    console.field("Name of column 4").fill("air_degf")
    page.reload()
    expect(console.preview.get_by_text("air_degf", exact=True)).to_be_visible()
    console.button("Save").click()
    expect(page.get_by_text("Saved task.json")).to_be_visible()
    assert "air_degf" in tagloom("run", folder / "task.json", status=0).stdout.splitlines()[0]
    assert read_task(folder)["parameters"] == parameters


@pytest.mark.parametrize("reloaded", [False, True])
def test_saving_asks_before_it_loses_a_change_made_elsewhere(console, folder, reloaded):
    console.open("edit/task.json").field("Name of column 1").fill("at")
    (folder / "task.json").write_text(json.dumps(read_task(folder) | {"description": "Changed elsewhere"}))
    if reloaded:
        console.page.reload()
    console.button("Save").click()
    expect(console.dialog.or_(console.page.get_by_text("Saved task.json"))).to_be_visible()
    assert console.dialog.is_visible()
    console.button("Cancel", console.dialog).click()
    assert read_task(folder)["description"] == "Changed elsewhere"


def test_columns_are_added_and_ordered_with_the_mouse(console):
    page = console.open("edit/task.json").page
    console.expect_columns("time", "pump", "owner", "air_degc", "pressure_bar", "power_kw")
    offers = page.get_by_role("listbox", name="Available values").get_by_role("option")
    offers.filter(has_text="[flow]").dblclick()
    offers.filter(has_text="[station.path]").drag_to(console.field("Name of column 2"))
    page.get_by_role("button", name="Move column 1:").drag_to(console.field("Name of column 3"))
    offers.filter(has_text="[air]").click()
    offers.filter(has_text="[pressure]").click(modifiers=["Control"])
    console.button("Add selected").click()
    kept = ["owner", "air_degc", "pressure_bar", "power_kw", "flow"]
    console.expect_columns("station", "pump", "time", *kept, "air", "pressure")
    console.button("Undo").click()
    console.expect_columns("station", "pump", "time", *kept)

    console.tab("Raw")
    console.field("The mapping as JSON").fill('{"columns": [{"name": "only", "value": "[pump.name]"}]}')
    console.expect_columns("only")
    console.tab("Template")
    expect(console.field("Value of column 1")).to_have_value("[pump.name]")


def test_the_editor_works_by_keyboard_alone(console, folder):
    page = console.open("edit/task.json").page
    keys = page.keyboard

    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(120):
            keys.press(key)
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"{key} never reaches {target}")

    expect(console.preview.get_by_text("power_kw", exact=True)).to_be_visible()
    tab_to(page.get_by_role("tab", name="Mapping"))
    keys.press("ArrowLeft")
    expect(page.get_by_role("heading", name="Steps")).to_be_visible()
    keys.press("ArrowRight")
    tab_to(page.get_by_role("option", name="[scope.gmttime]"))
    for key in ("End", "Enter"):
        keys.press(key)
    tab_to(page.get_by_role("button", name="Move column 7:"))
    for key in ("ArrowUp", "ArrowUp", "Tab"):
        keys.press(key)
    keys.type("unit")
    keys.press("Tab")
    keys.type("in [flow.uo")
    expect(page.get_by_role("listbox", name="Tokens").get_by_role("option")).to_have_text(["[flow.uom]"])
    console.picture("completion")
    keys.press("Enter")
    expect(console.preview.get_by_text("in m3/h").first).to_be_visible()
    tab_to(console.button("Save"), "Shift+Tab")
    keys.press("Enter")
    expect(page.get_by_text("Saved task.json")).to_be_visible()
    assert read_task(folder)["mapping"]["columns"][4] == {"name": "unit", "value": "in [flow.uom]"}

    keys.press("Shift+Tab")
    keys.press("Enter")
    expect(console.dialog.get_by_text("[scope.gmttime]", exact=True)).to_be_visible()
    console.picture("help")
    keys.press("Escape")
    expect(console.button("Help")).to_be_focused()


def test_renaming_a_slot_keeps_the_task_whole(console):
    page = console.open("edit/task.json").page
    console.tab("Pattern")
    console.field("Key", console.group("Slot pump")).fill("machine")
    page.keyboard.press("Tab")
    expect(console.field("Template", console.group("Slot machine"))).to_be_focused()
    expect(page.get_by_role("columnheader", name="machine")).to_be_visible()
    console.tab("Steps")
    expect(console.field("Value to find in Pump")).to_have_value("[machine.name]")
    with page.expect_download() as download:
        console.button("Download template").click()
    assert download.value.path().read_text() == "Pump,Owner\n"
    expect(console.preview.get_by_text("rows for pump_power")).to_be_visible()
    console.picture("steps")


def test_the_output_offers_only_what_fits_and_dark_mode_is_kept(console):
    page = console.open("edit/task.json").page
    console.button("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    console.tab("Output")
    console.field("Endpoint").select_option("files")
    expect(console.field("Delimiter")).to_be_visible()
    console.picture("output")
    console.field("Format").select_option("parquet")
    expect(page.get_by_text("pump_power.parquet")).to_be_visible()
    expect(console.field("Delimiter")).to_have_count(0)
    console.field("Endpoint").select_option("postgres")
    expect(console.field("Mode")).to_contain_text("keep_existing")
    expect(console.field("Format")).to_have_count(0)
    console.field("Endpoint").select_option("lake")
    expect(page.get_by_text("/Volumes/main/plant/landing")).to_be_visible()
    console.field("Ingest").select_option("custom")
    console.field("Statement").fill("select 1")
    expect(console.field("Create table")).not_to_be_checked()
    console.picture("lake")


def test_markup_in_names_and_values_stays_text(console, folder):
    attributes = {HOSTILE: {"tag": HOSTILE, "datatype": "string"}}
    model = {"elements": [{"path": HOSTILE, "description": HOSTILE, "attributes": attributes}]}
    task = {
        "name": HOSTILE,
        "assets": "odd.json",
        "source": {"file": "odd.jsonl"},
        "pattern": {"e1": {}, "a1": {"of": "e1", "attribute": HOSTILE}},
        "mapping": {"columns": [{"name": HOSTILE, "value": "[a1]"}]},
    }
    reading = {"tag": HOSTILE, "time": "2026-01-01T00:00:00Z", "value": HOSTILE}
    for name, content in {"odd.json": model, "<b>#?%.json": task, "odd.jsonl": reading}.items():
        (folder / name).write_text(json.dumps(content))

    page = console.open().page
    page.get_by_role("link", name=HOSTILE).click()
    console.expect_columns(HOSTILE)
    expect(console.preview.locator("td")).to_have_text([HOSTILE])
    console.field("Value of column 1").fill(f"[{HOSTILE}]")
    expect(console.preview.get_by_role("button", name=HOSTILE)).to_be_visible()
    console.tab("Pattern")
    page.get_by_role("treeitem", name=HOSTILE).click()
    expect(console.button(f"Add a slot for {HOSTILE}")).to_be_visible()
    expect(page.get_by_role("heading", name="1 match")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_model_of_100000_assets_is_shown_a_page_at_a_time(console, folder):
    model = json.loads((folder / "assets.json").read_text())
    model["elements"] += [{"path": f"Field/W{number:06}", "template": "Pump"} for number in range(100_000)]
    (folder / "assets.json").write_text(json.dumps(model))
    page = console.open("edit/task.json").page
    console.tab("Pattern")
    items = page.get_by_role("treeitem")
    items.filter(has_text="Field").press("ArrowRight")
    items.filter(has_text="Show more of 99,900").press("Enter")
    expect(items.filter(has_text="W000100")).to_be_focused()
    assert items.count() < 250

    console.field("Search assets").fill("w099999")
    expect(items).to_have_text(["Field/W099999Pump"])
    console.field("Relation", console.group("Slot pump")).select_option("")
    expect(page.get_by_role("heading", name="200,008 matches")).to_be_visible()
    console.button("Next").click()
    expect(page.get_by_text("11 to 20")).to_be_visible()
    assert page.locator("*").count() < 3000


def test_a_channel_gives_frames_as_documents_and_then_writes_back(console, folder):
    page = console.open("new").page
    console.field("Task name").fill("runs")
    console.field("File or glob").fill("readings.csv")
    console.tab("Pattern")
    console.button("Add channel").click()
    page.keyboard.type("Harbour.P101.FT")
    console.field("Write a row").select_option("by")
    console.field("Value").fill("[c1]")
    console.tab("Mapping")
    console.button("Rebuild").click()
    console.expect_columns("start_time", "end_time", "duration", "c1")
    console.field("Shape").select_option("document")
    console.field("Targets").select_option("day_utc")
    expect(console.preview.get_by_text('{"start_time":').first).to_be_visible()
    console.picture("document")

    console.field("Shape").select_option("write_back")
    page.get_by_role("option", name="[tf1.duration]").dblclick()
    console.field("Slot or tag of write-back 1").fill("P101.Held")
    expect(console.preview.get_by_text("P101.Held").first).to_be_visible()
    console.button("Save").click()
    console.button("Save", console.dialog).click()
    expect(page.get_by_text("Saved runs.json")).to_be_visible()
    saved = json.loads((folder / "runs.json").read_text())
    assert saved["mapping"] == {"write_back": [{"value": "[tf1.duration]", "to": "P101.Held"}]}


def test_steps_are_reordered_by_keyboard_and_by_dragging(console, folder):
    def saved_steps():
        expect(console.button("Discard changes")).to_be_enabled()
        console.button("Save").click()
        expect(console.button("Discard changes")).to_be_disabled()
        return read_task(folder)["steps"]

    first, second = read_task(folder)["steps"]
    page = console.open("edit/task.json").page
    console.tab("Steps")
    expect(console.field("Use of Pump")).to_be_visible()
    # With its answer held back, the lookup must keep its height, or the grip below it would jump from under the mouse.
    page.route("**/draft/lookup", lambda route: None)
    page.get_by_role("button", name="Move step 1:").press("ArrowDown")
    assert saved_steps() == [second, first]
    assert console.field("Use of Pump", console.group("Step 1")).is_visible()
    page.get_by_role("button", name="Move step 2:").drag_to(console.group("Step 1"))
    assert saved_steps() == [first, second]


def test_a_button_that_is_drawn_again_alike_takes_its_new_action(console):
    script = """async () => {
        const { button, h, patch } = await import("./ui/dom.js");
        const parent = h("div"), clicked = [];
        for (const number of [1, 2]) patch(parent, h("p", {}, button("Inspect", () => clicked.push(number))));
        parent.querySelector("button").click();
        return clicked;
    }"""
    assert console.open().page.evaluate(script) == [2]
