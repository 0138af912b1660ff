// A row of tabs.
import { all, h } from "./dom.js";
import { moveFocus, setTabStop } from "./keys.js";

/**
 * @param {string} label
 * @param {string[]} names
 * @param {string} chosen
 * @param {(name: string) => void} show
 * @param {string} style
 */
export function tabs(label, names, chosen, show, style = "tabs") {
    /** @param {string} name */
    const mark = (name) => {
        setTabStop(buttons, buttons[names.indexOf(name)]);
        buttons.forEach((tab, i) => (tab.ariaSelected = String(names[i] === name)));
    };
    const buttons = names.map((name) => {
        const onclick = () => {
            mark(name);
            show(name);
        };
        return h("button", { type: "button", role: "tab", "data-tab": name, onclick }, name);
    });
    const onkeydown = (/** @type {KeyboardEvent} */ event) => moveFocus(event, all(list, "button"), "across")?.click();
    const list = h("div", { class: style, role: "tablist", "aria-label": label, onkeydown }, buttons);
    mark(chosen);
    return list;
}
