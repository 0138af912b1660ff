// Reordering a list of the task, by dragging a grip or with the arrow keys on it.
import { all, h, icon } from "../ui/dom.js";
import { pathText } from "./draft.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */

const DRAGGED = "application/x-tagloom-position";

/** @param {Draft} draft @param {Path} path @param {number} from @param {number} to */
function move(draft, path, from, to) {
    const items = [...draft.list(path)];
    if (to < 0 || to >= items.length || to === from) return;
    items.splice(to, 0, ...items.splice(from, 1));
    draft.reshape(path, items);
    all(document, `[data-grip="${pathText(path)}"]`)[to]?.focus();
}

/** @param {Draft} draft @param {Path} path @param {number} index @param {string} name */
export function grip(draft, path, index, name) {
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
        const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
        if (!step) return;
        event.preventDefault();
        move(draft, path, index, index + step);
    };
    const ondragstart = (/** @type {DragEvent} */ event) => event.dataTransfer?.setData(DRAGGED, String(index));
    const label = `Move ${name}: drag, or use the up and down arrows`;
    return h(
        "span",
        {
            class: "grip",
            role: "button",
            tabindex: 0,
            draggable: "true",
            title: label,
            "aria-label": label,
            "data-grip": pathText(path),
            onkeydown,
            ondragstart,
        },
        icon("grip"),
    );
}

/** @template {HTMLElement} T @param {T} element @param {string} type @param {(data: string) => void} take */
export function dropTarget(element, type, take) {
    /** @param {string} name @param {boolean} over */
    const listen = (name, over) =>
        element.addEventListener(name, (event) => {
            const transfer = /** @type {DragEvent} */ (event).dataTransfer;
            if (!transfer?.types.includes(type)) return;
            event.preventDefault();
            event.stopPropagation();
            element.classList.toggle("drop-here", over);
            if (name === "drop") take(transfer.getData(type));
        });
    listen("dragover", true);
    listen("dragleave", false);
    listen("drop", false);
    return element;
}

/**
 * Lets an item take the drop of another's grip.
 * @template {HTMLElement} T
 * @param {Draft} draft
 * @param {Path} path
 * @param {number} index
 * @param {T} element
 */
export const reorderable = (draft, path, index, element) =>
    dropTarget(element, DRAGGED, (from) => move(draft, path, Number(from), index));
