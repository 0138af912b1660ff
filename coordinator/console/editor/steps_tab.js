// The steps that each row goes through, in order.
import { all, button, h, iconButton } from "../ui/dom.js";
import { card, empty, select } from "../ui/parts.js";
import { at, fields, freeName, pairs } from "./controls.js";
import { lookupFields } from "./lookup_step.js";
import { grip, reorderable } from "./reorder.js";
import { choicesAt, schemaFields } from "./schema.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./controls.js").Field} Field */

const STEPS = ["steps"];

/** @param {string} key @param {string} label @returns {Field} */
const needed = (key, label = "Column") => ({ key, label, required: true });

/** @param {string} key @param {string} label @param {string} example @returns {Field} */
const formula = (key, label, example) => ({ key, label, example, kind: "tokens", required: true, wide: true });

/** @param {string} key @returns {Field} */
const columnList = (key) => ({ key, label: "Columns", kind: "lines", required: true });

/** @type {Record<string, {title: string, fields?: (Field | string)[], start?: object}>} By its key. */
const KINDS = {
    add_column: {
        title: "Calculate a column",
        fields: [needed("add_column"), formula("expression", "Expression", "[a1] * [a2] / 36")],
    },
    filter: { title: "Filter rows", fields: [formula("filter", "Keep rows where", "[a1] > 0")] },
    lookup: { title: "Look up in a file" },
    transform_column: {
        title: "Transform a column",
        fields: [needed("transform_column"), formula("expression", "Expression", "roundto([y1], 2)")],
    },
    rename_column: { title: "Rename a column", fields: [needed("rename_column"), needed("to", "New name")] },
    change_type: { title: "Change types", start: { change_type: {} } },
    remove_columns: {
        title: "Remove columns",
        fields: [columnList("remove_columns"), "invert"],
        start: { remove_columns: [] },
    },
    pin_columns: { title: "Pin columns", fields: [columnList("pin_columns"), "invert"], start: { pin_columns: [] } },
    split_column: {
        title: "Split a column",
        fields: [needed("split_column"), "by", "delimiter", "characters", "keep"],
    },
    parse_json: { title: "Parse JSON", fields: [needed("parse_json"), "delimiter", "prefix", "map_to_existing"] },
    parse_gps: { title: "Parse a GPS position", fields: [needed("parse_gps"), "delimiter", "altitude", "prefix"] },
    transpose: {
        title: "Transpose",
        fields: [needed("transpose", "Pivot column"), needed("values", "Values from"), "sort", "descending"],
    },
};

/** @param {Draft} draft @param {string} kind */
function addStep(draft, kind) {
    const steps = draft.list(STEPS),
        names = steps.map((step) => String(step?.add_column));
    draft.reshape(
        ["steps", steps.length],
        kind === "add_column"
            ? { add_column: freeName("y", names), expression: "" }
            : (KINDS[kind].start ?? { [kind]: "" }),
    );
    all(document, `[data-path="steps[${steps.length}]"] :is(input, textarea)`)[0]?.focus();
}

/** @param {import("./editor.js").Tab} tab @param {number} index @param {string | undefined} kind */
function stepBody(tab, index, kind) {
    const { draft } = tab,
        path = ["steps", index];
    if (kind === "lookup") return lookupFields(tab, index);
    if (kind === "change_type")
        return pairs(
            draft,
            [...path, kind],
            "column",
            { label: "Type", choices: choicesAt([...path, kind, "column"]) },
            "double",
        );
    return kind && fields(draft, path, schemaFields(path, KINDS[kind].fields ?? [], kind));
}

/** @param {import("./editor.js").Tab} tab @param {number} index */
function stepCard(tab, index) {
    const { draft } = tab,
        path = ["steps", index],
        name = `step ${index + 1}`;
    const kind = Object.keys(KINDS).find((key) => draft.get([...path, key]) !== undefined);
    return reorderable(
        draft,
        STEPS,
        index,
        at(
            path,
            h(
                "div",
                { class: "item step", role: "group", "aria-label": `Step ${index + 1}` },
                grip(draft, STEPS, index, name),
                h(
                    "div",
                    { class: "stack tight" },
                    h("h3", {}, `${index + 1}. ${kind ? KINDS[kind].title : "Unknown step"}`),
                    stepBody(tab, index, kind),
                ),
                iconButton("close", `Remove ${name}`, () => draft.reshape(path, undefined)),
            ),
        ),
    );
}

/** @param {import("./editor.js").Tab} tab */
export function stepsTab(tab) {
    const { draft } = tab;
    const kinds = select(
        Object.entries(KINDS).map(([key, { title }]) => [key, title]),
        { "aria-label": "Kind of step" },
    );
    let drawing = new AbortController();
    tab.signal.addEventListener("abort", () => drawing.abort());
    const list = tab.drawn(at(STEPS, h("div", { class: "stack tight" })), () => {
        drawing.abort();
        drawing = new AbortController();
        const cards = draft.list(STEPS).map((_, index) => stepCard({ ...tab, signal: drawing.signal }, index));
        return cards.length > 0
            ? cards
            : empty("No step yet", "Steps calculate, filter and look up before the mapping. A task may have none.");
    });
    return card(
        "Steps",
        list,
        kinds,
        button("Add step", () => addStep(draft, kinds.value)),
    );
}
