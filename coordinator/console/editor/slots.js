// The slots of a pattern.
import { all, h, iconButton } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { at, fields, freeName, keyControl, labelledControl, moreFields, switcher } from "./controls.js";
import { isObject } from "./draft.js";
import { schemaFields } from "./schema.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("../api.js").Json} Json */
/** @typedef {{templates: string, categories: string, attributes: string}} Lists The ids of lists of suggestions. */

const RELATIONS = ["child_of", "parent_of", "under", "sibling_of", "same"];

/** @param {Json} slot */
export const kindOf = (slot) =>
    slot?.of !== undefined ? "attribute" : slot?.tag !== undefined ? "channel" : "element";

/** @param {Draft} draft @param {string} [kind] */
export const slotKeys = (draft, kind) =>
    draft
        .entries(["pattern"])
        .filter(([, slot]) => !kind || kindOf(slot) === kind)
        .map(([key]) => key);

/**
 * Returns its key.
 * @param {Draft} draft
 * @param {string} stem
 * @param {object} slot
 * @param {boolean} focus
 */
export function addSlot(draft, stem, slot, focus = true) {
    const key = freeName(stem, slotKeys(draft));
    draft.reshape(["pattern", key], slot);
    if (focus) all(document, `[data-path="pattern.${key}"] .fields input`)[0]?.focus();
    return key;
}

/**
 * Renames a slot, and the relations and tokens that name it.
 * @param {Draft} draft
 * @param {string} old
 * @param {string} name
 */
function rename(draft, old, name) {
    const token = new RegExp(`\\[${old.replace(/\W/g, "\\$&")}(?=[.\\]])`, "gi");
    const references = ["of", "as", "to", "on", ...RELATIONS];
    /** @param {Json} value @param {string} key @returns {Json} */
    const renamed = (value, key) => {
        if (Array.isArray(value)) return value.map((item) => renamed(item, key));
        if (isObject(value))
            return Object.fromEntries(
                Object.entries(value).map(([inner, item]) => [
                    key === "pattern" && inner === old ? name : inner,
                    renamed(item, inner),
                ]),
            );
        if (typeof value !== "string") return value;
        return references.includes(key) && value === old ? name : value.replace(token, () => `[${name}`);
    };
    draft.reshape([], renamed(draft.task, ""));
}

/**
 * A menu for each relation that the slot has, or one to add the first.
 * @param {Draft} draft
 * @param {string} key
 * @param {Lists} lists
 */
function relationFields(draft, key, lists) {
    const path = ["pattern", key],
        elements = slotKeys(draft, "element"),
        earlier = elements.slice(0, elements.indexOf(key));
    const present = RELATIONS.filter((relation) => draft.get([...path, relation]) !== undefined);
    /** @type {[string, string][]} */
    const choices = earlier.flatMap((other) =>
        RELATIONS.map(
            (relation) =>
                /** @type {[string, string]} */ ([
                    `${relation} ${other}`,
                    `${relation === "same" ? "Same attribute as" : words(relation)} ${other}`,
                ]),
        ),
    );
    /** @param {string} old */
    const menu = (old) => {
        const choose = (/** @type {string} */ choice) => {
            const [, relation, other] = /^(\w+) (.*)$/.exec(choice) ?? [];
            const slot = Object.fromEntries(draft.entries(path).filter(([name]) => name !== old));
            draft.reshape(
                path,
                relation ? { ...slot, [relation]: relation === "same" ? { as: other, attribute: "" } : other } : slot,
            );
        };
        const value = old && `${old} ${draft.get(old === "same" ? [...path, old, "as"] : [...path, old])}`;
        return at([...path, old], switcher("Relation", [["", "None"], ...choices], value, choose));
    };
    return [
        ...(present.length > 0 ? present : earlier.length > 0 ? [""] : []).map(menu),
        present.includes("same") &&
            labelledControl(draft, [...path, "same"], {
                key: "attribute",
                label: "Shared attribute",
                list: lists.attributes,
                required: true,
            }),
    ];
}

/** @param {Draft} draft @param {string} key @param {Lists} lists */
function slotFields(draft, key, lists) {
    const path = ["pattern", key],
        kind = kindOf(draft.get(path));
    if (kind === "element")
        return [
            fields(draft, path, [
                { key: "template", label: "Template", fallback: "Any", list: lists.templates },
                { key: "name", label: "Name", fallback: "*" },
                ...relationFields(draft, key, lists),
            ]),
            moreFields(draft, path, "More", [
                { key: "path", label: "Path", fallback: "*" },
                { key: "category", label: "Category", fallback: "Any", list: lists.categories },
                { key: "where", label: "Where", kind: "tokens", example: "[RatedPower] > 50", wide: true },
                { key: "all", label: "All in one match, for roll-ups", kind: "flag", wide: true },
            ]),
        ];
    /** @type {import("./controls.js").Field[]} */
    const source =
        kind === "channel"
            ? [{ key: "tag", label: "Tag", kind: "tokens", required: true }]
            : [
                  { key: "attribute", label: "Name", list: lists.attributes, required: true },
                  { key: "of", label: "Of", choices: slotKeys(draft, "element"), required: true },
              ];
    return [
        fields(draft, path, [
            ...source,
            ...schemaFields(path, [{ key: "sample", label: "Sample", fallback: "previous" }]),
        ]),
        moreFields(
            draft,
            path,
            "More",
            schemaFields(path, [
                "stale_after",
                "per",
                ...(kind === "channel" ? [{ key: "uom", label: "Unit" }, "datatype"] : ["required"]),
            ]),
        ),
    ];
}

/** @param {Draft} draft @param {string} key @param {Lists} lists */
export function slotCard(draft, key, lists) {
    const path = ["pattern", key];
    const remove = () => draft.reshape(slotKeys(draft).length > 1 ? path : ["pattern"], undefined);
    return at(
        path,
        h(
            "div",
            { class: "item slot", role: "group", "aria-label": `Slot ${key}` },
            h(
                "div",
                { class: "field" },
                h("span", { class: "label" }, words(kindOf(draft.get(path)))),
                keyControl(
                    "Key",
                    key,
                    () => slotKeys(draft),
                    (name) => rename(draft, key, name),
                ),
            ),
            h("div", { class: "stack tight" }, slotFields(draft, key, lists)),
            iconButton("close", `Remove ${key}`, remove),
        ),
    );
}
