// The shape of what the task writes, and the name of its target.
import { reporting } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { badge } from "../ui/parts.js";
import { tabs } from "../ui/tabs.js";
import { showAutomap } from "./automap.js";
import { columnGrid, showResolved, writeBackGrid } from "./column_grid.js";
import { at, fields, labelledControl, switcher } from "./controls.js";
import { isObject } from "./draft.js";
import { showHelp } from "./help.js";
import { rawEditor } from "./raw.js";
import { offers, sourcePane } from "./source_pane.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./source_pane.js").Offer} Offer */

const MAPPING = ["mapping"];

/** @type {[string, string][]} */
const SHAPES = [
    ["columns", "Table"],
    ["document", "JSON document"],
    ["write_back", "Write-back to tags"],
];

/** @type {[string, string][]} */
const PRESETS = [
    ["", "As named"],
    ["fixed", "One fixed target"],
    ["day_utc", "One per day (UTC)"],
    ["day_local", "One per day (local)"],
    ["folders", "Year / month / day folders"],
    ["asset", "One per matched asset"],
    ["value", "Split on a value"],
];

/** @param {Draft} draft */
const shapeOf = (draft) =>
    ["document", "write_back"].find((key) => draft.get(["mapping", key]) !== undefined) ?? "columns";

/**
 * The mapping without these keys.
 * @param {Draft} draft
 * @param {...string} keys
 */
const mappingWithout = (draft, ...keys) =>
    Object.fromEntries(draft.entries(MAPPING).filter(([key]) => !keys.includes(key)));

/**
 * Adds to the mapping, whatever its shape.
 * @param {Draft} draft
 * @param {Offer[]} added
 * @param {number} [position]
 */
function add(draft, added, position) {
    const shape = shapeOf(draft),
        path = ["mapping", shape];
    const taken = new Set(
        (shape === "document"
            ? draft.entries(path).map(([name]) => name)
            : draft.list(path).map((column) => String(column?.name))
        ).map((name) => name.toLowerCase()),
    );
    const columns = added.map(({ name: stem, value }) => {
        let name = stem;
        for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem}_${number}`;
        taken.add(name.toLowerCase());
        return { name, value };
    });
    if (shape === "document")
        return draft.reshape(path, {
            ...draft.get(path),
            ...Object.fromEntries(columns.map(({ name, value }) => [name, value])),
        });
    const list = [...draft.list(path)];
    list.splice(
        position ?? list.length,
        0,
        ...(shape === "columns" ? columns : columns.map(({ value }) => ({ value, to: "" }))),
    );
    draft.reshape(path, list);
}

/** @param {Draft} draft @param {string} shape */
function setShape(draft, shape) {
    const fromColumns = Object.fromEntries(
        draft.list(["mapping", "columns"]).map((column) => [column?.name, column?.value]),
    );
    const fromDocument = draft
        .entries(["mapping", "document"])
        .filter(([, value]) => typeof value === "string")
        .map(([name, value]) => ({ name, value }));
    const kept = shape === "write_back" ? {} : mappingWithout(draft, "columns", "document", "write_back", "automap");
    draft.reshape(MAPPING, {
        ...kept,
        [shape]: shape === "document" ? fromColumns : shape === "columns" ? fromDocument : [],
    });
}

/** @param {Draft} draft */
function targetFields(draft) {
    const preset = draft.get(["mapping", "preset"]),
        shape = shapeOf(draft);
    const choose = (/** @type {string} */ chosen) =>
        draft.reshape(MAPPING, {
            ...(chosen && { preset: chosen === "value" ? { value: "" } : chosen }),
            ...mappingWithout(draft, "preset", "name"),
        });
    return fields(draft, MAPPING, [
        switcher("Shape", SHAPES, shape, (chosen) => setShape(draft, chosen)),
        shape !== "write_back" &&
            at(
                ["mapping", "preset"],
                switcher("Targets", PRESETS, isObject(preset) ? "value" : (preset ?? ""), choose),
            ),
        shape !== "write_back" &&
            !preset && {
                key: "name",
                label: "Table, topic or file name",
                kind: "tokens",
                fallback: String(draft.task.name ?? ""),
            },
        isObject(preset) &&
            labelledControl(draft, ["mapping", "preset"], {
                key: "value",
                label: "Value to split on",
                kind: "tokens",
                required: true,
            }),
    ]);
}

/** @param {Draft} draft */
function toolbar(draft) {
    const shape = shapeOf(draft),
        automap = shape === "columns" && draft.info.access === "write";
    const rebuild = () => {
        const columns = offers(draft).map(({ name, value }) => ({ name, value }));
        draft.reshape(
            ["mapping", shape],
            shape === "columns" ? columns : Object.fromEntries(columns.map(({ name, value }) => [name, value])),
        );
    };
    return h(
        "div",
        { class: "row toolbar" },
        shape !== "write_back" && button("Rebuild", rebuild, "quiet"),
        automap && [
            button("AutoMap", () => showAutomap(draft, {}), "quiet"),
            button("Match by expression", () => showAutomap(draft, { rule: "prefix" }), "quiet"),
            button("Show unmapped", () => showAutomap(draft, { unmapped: true }), "quiet"),
        ],
        button("Token help", reporting(showHelp), "quiet"),
    );
}

/** @param {import("./editor.js").Tab} tab */
export function mappingTab(tab) {
    const { draft, drawn } = tab;
    let view = "Template";
    /** @param {Offer[]} added @param {number} [position] */
    const addOffers = (added, position) => add(draft, added, position);
    const body = () => {
        const shape = shapeOf(draft);
        if (view === "Raw") return h("div", { class: "inset" }, rawEditor(draft, MAPPING, "The mapping as JSON"));
        if (shape === "document")
            return at(
                ["mapping", shape],
                h(
                    "div",
                    { class: "inset" },
                    rawEditor(draft, ["mapping", shape], "The document, whose strings are values"),
                ),
            );
        return (shape === "columns" ? columnGrid : writeBackGrid)(draft, addOffers);
    };
    const views = tabs(
        "View",
        ["Template", "Raw"],
        view,
        (chosen) => {
            view = chosen;
            draft.dispatchEvent(new Event("reshape"));
        },
        "segments",
    );
    const target = h("div", { class: "card stack" });
    const content = drawn(at(MAPPING, h("div", { class: "mapping" })), () => [
        body(),
        draft.get(["mapping", "automap"]) !== undefined &&
            at(
                ["mapping", "automap"],
                h(
                    "div",
                    { class: "row inset" },
                    badge("automap"),
                    "The table's other columns are filled by name at each run.",
                    button("Turn off", () => draft.reshape(["mapping", "automap"], undefined), "quiet"),
                ),
            ),
    ]);
    // The raw view holds these fields too, and the two must not disagree.
    drawn(target, () => {
        target.hidden = view === "Raw";
        return targetFields(draft);
    });
    tab.whenChecked(() => showResolved(draft, content));
    draft.addEventListener("reshape", () => showResolved(draft, content), { signal: tab.signal });
    return h(
        "div",
        { class: "stack" },
        target,
        h(
            "div",
            { class: "with-side narrow" },
            sourcePane(tab, addOffers),
            h(
                "section",
                { class: "card" },
                h(
                    "header",
                    {},
                    views,
                    drawn(h("div"), () => toolbar(draft)),
                ),
                content,
            ),
        ),
    );
}
