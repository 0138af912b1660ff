// The mapping's columns, or its write-backs, as a grid.
import { all, button, h, iconButton } from "../ui/dom.js";
import { empty } from "../ui/parts.js";
import { at, control } from "./controls.js";
import { dropTarget, grip, reorderable } from "./reorder.js";
import { choicesAt } from "./schema.js";
import { DRAGGED_OFFERS } from "./source_pane.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./controls.js").Field} Field */
/** @typedef {(offers: import("./source_pane.js").Offer[], position?: number) => void} Add */

/** @type {Field} */
const VALUE = { key: "value", label: "Value", kind: "tokens", example: "[a1]", required: true };

/** @param {Draft} draft @param {string} key @param {string} noun @param {Field[]} cells @param {Add} add */
function grid(draft, key, noun, cells, add) {
    const path = ["mapping", key],
        items = draft.list(path);
    /** @param {number} index */
    const row = (index) => {
        const name = `${noun} ${index + 1}`;
        const element = h(
            "tr",
            {},
            h("td", {}, grip(draft, path, index, name)),
            cells.map((cell) =>
                at(
                    [...path, index, cell.key],
                    h(
                        "td",
                        { "data-cell": cell.key },
                        control(draft, [...path, index, cell.key], { ...cell, label: `${cell.label} of ${name}` }),
                    ),
                ),
            ),
            h(
                "td",
                {},
                iconButton("close", `Remove ${name}`, () => draft.reshape([...path, index], undefined)),
            ),
        );
        return dropTarget(reorderable(draft, path, index, element), DRAGGED_OFFERS, (data) =>
            add(JSON.parse(data), index),
        );
    };
    const addBlank = () => {
        add([{ name: "column", value: "" }]);
        /** @type {HTMLInputElement} */ (all(document, ".grid tbody tr:last-child input")[0]).select();
    };
    const edge = (/** @type {string} */ label) => h("th", { class: "edge", "aria-label": label });
    const element = h(
        "div",
        {},
        items.length === 0
            ? empty(`No ${noun} yet`, "Drag values here from the list, or double-click them.")
            : h(
                  "table",
                  { class: "grid" },
                  h(
                      "thead",
                      {},
                      h(
                          "tr",
                          {},
                          edge("Order"),
                          cells.map((cell) => h("th", { "data-cell": cell.key }, cell.label)),
                          edge("Remove"),
                      ),
                  ),
                  h(
                      "tbody",
                      {},
                      items.map((_, index) => row(index)),
                  ),
              ),
        h("div", { class: "inset" }, button(`Add a ${noun}`, addBlank)),
    );
    return dropTarget(at(path, element), DRAGGED_OFFERS, (data) => add(JSON.parse(data)));
}

/** @param {Draft} draft @param {Add} add */
export const columnGrid = (draft, add) =>
    grid(
        draft,
        "columns",
        "column",
        [
            { key: "name", label: "Name", required: true },
            VALUE,
            { key: "type", label: "Type", choices: choicesAt(["mapping", "columns", 0, "type"]), fallback: "auto" },
            { key: "nullable", label: "Nullable", kind: "flag", fallback: "true" },
            { key: "index", label: "Index", kind: "flag" },
            { key: "key", label: "Key", kind: "flag" },
        ],
        add,
    );

/** @param {Draft} draft @param {Add} add */
export const writeBackGrid = (draft, add) =>
    grid(
        draft,
        "write_back",
        "write-back",
        [VALUE, { key: "to", label: "Slot or tag", kind: "tokens", example: "[e1.name].Power", required: true }],
        add,
    );

/**
 * Shows the type and key that the engine chose for the columns that leave them open.
 * @param {Draft} draft
 * @param {HTMLElement} root
 */
export function showResolved(draft, root) {
    /** @type {Map<string, import("../api.js").Json>} */
    const resolved = new Map(
        (draft.checked.columns ?? []).map((/** @type {{name: string}} */ column) => [column.name, column]),
    );
    const columns = draft.list(["mapping", "columns"]);
    all(root, "td[data-cell=type]").forEach((cell, i) => {
        const column = resolved.get(columns[i]?.name);
        if (!column) return;
        all(cell, "option")[0].textContent = columns[i].type || !column.type ? "auto" : `${column.type} (auto)`;
        const key = /** @type {HTMLInputElement} */ (all(cell.parentElement ?? cell, "[data-cell=key] input")[0]);
        key.indeterminate = column.key && !key.checked;
        key.title = key.indeterminate ? "Part of the key by default" : "";
    });
}
