// Choices and defaults from the task's JSON Schema.
import { get } from "../api.js";
import { words } from "../ui/format.js";

/** @typedef {import("../api.js").Json} Json */
/** @typedef {import("./controls.js").Field} Field */

/** @type {Json} */
let root;

export async function loadSchema() {
    root ??= await get("/schemas/task.schema.json");
}

/**
 * A schema with all that it refers to or may be.
 * @param {Json} schema
 * @returns {Json[]}
 */
function forms(schema) {
    if (typeof schema !== "object") return [];
    const referred = schema.$ref
        ?.split("/")
        .slice(1)
        .reduce((/** @type {Json} */ parent, /** @type {string} */ key) => parent?.[key], root);
    const others = [
        referred,
        schema.then,
        schema.else,
        ...(schema.anyOf ?? []),
        ...(schema.oneOf ?? []),
        ...(schema.allOf ?? []),
    ];
    return [schema, ...others.flatMap(forms)];
}

/** @param {import("./draft.js").Path} path @returns {Json[]} */
const formsAt = (path) =>
    path.reduce(
        (/** @type {Json[]} */ parents, step) =>
            parents.flatMap((parent) =>
                forms(
                    typeof step === "number"
                        ? parent.items
                        : (parent.properties?.[step] ?? parent.additionalProperties),
                ),
            ),
        forms(root),
    );

/** @param {Json[]} known @returns {string[]} */
const choicesOf = (known) => [...new Set(known.flatMap((form) => form.enum ?? []))];

/** @param {import("./draft.js").Path} path */
export const choicesAt = (path) => choicesOf(formsAt(path));

/**
 * Completes fields, of which a key alone is enough.
 * @param {import("./draft.js").Path} parent
 * @param {(string | Field)[]} list
 * @param {string} [variant] A key that picks one of the forms that the parent may take.
 * @returns {Field[]}
 */
export const schemaFields = (parent, list, variant) =>
    list.map((given) => {
        const field = typeof given === "string" ? { key: given, label: words(given) } : given;
        const known = formsAt(parent)
            .filter((form) => !variant || form.properties?.[variant])
            .flatMap((form) => forms(form.properties?.[field.key]));
        const choices = choicesOf(known);
        const types = known.flatMap((form) => form.type ?? []),
            usual = known.find((form) => form.default !== undefined)?.default;
        const kind = types.includes("boolean")
            ? "flag"
            : types.includes("array")
              ? "lines"
              : types.includes("integer") || types.includes("number")
                ? "number"
                : undefined;
        return {
            kind,
            choices: choices.length > 0 ? choices : undefined,
            fallback: usual === undefined ? undefined : String(usual),
            ...field,
        };
    });
