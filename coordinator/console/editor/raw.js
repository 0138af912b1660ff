// A part of the task, edited as JSON.
import { messageOf, parseJson } from "../api.js";
import { h } from "../ui/dom.js";
import { isObject } from "./draft.js";

/** @param {import("./draft.js").Draft} draft @param {import("./draft.js").Path} path @param {string} label */
export function rawEditor(draft, path, label) {
    const fault = h("small", { class: "bad-text", role: "alert" });
    const oninput = () => {
        try {
            const value = parseJson(area.value);
            if (!isObject(value)) throw new Error("it must be an object in { }");
            fault.textContent = "";
            draft.set(path, value);
        } catch (error) {
            fault.textContent = `Not taken yet: ${messageOf(error)}`;
        }
    };
    const area = h("textarea", {
        class: "code raw",
        value: JSON.stringify(draft.get(path) ?? {}, null, 2),
        "aria-label": label,
        spellcheck: "false",
        oninput,
    });
    return h("div", { class: "stack tight" }, area, fault);
}
