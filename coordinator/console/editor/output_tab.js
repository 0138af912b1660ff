// Where the rows go, and how the cluster runs the task.
import { get } from "../api.js";
import { fill, h, patch } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { card } from "../ui/parts.js";
import { at, fields, moreFields, switcher } from "./controls.js";
import { schemaFields } from "./schema.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("../api.js").Json} Json */
/** @typedef {import("./controls.js").Field} Field */

const OUTPUT = ["output"];

/** @type {Record<string, string>} */
const MODES = {
    replace: "A new row or file takes the place of the old one.",
    insert: "Rows are added.",
    insert_compressed: "Only the readings needed to stay within the deviation are added.",
    keep_existing: "A row whose key is already there is left as it is.",
    append: "Each run extends the files of the one before.",
};

/**
 * The options that fit what the engine says of the destination.
 * @param {Draft} draft
 * @param {Json} destination
 * @returns {Field[]}
 */
function optionFields(draft, { type, formats = [], modes = [], format, mode }) {
    const lake = type === "databricks" || type === "snowflake";
    const custom = draft.get(["output", "ingest"]) === "custom";
    const keys = [
        ...(format === "csv" ? ["delimiter", "newline", "header", "spreadsheet_safe"] : []),
        ...(format === "avro" && type === "kafka" ? ["registry"] : []),
        ...(mode === "insert_compressed" ? ["deviation", "min_interval", "max_interval"] : []),
        ...(lake ? ["ingest", "table", ...(custom ? ["statement"] : []), "create_table", "partition_folders"] : []),
    ];
    // What is already set stays in view, so that it can be cleared.
    const leftOver = draft
        .entries(OUTPUT)
        .map(([key]) => key)
        .filter((key) => !["endpoint", "format", "mode", ...keys].includes(key));
    /**
     * @param {string} key
     * @param {string[]} choices
     * @param {string} current
     * @param {string} [hint]
     * @returns {Field[]}
     */
    const choice = (key, choices, current, hint) =>
        choices.length > 1 || draft.get(["output", key])
            ? [
                  {
                      key,
                      label: words(key),
                      choices,
                      hint,
                      fallback: draft.get(["output", key]) || !current ? "Default" : `${current} (default)`,
                  },
              ]
            : [];
    /** @type {Record<string, Partial<Field>>} */
    const special = {
        ingest: { reshapes: true },
        statement: { wide: true },
        create_table: { fallback: String(!custom) },
    };
    return [
        ...choice("format", formats, format),
        ...choice("mode", modes, mode, MODES[mode]),
        ...schemaFields(OUTPUT, [...keys, ...leftOver]).map((field) => ({ ...field, ...special[field.key] })),
    ];
}

/** @param {Json} destination */
function resolved(destination) {
    const places = ["table", "topic", "file", "folder", "parts"].filter((key) => destination[key]);
    if (places.length === 0)
        return h(
            "p",
            { class: "muted" },
            destination.summary ?? "The destination appears once the task has no errors.",
        );
    return h(
        "dl",
        { class: "facts" },
        places.map((key) => [
            h("dt", {}, key === "parts" ? "In the cluster" : words(key)),
            h("dd", {}, h("code", {}, destination[key])),
        ]),
    );
}

/** @param {Draft} draft */
function scheduleCard(draft) {
    const kind = ["every", "cron"].find((key) => draft.get(["schedule", key]) !== undefined) ?? "";
    const choose = (/** @type {string} */ key) =>
        draft.reshape(["schedule"], key ? { [key]: key === "every" ? "15m" : "0 6 * * *" } : undefined);
    return card(
        "In the cluster",
        at(
            ["schedule"],
            h(
                "div",
                { class: "stack" },
                fields(
                    draft,
                    ["schedule"],
                    [
                        switcher(
                            "Run",
                            [
                                ["", "Continuously"],
                                ["every", "On an interval"],
                                ["cron", "By a cron expression"],
                            ],
                            kind,
                            choose,
                        ),
                        kind !== "" && {
                            key: kind,
                            label: kind === "cron" ? "Cron expression" : "Run every",
                            required: true,
                        },
                    ],
                ),
                moreFields(
                    draft,
                    [],
                    "Workers and late data",
                    schemaFields([], ["shards", "collection", "lateness", "idle_after", "repair_horizon"]),
                ),
            ),
        ),
    );
}

/** @param {import("./editor.js").Tab} tab */
export function outputTab({ draft, signal, drawn, mark }) {
    const controls = at(OUTPUT, h("div", { class: "stack" })),
        place = h("div", { class: "stack" });
    /** @type {{name: string, type: string}[]} */
    let endpoints = [];
    /** @type {Json} */
    let destination = {};
    let shown = "";

    /** @param {boolean} always */
    const draw = (always) => {
        const endpoint = String(draft.get(["output", "endpoint"]) ?? "");
        const type = endpoints.find(({ name }) => name === endpoint)?.type;
        const options = optionFields(draft, !endpoint || destination.endpoint === endpoint ? destination : { type });
        const state = JSON.stringify([endpoints, options]);
        if (!always && state === shown) return;
        shown = state;
        /** @type {[string, string][]} */
        const choices = endpoints
            .filter(({ type }) => type !== "registry")
            .map(({ name, type }) => [name, name === type ? name : `${name} (${type})`]);
        if (!choices.some(([name]) => name === endpoint)) choices.unshift([endpoint, endpoint || "Default"]);
        const choose = (/** @type {string} */ name) => draft.reshape(OUTPUT, name ? { endpoint: name } : undefined);
        fill(
            controls,
            fields(draft, OUTPUT, [
                at(["output", "endpoint"], switcher("Endpoint", choices, endpoint, choose)),
                ...options,
            ]),
        );
        mark();
    };
    get("/endpoints").then(
        (answer) => {
            endpoints = answer.endpoints;
            draw(false);
        },
        () => draw(false),
    );
    draft.watch("destination", signal, (answer) => {
        if (answer.type) destination = answer;
        patch(place, resolved(answer));
        draw(false);
    });
    draft.addEventListener("reshape", () => draw(true), { signal });
    draw(true);
    return h(
        "div",
        { class: "stack" },
        card("Output", controls),
        card("Rows will go to", place),
        drawn(h("div"), () => scheduleCard(draft)),
    );
}
