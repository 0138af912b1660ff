// The editor's page: tabs on the left, and the preview beside them.
import { getExactly, localPath, taskPath } from "../api.js";
import { reporting } from "../ui/dialog.js";
import { all, button, fill, h, patch } from "../ui/dom.js";
import { badge } from "../ui/parts.js";
import { tabs } from "../ui/tabs.js";
import { Draft } from "./draft.js";
import { showHelp } from "./help.js";
import { mappingTab } from "./mapping_tab.js";
import { outputTab } from "./output_tab.js";
import { patternTab } from "./pattern_tab.js";
import { previewPane } from "./preview.js";
import { markProblems, placeOf, tabOf } from "./problems.js";
import { rawEditor } from "./raw.js";
import { apply, save } from "./save.js";
import { loadSchema } from "./schema.js";
import { sourceTab } from "./source_tab.js";
import { stepsTab } from "./steps_tab.js";

/**
 * @typedef {object} Tab
 * @property {Draft} draft
 * @property {AbortSignal} signal Fires when the tab is left.
 * @property {(parent: HTMLElement, draw: () => import("../ui/dom.js").Child) => HTMLElement} drawn
 *     Fills parent now and at each reshape.
 * @property {(show: () => void) => void} whenChecked Calls show now and after each check.
 * @property {() => void} mark Shows the last check's problems at controls that were drawn some other way.
 */

/** @type {Record<string, (tab: Tab) => HTMLElement>} */
const TABS = {
    Source: sourceTab,
    Pattern: patternTab,
    Steps: stepsTab,
    Mapping: mappingTab,
    Output: outputTab,
    JSON: ({ draft, drawn }) => drawn(h("div"), () => rawEditor(draft, [], "The task as JSON")),
};

/** @param {import("../api.js").Info} info @param {string} source @returns {Promise<import("./draft.js").Content>} */
async function load(info, source) {
    const local = info.mode === "local";
    if (source === "") return { task: { name: "", source: local ? { file: "" } : { topic: "" } }, files: {} };
    if (local) return { task: await getExactly(localPath(source)), files: {} };
    const { task, files } = await getExactly(`${taskPath(source)}/definition`);
    return { task, files };
}

/** @param {Draft} draft @param {AbortSignal} signal */
function head(draft, signal) {
    const local = draft.info.mode === "local";
    const element = h("div", { class: "editor-head" });
    const draw = () =>
        patch(
            element,
            h(
                "div",
                { class: "row" },
                h("h1", {}, String(draft.task.name || draft.source || "New task")),
                local && draft.source !== "" && h("code", { class: "muted" }, draft.source),
                draft.modified && badge(local ? "not saved" : "not applied", "warn"),
            ),
            h(
                "div",
                { class: "row" },
                h("button", { class: "quiet", disabled: !draft.canUndo, onclick: () => draft.undo() }, "Undo"),
                h(
                    "button",
                    { class: "quiet", disabled: !draft.modified, onclick: () => draft.replace(draft.saved) },
                    "Discard changes",
                ),
                button("Help", reporting(showHelp)),
                draft.info.access === "write" &&
                    button(
                        local ? "Save" : "Apply…",
                        reporting(() => (local ? save : apply)(draft)),
                        "primary",
                    ),
            ),
        );
    draft.addEventListener("change", draw, { signal });
    draw();
    return element;
}

/** @param {Draft} draft @param {AbortSignal} signal @param {() => void} mark @returns {Tab} */
function tabContext(draft, signal, mark) {
    /** @type {Tab["drawn"]} */
    const drawn = (parent, draw) => {
        const redraw = () => {
            fill(parent, draw());
            mark();
        };
        draft.addEventListener("reshape", redraw, { signal });
        fill(parent, draw());
        return parent;
    };
    /** @type {Tab["whenChecked"]} */
    const whenChecked = (show) => {
        draft.addEventListener("checked", show, { signal });
        show();
    };
    return { draft, signal, drawn, whenChecked, mark };
}

/**
 * Without a mapping a task writes all its columns, so a preview of that names them.
 * @param {Draft} draft
 * @param {AbortSignal} signal
 */
function watchRecordColumns(draft, signal) {
    const question = () => ({
        task: draft.task.pattern ? {} : { ...draft.task, mapping: undefined, output: undefined },
        rows: 1,
    });
    draft.watch(
        "preview",
        signal,
        ({ columns }) => {
            draft.recordColumns = columns?.map((/** @type {{name: string}} */ { name }) => name) ?? draft.recordColumns;
            draft.dispatchEvent(new Event("checked"));
        },
        question,
    );
}

/** @param {import("../main.js").Visit} visit @returns {Promise<HTMLElement>} */
export async function editorPage({ info, name, signal }) {
    const [saved] = await Promise.all([load(info, name), loadSchema()]);
    const draft = new Draft(info, name, saved);
    const panel = h("div", { class: "editor-panel", role: "tabpanel" });
    // A task that has not been begun has done nothing wrong yet.
    const mark = () =>
        markProblems(page, name === "" && !draft.modified ? { errors: [], warnings: [] } : draft.checked);
    let tabVisit = new AbortController();
    signal.addEventListener("abort", () => tabVisit.abort());

    /** @param {string} tab */
    const show = (tab) => {
        tabVisit.abort();
        tabVisit = new AbortController();
        panel.ariaLabel = tab;
        panel.replaceChildren(TABS[tab](tabContext(draft, tabVisit.signal, mark)));
        mark();
    };
    const first = name === "" ? "Source" : "Mapping";
    const chooser = tabs("Parts of the task", Object.keys(TABS), first, show, "tabs editor-tabs");

    /** @param {import("../api.js").Problem} problem */
    const reveal = (problem) => {
        all(chooser, `[data-tab="${tabOf(problem)}"]`)[0].click();
        all(placeOf(panel, problem.path) ?? panel, "input, select, textarea, button")[0]?.focus();
    };
    const page = h("div", { class: "editor" }, head(draft, signal), chooser, panel, previewPane(draft, signal, reveal));
    draft.watch("check", signal, (answer) => {
        draft.checked = answer;
        draft.scope = answer.scope?.tokens ?? draft.scope;
        draft.dispatchEvent(new Event("checked"));
        mark();
    });
    if (info.access === "write") watchRecordColumns(draft, signal);
    show(first);
    return page;
}
