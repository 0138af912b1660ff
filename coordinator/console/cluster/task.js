// One task: its charts, shards, work in progress, rejects and logs.
import { get, taskPath } from "../api.js";
import { timeChart } from "../ui/chart.js";
import { button, h } from "../ui/dom.js";
import { compact, count, duration, plural, span, time } from "../ui/format.js";
import { badge, banner, card, empty, numeric, pageHead, table } from "../ui/parts.js";
import { polled } from "../ui/poll.js";
import { tabs } from "../ui/tabs.js";
import { replay, taskActions } from "./actions.js";
import { logsView, rejectsView } from "./journal.js";
import { stateBadge, workTable } from "./task_parts.js";

/** @typedef {import("../api.js").Json} Json */

/** @param {Json[]} samples */
function charts(samples) {
    /** @param {string} key */
    const series = (key) => samples.map((sample) => ({ time: sample.time, value: sample[key] }));
    return h(
        "div",
        { class: "figures" },
        timeChart("Readings per second", series("readings_per_second"), compact),
        timeChart("Rows per second", series("rows_per_second"), compact),
        timeChart("Messages behind", series("lag"), compact),
        timeChart("Delay", series("delay"), duration),
    );
}

/** @param {Json[]} shards */
const shardTable = (shards) =>
    table(
        [
            "Shard",
            "Worker",
            { label: "Doing", wide: true },
            numeric("Rows"),
            numeric("Messages behind"),
            "Newest reading",
            "Written up to",
        ],
        shards.map((shard) => [
            shard.shard,
            shard.worker ? h("code", {}, shard.worker) : badge("none", "warn"),
            shard.history
                ? "Reading history"
                : shard.repairing
                  ? `Repairing ${span(shard.repairing)}`
                  : shard.worker && "Live",
            count(shard.rows),
            count(shard.lag),
            time(shard.newest),
            time(shard.settled),
        ]),
    );

/** @param {Json} task */
function runTable({ last_run: run, next_run: next }) {
    if (!run)
        return empty(
            "It has not run yet",
            next ? `The first run is at ${time(next)}.` : "It starts when a worker takes it.",
        );
    return table(
        [
            "Last run",
            "Started",
            "Ended",
            { label: "Result", wide: true },
            numeric("Rows"),
            numeric("Rejects"),
            "Next run",
        ],
        [
            [
                run.number,
                time(run.started),
                time(run.ended),
                run.error ? h("span", { class: "wrap bad-text" }, run.error) : run.ended ? "Done" : "Running",
                count(run.rows),
                count(run.rejects),
                time(next),
            ],
        ],
    );
}

/** @param {Json} task */
const facts = (task) =>
    [
        `Version ${task.version}, applied ${time(task.applied)}`,
        task.source && `reads ${task.source}`,
        plural(task.rows, "row"),
        task.repaired_rows > 0 && `${count(task.repaired_rows)} repaired`,
        plural(task.rejects, "reject"),
    ]
        .filter(Boolean)
        .join(" · ");

/** @param {import("../main.js").Visit} visit @returns {Promise<HTMLElement>} */
export async function taskPage({ info, name, signal }) {
    await get(taskPath(name));
    const writable = info.access === "write";
    const changed = () => {
        summary.refresh();
        detail.refresh();
    };
    const summary = await polled(signal, async () => {
        const [task, history] = await Promise.all([get(taskPath(name)), get(`${taskPath(name)}/history`)]);
        return [
            pageHead(
                name,
                [stateBadge(task), facts(task)],
                writable && taskActions(task, changed),
                h(
                    "a",
                    { href: `#/edit/${encodeURIComponent(name)}`, class: "button primary" },
                    writable ? "Edit" : "View",
                ),
            ),
            task.error && banner(task.state === "stopped" ? "bad" : "warn", task.error),
            task.redo &&
                banner(
                    "warn",
                    `Readings came too late to correct the rows from ${span(task.redo)}. `,
                    writable && button("Replay that window", async () => replay(await get(taskPath(name)), changed)),
                ),
            charts(history.samples),
        ];
    });

    const rejects = rejectsView(name, () => detail.refresh());
    /** @type {Record<string, () => Promise<import("../ui/dom.js").Child>>} */
    const views = {
        Activity: async () => {
            const task = await get(taskPath(name)),
                work = workTable([task], true);
            return [
                work && card("Repairs and replays", work),
                task.kind === "run" ? card("Runs", runTable(task)) : card("Shards", shardTable(task.shards)),
            ];
        },
        Rejects: rejects,
        Logs: () => logsView(name),
    };
    let view = "Activity";
    const detail = await polled(signal, () => views[view]());
    const chooser = tabs("Details", Object.keys(views), view, (chosen) => {
        view = chosen;
        detail.refresh();
    });
    return h("div", { class: "page" }, summary.element, chooser, detail.element);
}
