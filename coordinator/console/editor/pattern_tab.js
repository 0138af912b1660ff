// The asset model, the pattern over it, and when its matches have rows.
import { button, h } from "../ui/dom.js";
import { card, empty } from "../ui/parts.js";
import { assetTree } from "./asset_tree.js";
import { at, fields, moreFields, suggestions, switcher } from "./controls.js";
import { matchesCard } from "./matches.js";
import { schemaFields } from "./schema.js";
import { addSlot, slotCard, slotKeys } from "./slots.js";
import { fileField } from "./task_files.js";

/** @typedef {import("./draft.js").Draft} Draft */

const ROWS = ["rows"];

/** @type {[string, string][]} */
const TIMINGS = [
    ["on", "At each reading"],
    ["every", "On a fixed interval"],
    ["while", "While a condition holds"],
    ["by", "For each span of one value"],
];

/** @param {Draft} draft */
function rowsCard(draft) {
    const frames = draft.get(["rows", "frames"]);
    const timing = frames
        ? frames.by === undefined
            ? "while"
            : "by"
        : draft.get(["rows", "every"]) === undefined
          ? "on"
          : "every";
    const choose = (/** @type {string} */ key) => {
        const kept = Object.fromEntries(
            draft.entries(ROWS).filter(([name]) => !["on", "every", "frames"].includes(name)),
        );
        draft.reshape(ROWS, {
            ...(key === "every" ? { every: "1m" } : key !== "on" && { frames: { [key]: "" } }),
            ...kept,
        });
    };
    return card(
        "Rows",
        at(
            ROWS,
            h(
                "div",
                { class: "stack" },
                fields(draft, ROWS, [
                    switcher("Write a row", TIMINGS, timing, choose),
                    timing === "on" && {
                        key: "on",
                        label: "Of these slots",
                        kind: "lines",
                        fallback: "Every slot with a tag",
                    },
                    timing === "every" && { key: "every", label: "Interval", example: "1m", required: true },
                ]),
                frames &&
                    fields(
                        draft,
                        ["rows", "frames"],
                        [
                            {
                                key: timing,
                                label: timing === "by" ? "Value" : "Condition",
                                kind: "tokens",
                                example: "[a1] > 5",
                                required: true,
                                wide: true,
                            },
                            { key: "for", label: "For at least", fallback: "0s" },
                            { key: "name", label: "Frame name", kind: "tokens" },
                            { key: "open", label: "Also write it while open", kind: "flag" },
                        ],
                    ),
                moreFields(
                    draft,
                    ROWS,
                    "Gaps and quality",
                    schemaFields(ROWS, ["max_gap", "reach", "page", "percent_good", "percent_bad", "uncertain_is_bad"]),
                ),
            ),
        ),
    );
}

/** @param {Draft} draft @param {import("./slots.js").Lists} lists */
function slotsCard(draft, lists) {
    const element = slotKeys(draft, "element").at(-1);
    const slots = draft.entries(["pattern"]).map(([key]) => slotCard(draft, key, lists));
    return card(
        "Slots",
        at(
            ["pattern"],
            h(
                "div",
                { class: "stack tight" },
                slots.length > 0
                    ? slots
                    : empty(
                          "No slot yet",
                          "Add an element to match assets, then its attributes. With none, the task reads records.",
                      ),
            ),
        ),
        button("Add element", () => addSlot(draft, "e", {})),
        h(
            "button",
            { disabled: !element, onclick: () => addSlot(draft, "a", { of: element, attribute: "" }) },
            "Add attribute",
        ),
        button("Add channel", () => addSlot(draft, "c", { tag: "" })),
    );
}

/** @param {import("./editor.js").Tab} tab */
export function patternTab({ draft, signal, drawn }) {
    const [templates, categories, attributes] = [suggestions(), suggestions(), suggestions()];
    const lists = { templates: templates.id, categories: categories.id, attributes: attributes.id };
    const tree = assetTree(draft, signal, (answer) => {
        templates.offer(answer.templates);
        categories.offer(answer.categories);
        attributes.offer(answer.attributes);
    });
    return h(
        "div",
        { class: "with-side" },
        card(
            "Assets",
            h(
                "div",
                { class: "stack" },
                drawn(h("div"), () => fileField(draft, ["assets"], "Model file")),
                tree,
            ),
        ),
        h(
            "div",
            { class: "stack" },
            drawn(h("div"), () => slotsCard(draft, lists)),
            matchesCard(draft, signal),
            drawn(h("div"), () => rowsCard(draft)),
            templates.element,
            categories.element,
            attributes.element,
        ),
    );
}
