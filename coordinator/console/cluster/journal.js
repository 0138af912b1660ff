// A task's rejects and log lines.
import { get, taskPath } from "../api.js";
import { showDialog } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { bytes, count, time } from "../ui/format.js";
import { badge, card, empty, table } from "../ui/parts.js";

/** @typedef {import("../api.js").Json} Json */

const PAGE = 50;
const LONGEST_SHOWN = 200;
const LONGEST_DUMP = 1024;

/** @param {Uint8Array} original */
function hexadecimal(original) {
    const pairs = [...original.subarray(0, LONGEST_DUMP)].map((byte) => byte.toString(16).padStart(2, "0"));
    return pairs.join(" ") + (original.length > LONGEST_DUMP ? " …" : "");
}

/** @param {Json} reject */
function showOriginal(reject) {
    const original = Uint8Array.from(atob(reject.original_base64), (character) => character.charCodeAt(0));
    showDialog(
        reject.place,
        [
            h("p", {}, reject.message),
            h("h3", {}, "As text"),
            h("pre", {}, reject.original),
            h("h3", {}, `As bytes (${bytes(original.length)})`),
            h("pre", {}, hexadecimal(original)),
        ],
        { wide: true, action: "Download", run: () => download("reject.bin", new Blob([original])) },
    );
}

/**
 * Gives a view that remembers its reason and page.
 * @param {string} name
 * @param {() => void} refresh
 */
export function rejectsView(name, refresh) {
    let reason = "",
        skip = 0;
    /** @param {string} chosen @param {number} position */
    const show = (chosen, position) => {
        [reason, skip] = [chosen, position];
        refresh();
    };
    /** @param {string} value @param {number} total */
    const filter = (value, total) =>
        h(
            "button",
            { class: "chip", "aria-pressed": String(value === reason), onclick: () => show(value, 0) },
            value || "All",
            h("b", {}, count(total)),
        );
    return async () => {
        const query = new URLSearchParams({ limit: String(PAGE), skip: String(skip), ...(reason && { reason }) });
        /** @type {{total: number, reasons: Record<string, number>, rejects: Json[]}} */
        const { total, reasons, rejects } = await get(`${taskPath(name)}/rejects?${query}`);
        const counts = Object.entries(reasons);
        if (counts.length === 0)
            return card(
                "",
                empty("No rejects", "What cannot be read or written is kept here, with its original bytes."),
            );
        return [
            h(
                "div",
                { class: "row" },
                filter(
                    "",
                    counts.reduce((sum, [, number]) => sum + number, 0),
                ),
                counts.map(([value, number]) => filter(value, number)),
            ),
            card(
                "",
                table(
                    ["Time", "Reason", "Place", { label: "Cause and original", wide: true }, ""],
                    rejects
                        .reverse()
                        .map((reject) => [
                            time(reject.time),
                            badge(reject.reason, "bad"),
                            h("code", {}, reject.place),
                            [
                                h("div", { class: "wrap" }, reject.message),
                                h("code", { class: "wrap muted" }, reject.original.slice(0, LONGEST_SHOWN)),
                            ],
                            h(
                                "button",
                                { "aria-label": `Inspect ${reject.place}`, onclick: () => showOriginal(reject) },
                                "Inspect",
                            ),
                        ]),
                ),
            ),
            h(
                "div",
                { class: "row" },
                skip > 0 && button("Newer", () => show(reason, skip - PAGE)),
                skip + PAGE < total && button("Older", () => show(reason, skip + PAGE)),
            ),
        ];
    };
}

/** @param {string} name */
export async function logsView(name) {
    /** @type {{lines: Json[]}} */
    const { lines } = await get(`${taskPath(name)}/logs`);
    if (lines.length === 0)
        return card("", empty("Nothing logged yet", "The workers' lines about this task appear here."));
    return card(
        "",
        table(
            ["Time", "Level", "Worker", { label: "Message", wide: true }],
            lines
                .reverse()
                .map((line) => [
                    time(line.time),
                    badge(line.level, line.level === "error" ? "bad" : line.level === "warning" ? "warn" : ""),
                    h("code", {}, line.worker),
                    h("span", { class: "wrap" }, line.message),
                ]),
        ),
    );
}
