// A lookup step: its file, and which of the file's columns are keys and which are results.
import { request } from "../api.js";
import { reporting } from "../ui/dialog.js";
import { button, fill, h } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { select } from "../ui/parts.js";
import { at, control, fields, moreFields } from "./controls.js";
import { isObject } from "./draft.js";
import { choicesAt, schemaFields } from "./schema.js";
import { fileField } from "./task_files.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */

/**
 * A list of keys is short for each column taking the token of its own name.
 * @param {Draft} draft
 * @param {Path} step
 * @returns {Record<string, string>}
 */
function keysOf(draft, step) {
    const keys = draft.get([...step, "keys"]) ?? {};
    return isObject(keys) ? keys : Object.fromEntries([keys].flat().map((name) => [name, `[${name}]`]));
}

/** @param {Draft} draft @param {Path} step @param {string[]} columns @returns {string[]} */
const resultsOf = (draft, step, columns) =>
    [draft.get([...step, "results"]) ?? columns.filter((name) => !Object.hasOwn(keysOf(draft, step), name))].flat();

/** @param {Draft} draft @param {Path} step @param {string[]} columns @param {string} column @param {string} role */
function setRole(draft, step, columns, column, role) {
    /** @param {[string, unknown][]} entries */
    const without = (entries) => Object.fromEntries(entries.filter(([name]) => name !== column));
    const results = resultsOf(draft, step, columns),
        types = without(draft.entries([...step, "types"]));
    draft.set(step, {
        ...draft.get(step),
        keys: { ...without(Object.entries(keysOf(draft, step))), ...(role === "key" && { [column]: "" }) },
        results: columns.filter((name) => (name === column ? role === "result" : results.includes(name))),
        types: Object.keys(types).length > 0 ? types : undefined,
    });
}

/**
 * @param {Draft} draft
 * @param {Path} step
 * @param {{columns: string[], rows: string[][]}} file
 * @param {() => void} redraw
 */
function columnTable(draft, step, { columns, rows }, redraw) {
    const keys = keysOf(draft, step),
        results = resultsOf(draft, step, columns);
    /** @param {string} column @param {number} i */
    const row = (column, i) => {
        const role = Object.hasOwn(keys, column) ? "key" : results.includes(column) ? "result" : "";
        const onchange = () => {
            setRole(draft, step, columns, column, menu.value);
            redraw();
        };
        const menu = select(
            [
                ["", "Not used"],
                ["key", "Key"],
                ["result", "Result"],
            ],
            { value: role, "aria-label": `Use of ${column}`, onchange },
        );
        const path = [...step, role === "key" ? "keys" : "types", column];
        const setting =
            role === "key" && !isObject(draft.get([...step, "keys"]))
                ? h("code", {}, keys[column])
                : role === "key"
                  ? control(draft, path, {
                        label: `Value to find in ${column}`,
                        kind: "tokens",
                        example: "[e1.name]",
                        required: true,
                    })
                  : role === "result" &&
                    control(draft, path, { label: `Type of ${column}`, choices: choicesAt(path), fallback: "string" });
        return h(
            "tr",
            {},
            h(
                "td",
                {},
                h("b", {}, column),
                h(
                    "small",
                    { class: "clip" },
                    rows
                        .slice(0, 3)
                        .map((cells) => cells[i])
                        .join(", "),
                ),
            ),
            h("td", {}, menu),
            at(path, h("td", {}, setting)),
        );
    };
    const headings = ["Column of the file", "Use", "Value to find, or type"];
    return h(
        "table",
        { class: "grid thirds" },
        h(
            "thead",
            {},
            h(
                "tr",
                {},
                headings.map((text) => h("th", {}, text)),
            ),
        ),
        h("tbody", {}, columns.map(row)),
    );
}

/** @param {import("./editor.js").Tab} tab @param {number} index */
export function lookupFields({ draft, signal, mark }, index) {
    const step = ["steps", index],
        columns = at([...step, "keys"], h("div"));
    const name = () => String(draft.get([...step, "lookup"]) || "lookup.csv");
    const redraw = () => {
        const file = draft.lookups.get(name());
        fill(columns, file?.columns && columnTable(draft, step, file, redraw));
        mark();
    };
    // Without the last answer the step would shrink at each reshape and grow later, moving what is under the pointer.
    redraw();
    draft.watch(
        "lookup",
        signal,
        (file) => {
            draft.lookups.set(name(), file);
            redraw();
        },
        () => ({
            task: {
                parameters: draft.task.parameters,
                steps: [{ ...draft.get(step), keys: undefined, results: undefined, types: undefined }],
            },
            file: name(),
        }),
    );
    const template = reporting(async () =>
        download(name(), await (await request("POST", "/draft/lookup-template", draft.body({ step: index }))).blob()),
    );
    return [
        fields(draft, step, [
            fileField(draft, [...step, "lookup"], "Lookup file", button("Download template", template)),
        ]),
        columns,
        moreFields(
            draft,
            step,
            "Misses, arrays and the file's form",
            schemaFields(
                step,
                [
                    { key: "on_miss", label: "On a miss" },
                    { key: "collect", label: "Collect into arrays", kind: undefined },
                    "missing",
                    "delimiter",
                    "encoding",
                    "header_row",
                ],
                "lookup",
            ),
        ),
    ];
}
