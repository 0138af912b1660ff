// The cluster at a glance: its tasks, the work in progress and its workers.
import { get, taskPath } from "../api.js";
import { sparkline } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { bytes, compact, count, duration, plural, time } from "../ui/format.js";
import { card, empty, numeric, pageHead, table } from "../ui/parts.js";
import { polled } from "../ui/poll.js";
import { stateBadge, taskLink, workTable } from "./task_parts.js";

/** @typedef {import("../api.js").Json} Json */

const HISTORY_MILLISECONDS = 10000;

/** @param {Json[]} tasks @param {Json[]} workers */
function totals(tasks, workers) {
    /** @param {string} key */
    const sum = (key) => tasks.reduce((total, task) => total + (task[key] ?? 0), 0);
    const figures = [
        ["Readings per second", compact(sum("readings_per_second"))],
        ["Rows per second", compact(sum("rows_per_second"))],
        ["Messages behind", compact(sum("lag"))],
        ["Workers", count(workers.length)],
    ];
    return h(
        "dl",
        { class: "figures" },
        figures.map(([label, value]) => h("div", { class: "card" }, h("dt", {}, label), h("dd", {}, value))),
    );
}

/** @param {Json[]} tasks @param {Map<string, Json[]>} histories */
function taskTable(tasks, histories) {
    if (tasks.length === 0) return empty("No task yet", "Build one here, or apply a file with tagloom apply.");
    /** @param {Json} task @param {string} key @param {string} label */
    const trend = (task, key, label) =>
        h(
            "div",
            { class: "trend" },
            sparkline(
                label,
                (histories.get(task.name) ?? []).map((sample) => sample[key]),
            ),
            h("span", {}, compact(task[key])),
        );
    return table(
        [
            { label: "Task", wide: true },
            "State",
            numeric("Version"),
            numeric("Rows per second"),
            numeric("Messages behind"),
            numeric("Delay"),
            numeric("Rows"),
            numeric("Rejects"),
        ],
        tasks.map((task) => [
            [taskLink(task.name), task.error && h("small", { class: "wrap bad-text" }, task.error)],
            stateBadge(task),
            task.version,
            trend(task, "rows_per_second", "Rows per second"),
            trend(task, "lag", "Messages behind"),
            duration(task.delay),
            count(task.rows),
            count(task.rejects),
        ]),
    );
}

/** @param {Json[]} workers */
function workerTable(workers) {
    if (workers.length === 0) return empty("No worker is running", "Tasks wait until one starts: tagloom worker.");
    /** @param {Record<string, number[]>} shards */
    const list = (shards) =>
        Object.entries(shards).map(([name, numbers]) =>
            h(
                "div",
                { class: "row" },
                name,
                h(
                    "span",
                    { class: "chips" },
                    numbers.map((number) => h("span", {}, number)),
                ),
            ),
        );
    return table(
        ["Worker", "Host", "Collection", { label: "Shards", wide: true }, numeric("Memory"), "Started"],
        workers.map((worker) => [
            h("code", {}, worker.id),
            worker.host,
            worker.collection,
            list(worker.shards),
            bytes(worker.memory),
            time(worker.started),
        ]),
    );
}

/** @param {import("../main.js").Visit} visit @returns {Promise<HTMLElement>} */
export async function overviewPage({ info, signal }) {
    /** @type {Map<string, Json[]>} */
    const histories = new Map();
    let historiesDue = 0;
    const { element } = await polled(signal, async () => {
        /** @type {{tasks: Json[], workers: Json[]}} */
        const { tasks, workers } = await get("/status");
        if (Date.now() >= historiesDue) {
            historiesDue = Date.now() + HISTORY_MILLISECONDS;
            await Promise.allSettled(
                tasks.map(async ({ name }) => histories.set(name, (await get(`${taskPath(name)}/history`)).samples)),
            );
        }
        const work = workTable(tasks, false);
        return [
            pageHead(
                "Tasks",
                `${plural(tasks.length, "task")} on ${plural(workers.length, "worker")}`,
                info.access === "write" && h("a", { href: "#/new", class: "button primary" }, "New task"),
            ),
            totals(tasks, workers),
            card("", taskTable(tasks, histories)),
            work && card("Repairs and replays", work),
            card("Workers", workerTable(workers)),
        ];
    });
    return h("div", { class: "page" }, element);
}
