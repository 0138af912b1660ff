// Applying a task to the cluster, or saving it in the local folder.
import { get, getExactly, localPath, post, request } from "../api.js";
import { notify, problemList, showDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { bytes } from "../ui/format.js";
import { badge, banner, labelled, table } from "../ui/parts.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("../api.js").Json} Json */

/** @param {Json[]} changes */
function changeTable(changes) {
    /** @param {Json} change @param {"before" | "after"} side */
    const cell = (change, side) =>
        change[side] !== undefined &&
        h("code", { class: `wrap ${side}` }, change.file ? bytes(change[side]) : JSON.stringify(change[side], null, 1));
    return h(
        "div",
        { class: "card" },
        table(
            ["Place", "Change", "Running", "New"],
            changes.map((change) => [
                h("code", {}, change.path || "The order of the keys"),
                badge(change.kind),
                cell(change, "before"),
                cell(change, "after"),
            ]),
        ),
    );
}

/** @param {Draft} draft */
export async function apply(draft) {
    const { content } = draft,
        title = `Apply ${content.task.name ?? ""}`;
    const { errors, warnings, version, changes = [] } = await draft.ask("difference");
    if (errors.length > 0)
        return showDialog(title, banner("bad", "This task cannot be applied yet.", problemList(errors)));
    if (version && changes.length === 0)
        return showDialog(title, h("p", {}, `Nothing differs from version ${version}, which is running.`));
    const run = async () => {
        const applied = await post("/tasks", content);
        draft.markSaved(content);
        notify(`Applied ${applied.name} as version ${applied.version}.`);
        location.hash = `#/tasks/${encodeURIComponent(applied.name)}`;
    };
    const replacesAnother = version && content.task.name !== draft.source;
    return showDialog(
        title,
        [
            replacesAnother && banner("warn", "Another task already has this name, and this would replace it."),
            h(
                "p",
                {},
                version
                    ? `This takes over from version ${version} with no restart. Written rows stay until replayed.`
                    : "This is a new task. The workers start on it at once.",
            ),
            Boolean(version) && changeTable(changes),
            warnings.length > 0 && banner("warn", problemList(warnings)),
        ],
        { action: "Apply", run, wide: Boolean(version) },
    );
}

/**
 * Whether a file may be written: it is new, or the user agrees to lose it.
 * @param {string} path
 */
export async function mayWrite(path) {
    /** @type {{tasks: {path: string}[], files: string[]}} */
    const { tasks, files } = await get("/local");
    if (!files.includes(path) && !tasks.some((task) => task.path === path)) return true;
    return showDialog(`Replace ${path}?`, h("p", {}, "The folder already has a file of this name."), {
        action: "Replace",
        danger: true,
    });
}

/** @param {Draft} draft @param {string} path */
async function write(draft, path) {
    const { content } = draft;
    await request("PUT", localPath(path), new Blob([JSON.stringify(content.task, null, 2), "\n"]));
    draft.markSaved(content);
    notify(`Saved ${path}.`);
    location.hash = `#/edit/${encodeURIComponent(path)}`;
}

/** @param {Draft} draft */
export async function save(draft) {
    if (draft.source === "") {
        const name = h("input", {
            value: `${draft.task.name || "task"}.json`,
            required: true,
            pattern: "[^\\/]+\\.json",
        });
        if (
            (await showDialog("Save the task", labelled("File name", name), { action: "Save" })) &&
            (await mayWrite(name.value))
        )
            await write(draft, name.value);
        return;
    }
    const onDisk = await getExactly(localPath(draft.source)).catch(() => undefined);
    const untouched = JSON.stringify(onDisk) === JSON.stringify(draft.base.task);
    const question = h("p", {}, "The file has changed since it was opened here. Saving loses those changes.");
    if (untouched || (await showDialog(`Replace ${draft.source}?`, question, { action: "Replace", danger: true })))
        await write(draft, draft.source);
}
