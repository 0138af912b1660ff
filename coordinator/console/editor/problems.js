// Shows each error and warning at the control that caused it.
import { all, h, uniqueId } from "../ui/dom.js";

/** @typedef {import("../api.js").Problem} Problem */

/** @type {Record<string, string>} */
const TABS = {
    name: "Source",
    timezone: "Source",
    parameters: "Source",
    source: "Source",
    assets: "Pattern",
    pattern: "Pattern",
    rows: "Pattern",
    steps: "Steps",
    mapping: "Mapping",
    output: "Output",
    schedule: "Output",
    shards: "Output",
    collection: "Output",
    lateness: "Output",
    idle_after: "Output",
    repair_horizon: "Output",
};

/** @param {Problem} problem */
export const tabOf = ({ path }) => {
    const key = path.split(/[.[]/)[0];
    return Object.hasOwn(TABS, key) ? TABS[key] : "JSON";
};

/**
 * The element whose place is the closest around path.
 * @param {HTMLElement} root
 * @param {string} path
 */
export function placeOf(root, path) {
    const around = all(root, "[data-path]").filter(({ dataset }) => {
        const place = dataset.path ?? "";
        return path.startsWith(place) && ["", ".", "["].includes(path.charAt(place.length));
    });
    return around.sort((a, b) => (a.dataset.path?.length ?? 0) - (b.dataset.path?.length ?? 0)).at(-1);
}

/** @param {HTMLElement} root @param {{errors: Problem[], warnings: Problem[]}} answer */
export function markProblems(root, { errors, warnings }) {
    for (const note of all(root, ".problem")) note.remove();
    for (const input of all(root, "[aria-describedby]")) {
        input.removeAttribute("aria-describedby");
        input.ariaInvalid = null;
    }
    for (const problem of [...errors, ...warnings]) {
        const place = placeOf(root, problem.path),
            isError = errors.includes(problem);
        if (!place) continue;
        const note = h(
            "small",
            { class: `problem ${isError ? "bad-text" : "warn-text"}`, id: uniqueId() },
            problem.message,
        );
        place.append(note);
        place.closest("details")?.setAttribute("open", "");
        const inputs = all(place, "input, select, textarea");
        if (inputs.length !== 1) continue;
        inputs[0].setAttribute("aria-describedby", note.id);
        if (isError) inputs[0].ariaInvalid = "true";
    }
    for (const tab of all(root, ".editor-tabs [data-tab]")) {
        const count = errors.filter((problem) => problem.path !== "" && tabOf(problem) === tab.dataset.tab).length;
        if (count > 0) tab.append(h("span", { class: "problem count", "aria-hidden": "true" }, count));
    }
}
