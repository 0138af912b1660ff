// Controls that are tied to a place in the task. Each carries that place, by which errors find it.
import { button, h, iconButton, uniqueId } from "../ui/dom.js";
import { labelled, select } from "../ui/parts.js";
import { withCompletion } from "./completion.js";
import { pathText } from "./draft.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */
/** @typedef {import("../api.js").Json} Json */

/**
 * @typedef {object} Field
 * @property {string} key
 * @property {string} label
 * @property {"tokens" | "number" | "lines" | "flag"} [kind] Plain text without one.
 * @property {(string | [string, string])[]} [choices]
 * @property {string} [fallback] What holds when it is left out; "true" for a flag that is on.
 * @property {string} [example]
 * @property {string} [hint]
 * @property {string} [list] The id of a list of suggestions.
 * @property {boolean} [required] Emptied, it stays in the task.
 * @property {boolean} [wide]
 * @property {boolean} [reshapes] Other controls depend on it.
 */

/** @param {Json} value */
const asText = (value) => (value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value));

/** @param {Draft} draft @param {Path} path @param {Partial<Field>} field */
function textControl(draft, path, { kind, label, fallback, example, list, required }) {
    const oninput = () => {
        const number = kind === "number" && input.value.trim() !== "" ? Number(input.value) : NaN;
        draft.set(
            path,
            Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : input.value || (required ? "" : undefined),
        );
    };
    const placeholder = fallback ?? (example && `e.g. ${example}`);
    const input = h("input", {
        value: asText(draft.get(path)),
        "aria-label": label,
        placeholder,
        list,
        spellcheck: "false",
        autocomplete: "off",
        oninput,
    });
    return kind === "tokens" ? withCompletion(input, draft) : input;
}

/** @param {Draft} draft @param {Path} path @param {Partial<Field>} field */
function linesControl(draft, path, { fallback, example, required }) {
    const lines = [draft.get(path) ?? []].flat();
    const oninput = () => {
        const items = area.value.split("\n").filter((line) => line !== "");
        draft.set(path, items.length > 0 || required ? items : undefined);
    };
    const area = h("textarea", {
        value: lines.join("\n"),
        rows: 2,
        placeholder: fallback ?? example ?? "One on each line",
        spellcheck: "false",
        oninput,
    });
    return area;
}

/** @param {Draft} draft @param {Path} path @param {Partial<Field>} field */
function choiceControl(draft, path, { choices = [], label, fallback, required, reshapes }) {
    const value = asText(draft.get(path));
    const known = value === "" || choices.some((choice) => (typeof choice === "string" ? choice : choice[0]) === value);
    const onchange = () => draft[reshapes ? "reshape" : "set"](path, menu.value || undefined);
    /** @type {[string, string][]} */
    const unset = required && value !== "" ? [] : [["", fallback ?? "Default"]];
    const menu = select([...unset, ...choices, ...(known ? [] : [value])], { value, "aria-label": label, onchange });
    return menu;
}

/** @param {Draft} draft @param {Path} path @param {Partial<Field>} field */
function flagControl(draft, path, { label, fallback }) {
    const usual = fallback === "true";
    const onchange = () => draft.set(path, box.checked === usual ? undefined : box.checked);
    const box = h("input", {
        type: "checkbox",
        checked: String(draft.get(path) ?? usual) === "true",
        "aria-label": label,
        onchange,
    });
    return box;
}

/**
 * The bare control.
 * @param {Draft} draft
 * @param {Path} path
 * @param {Partial<Field>} field
 * @returns {HTMLElement}
 */
export function control(draft, path, field) {
    const make = field.choices
        ? choiceControl
        : field.kind === "flag"
          ? flagControl
          : field.kind === "lines"
            ? linesControl
            : textControl;
    return make(draft, path, field);
}

/**
 * Makes an element the place where errors at path are shown.
 * @template {HTMLElement} T
 * @param {Path} path
 * @param {T} element
 */
export function at(path, element) {
    element.dataset.path = pathText(path);
    return element;
}

/** @param {Draft} draft @param {Path} parent @param {Field} field */
export function labelledControl(draft, parent, field) {
    const path = [...parent, field.key],
        bare = control(draft, path, field);
    const element =
        field.kind === "flag"
            ? h("div", { class: "field flag" }, h("label", { class: "check" }, bare, field.label))
            : labelled(field.label, bare, field.hint);
    element.classList.toggle("whole", Boolean(field.wide));
    return at(path, element);
}

/** @param {Draft} draft @param {Path} parent @param {(Field | HTMLElement | false)[]} list */
export const fields = (draft, parent, list) =>
    h(
        "div",
        { class: "fields" },
        list.map((field) => field && (field instanceof HTMLElement ? field : labelledControl(draft, parent, field))),
    );

/**
 * Fields that are folded away until one of them is set.
 * @param {Draft} draft
 * @param {Path} parent
 * @param {string} title
 * @param {Field[]} list
 */
export const moreFields = (draft, parent, title, list) =>
    h(
        "details",
        { open: list.some(({ key }) => draft.get([...parent, key]) !== undefined) },
        h("summary", {}, title),
        fields(draft, parent, list),
    );

/**
 * A choice that no one key holds.
 * @param {string} label
 * @param {[string, string][]} choices
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function switcher(label, choices, value, choose) {
    const menu = select(choices, { value, onchange: () => choose(menu.value) });
    return labelled(label, menu);
}

/**
 * The first of stem1, stem2... that is free.
 * @param {string} stem
 * @param {string[]} taken
 */
export function freeName(stem, taken) {
    let number = 1;
    while (taken.some((name) => name.toLowerCase() === `${stem}${number}`.toLowerCase())) number++;
    return `${stem}${number}`;
}

/**
 * Edits a key of an object, which must stay unique.
 * @param {string} label
 * @param {string} name
 * @param {() => string[]} taken
 * @param {(name: string) => void} rename
 */
export function keyControl(label, name, taken, rename) {
    const onchange = () => {
        const wanted = input.value.trim();
        if (wanted === "" || taken().includes(wanted)) input.value = name;
        // After the focus has moved on, so that drawing anew can put it back.
        else setTimeout(() => rename(wanted));
    };
    const input = h("input", { value: name, "aria-label": label, class: "key", spellcheck: "false", onchange });
    return input;
}

/**
 * An object of names and values.
 * @param {Draft} draft
 * @param {Path} path
 * @param {string} noun
 * @param {Partial<Field>} field
 * @param {string} first A new entry's value.
 */
export function pairs(draft, path, noun, field, first) {
    const names = () => draft.entries(path).map(([name]) => name);
    /** @param {string} old */
    const row = (old) => {
        const rename = (/** @type {string} */ name) =>
            draft.reshape(
                path,
                Object.fromEntries(draft.entries(path).map(([key, value]) => [key === old ? name : key, value])),
            );
        return at(
            [...path, old],
            h(
                "div",
                { class: "pair-row" },
                keyControl(`Name of ${noun} ${old}`, old, names, rename),
                control(draft, [...path, old], { ...field, label: `${field.label} of ${old}`, required: true }),
                iconButton("close", `Remove ${old}`, () => draft.reshape([...path, old], undefined)),
            ),
        );
    };
    return at(
        path,
        h(
            "div",
            { class: "stack tight" },
            names().map(row),
            h(
                "div",
                {},
                button(`Add a ${noun}`, () => draft.reshape([...path, freeName(noun, names())], first)),
            ),
        ),
    );
}

/** A list of suggestions for text controls, to be filled when its answer comes. */
export function suggestions() {
    const MOST = 1000;
    const element = h("datalist", { id: uniqueId() });
    /** @param {string[]} names */
    const offer = (names = []) =>
        element.replaceChildren(...names.slice(0, MOST).map((value) => h("option", { value })));
    return { element, id: element.id, offer };
}
