// What can be done to a task in the cluster.
import { post, request, taskPath } from "../api.js";
import { notify, reporting, showDialog } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { labelled, select } from "../ui/parts.js";

/** @typedef {import("../api.js").Json} Json */

const MODES = ["replace", "insert", "keep_existing", "insert_compressed", "append"];

/** @param {Json} task @param {() => void} changed */
export async function replay(task, changed) {
    const from = h("input", { required: true, value: task.redo?.from ?? "-1h" });
    const to = h("input", { required: true, value: task.redo?.to ?? "now" });
    const mode = select(
        [["", "Default (replace)"], ...MODES.map((name) => /** @type {[string, string]} */ ([name, words(name)]))],
        {},
    );
    const into = h("input", { placeholder: "The task's own" });
    const gap = h("input", { type: "checkbox" });
    const run = () =>
        post(`${taskPath(task.name)}/replay`, {
            from: from.value,
            to: to.value,
            mode: mode.value || undefined,
            into: into.value || undefined,
            accept_gap: gap.checked,
        });
    const body = [
        h("p", {}, "Writes a window again from the source topic with the current version, beside the live flow."),
        h(
            "div",
            { class: "fields pair" },
            labelled("From", from, "Such as 2026-01-31 08:00 or -1d"),
            labelled("To", to, "Not included"),
            labelled("Mode", mode),
            labelled("Into table or topic", into),
        ),
        h("label", { class: "check" }, gap, "Accept a gap: replay though the topic may have lost part of the window"),
    ];
    if (await showDialog("Replay a window", body, { action: "Start replay", run })) changed();
}

/** @param {string} name @param {() => void} changed */
async function resumeStopped(name, changed) {
    const gap = h("input", { type: "checkbox" });
    const body = [
        h("p", {}, "The task stopped on an error. It stops again unless the cause is mended."),
        h("label", { class: "check" }, gap, "Go on even if the source has lost messages that were never read"),
    ];
    const run = () => post(`${taskPath(name)}/resume`, { accept_gap: gap.checked });
    if (await showDialog(`Resume ${name}`, body, { action: "Resume", run })) changed();
}

/** @param {string} name */
async function remove(name) {
    const run = async () => {
        const { warnings } = await (await request("DELETE", taskPath(name))).json();
        notify([`Deleted ${name}.`, ...warnings].join(" "));
        location.hash = "#/";
    };
    await showDialog(
        `Delete ${name}?`,
        h("p", {}, "Its own topics and progress are removed. The rows that it wrote stay."),
        { action: "Delete", run, danger: true },
    );
}

/** @param {Json} task @param {() => void} changed */
export function taskActions(task, changed) {
    /** @param {string} verb */
    const send = (verb) => reporting(() => post(`${taskPath(task.name)}/${verb}`).then(changed));
    return [
        button("Delete", () => remove(task.name), "quiet"),
        task.state === "stopped"
            ? button("Resume…", () => resumeStopped(task.name, changed))
            : task.state === "paused"
              ? button("Resume", send("resume"))
              : button("Pause", send("pause")),
        task.kind === "run" && button("Run now", send("trigger")),
        task.kind === "sharded" && button("Replay…", () => replay({ name: task.name }, changed)),
    ];
}
