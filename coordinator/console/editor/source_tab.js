// The task's name, and where its input comes from.
import { h } from "../ui/dom.js";
import { card } from "../ui/parts.js";
import { at, fields, moreFields, pairs, suggestions, switcher } from "./controls.js";
import { schemaFields } from "./schema.js";
import { fileField } from "./task_files.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./controls.js").Field} Field */

const SOURCE = ["source"];

/** @type {[string, string][]} */
const PLACES = [
    ["topic", "Kafka topic"],
    ["file", "Files"],
    ["table", "PostgreSQL table"],
    ["query", "PostgreSQL query"],
];

/** @type {Record<string, string[]>} The options that each kind of read has. */
const READ_OPTIONS = {
    raw: ["points", "value_type"],
    aggregated: ["points", "aggregate", "interval", "value_type"],
    current: ["points", "value_type"],
    property_values: ["asset_path", "property_filter"],
    alarms: ["points", "event_fields", "qualify_columns"],
    faults: ["kind", "asset_path", "fault_name"],
    assets: ["asset_path", "compatibility_schema"],
    asset_properties: ["asset_path", "property_filter"],
    tags: ["points"],
    time: ["resolution"],
};

/** @param {Draft} draft */
function placeFields(draft) {
    const place = PLACES.map(([key]) => key).find((key) => draft.get(["source", key]) !== undefined) ?? "topic";
    const choose = (/** @type {string} */ key) => {
        const own = [...PLACES.map(([name]) => name), "endpoint", "arguments", "poll"];
        draft.reshape(SOURCE, {
            [key]: "",
            ...Object.fromEntries(draft.entries(SOURCE).filter(([name]) => !own.includes(name))),
        });
    };
    const inDatabase = place === "table" || place === "query";
    return fields(draft, SOURCE, [
        switcher("Read from", PLACES, place, choose),
        place === "topic" && { key: "topic", label: "Topic", example: "readings", required: true },
        place === "file" && fileField(draft, ["source", "file"], "File or glob"),
        inDatabase && { key: "endpoint", label: "Endpoint", fallback: "postgres" },
        place === "table" && { key: "table", label: "Table", required: true },
        place === "query" && { key: "query", label: "Query", required: true, wide: true },
        place === "query" && { key: "arguments", label: "Arguments", kind: "lines" },
        ...schemaFields(SOURCE, [
            { key: "read", label: "Read as", fallback: "Automatic", reshapes: true },
            ...(inDatabase
                ? []
                : [
                      { key: "format", label: "Format", fallback: "Automatic" },
                      { key: "preset", label: "Gateway", fallback: "None" },
                  ]),
            ...(READ_OPTIONS[draft.get(["source", "read"])] ?? []),
        ]),
    ]);
}

/** @type {Field[]} */
const SHAPE = [
    { key: "tag", label: "Tag", example: "[deviceName].[tagName]" },
    { key: "time", label: "Time", example: "[ts]" },
    { key: "value", label: "Value", example: "[v]" },
    { key: "quality", label: "Quality", example: "[q]" },
    { key: "each", label: "For each item of", example: "payload.metrics" },
    { key: "wide", label: "Every column is a tag", kind: "flag" },
];

/** @param {import("./editor.js").Tab} tab */
export function sourceTab({ draft, drawn }) {
    const zones = suggestions();
    zones.offer(["UTC", "local", ...Intl.supportedValuesOf("timeZone")]);
    return drawn(h("div", { class: "stack" }), () => [
        card(
            "Task",
            h(
                "div",
                { class: "stack" },
                fields(
                    draft,
                    [],
                    [
                        { key: "name", label: "Task name", example: "pump_power", required: true },
                        { key: "timezone", label: "Time zone", fallback: "UTC", list: zones.id },
                        { key: "description", label: "Description", wide: true },
                    ],
                ),
                zones.element,
            ),
        ),
        card(
            "Source",
            at(
                SOURCE,
                h(
                    "div",
                    { class: "stack" },
                    placeFields(draft),
                    moreFields(draft, ["source", "fields"], "Readings in another shape", SHAPE),
                    moreFields(
                        draft,
                        SOURCE,
                        "Window and spellings",
                        schemaFields(SOURCE, [
                            { key: "from", label: "From", example: "-1d" },
                            { key: "to", label: "To", example: "2026-02-01" },
                            "time_format",
                            "time_unit",
                            "quality_codes",
                            "missing",
                            "delimiter",
                            "decimal",
                            "encoding",
                            "header_row",
                            "poll",
                            "registry",
                        ]),
                    ),
                ),
            ),
        ),
        card(
            "Parameters",
            h(
                "div",
                { class: "stack" },
                h("p", { class: "muted" }, "A parameter's value stands in for ${name} in any text of the task."),
                pairs(draft, ["parameters"], "parameter", { label: "Value" }, ""),
            ),
        ),
    ]);
}
