// What the overview and a task's page both show of a task.
import { h } from "../ui/dom.js";
import { span } from "../ui/format.js";
import { badge, table } from "../ui/parts.js";

/** @typedef {import("../api.js").Json} Json */

/** @type {Record<string, import("../ui/parts.js").Tone>} */
const TONES = { running: "good", done: "good", waiting: "warn", retrying: "warn", stopped: "bad" };

/** @param {{state: string}} subject A task or one of its jobs. */
export const stateBadge = ({ state }) => badge(state, TONES[state]);

/** @param {string} name */
export const taskLink = (name) => h("a", { href: `#/tasks/${encodeURIComponent(name)}` }, name);

/** @param {Json} task @param {Json} job */
function jobRow(task, job) {
    const what =
        job.kind === "replay" ? `Replay${job.into ? ` into ${job.into}` : ""}` : `Start of version ${job.version}`;
    return [
        task.name,
        what,
        job.window ? span(job.window) : "",
        stateBadge(job),
        h(
            "div",
            { class: "row" },
            h("progress", { max: 1, value: job.progress, "aria-label": what }),
            `${Math.round(job.progress * 100)}%`,
        ),
    ];
}

/**
 * Repairs, replays and changes of version; false if there are none.
 * @param {Json[]} tasks
 * @param {boolean} withFinished
 */
export function workTable(tasks, withFinished) {
    const rows = tasks.flatMap((task) => [
        ...(task.repairing
            ? [
                  [
                      task.name,
                      "Repair for late data",
                      span(task.repairing),
                      badge("running", "good"),
                      h("progress", { "aria-label": "Repair" }),
                  ],
              ]
            : []),
        .../** @type {Json[]} */ (task.jobs)
            .filter((job) => job.state !== "done" || (withFinished && job.kind === "replay"))
            .reverse()
            .map((job) => jobRow(task, job)),
    ]);
    return rows.length > 0 && table(["Task", "Work", { label: "Window", wide: true }, "State", "Progress"], rows);
}
