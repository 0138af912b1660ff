// Real rows beside the editor, or what stands in their way.
import { sparkline } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { banner, empty, table } from "../ui/parts.js";

/** @typedef {import("../api.js").Json} Json */
/** @typedef {import("../api.js").Problem} Problem */

const ROWS = 50;
const MOST_LINES = 8;
const MOST_NAMED = 5;
const MOST_PROBLEMS = 50;

/** @param {string[]} names @param {number} total */
const some = (names, total = names.length) =>
    names.slice(0, MOST_NAMED).join(", ") + (total > MOST_NAMED ? ` and ${count(total - MOST_NAMED)} more` : "");

/**
 * What looks wrong about the rows.
 * @param {Json} preview
 * @returns {string[]}
 */
function findings({ empty_columns = [], lookup_misses = [], unmapped = [], unseen_tags, unknown_tags = [], rejects }) {
    return [
        empty_columns.length > 0 && `Always empty: ${some(empty_columns)}`,
        ...lookup_misses.map(
            (/** @type {Json} */ { file, misses, example }) =>
                misses > 0 && `${plural(misses, "row")} not found in ${file}, such as ${example}`,
        ),
        unmapped.length > 0 && `Unmapped: ${some(unmapped)}`,
        unseen_tags?.count > 0 && `No reading seen for ${some(unseen_tags.names, unseen_tags.count)}`,
        ...unknown_tags
            .slice(0, MOST_NAMED)
            .map((/** @type {Json} */ { tag, near }) => near && `The source has ${tag}, where the model has ${near}`),
        rejects?.count > 0 &&
            `${plural(rejects.count, "reject")}, such as ${rejects.examples[0]?.place}: ${rejects.examples[0]?.message}`,
    ].filter(Boolean);
}

/** @param {Json} value */
const cell = (value) => {
    if (value === null) return h("span", { class: "null" }, "null");
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    return h("span", { class: "clip", title: text }, text);
};

/**
 * A cell of no declared type, or a very large integer, comes as text.
 * @param {Json} value
 * @param {string} type
 */
const numberIn = (value, type) =>
    typeof value === "number" || (typeof value === "string" && type !== "string" && /^-?\d+(\.\d+)?$/.test(value))
        ? Number(value)
        : null;

/**
 * The rows of each asset, as the key's text tells them apart; or all as one, where none has two.
 * @param {Json[]} columns
 * @param {Json[][]} rows
 */
function seriesOf(columns, rows) {
    /** @type {Map<string, Json[][]>} */
    const series = new Map();
    for (const row of rows) {
        const identity = JSON.stringify(row.filter((_, i) => columns[i].key && columns[i].type === "string"));
        series.set(identity, [...(series.get(identity) ?? []), row]);
    }
    return series.size < rows.length ? [...series.values()].slice(0, MOST_LINES) : [rows];
}

/** @param {{columns: Json[], rows: Json[][]}} preview */
function rowTable({ columns, rows }) {
    const series = seriesOf(columns, rows);
    const headings = columns.map(({ name, type, key }, i) => {
        const lines = series.map((own) => own.map((row) => numberIn(row[i], type)));
        const label = [
            h("b", {}, name),
            h("small", {}, [type !== "any" && type, key && "key"].filter(Boolean).join(" · ")),
            sparkline(name, ...lines),
        ];
        return { number: rows.some((row) => numberIn(row[i], type) !== null), label };
    });
    return table(
        headings,
        rows.map((row) => row.map(cell)),
    );
}

/** @param {Problem[]} problems @param {"bad" | "warn"} tone @param {(problem: Problem) => void} reveal */
const problemButtons = (problems, tone, reveal) =>
    problems
        .slice(0, MOST_PROBLEMS)
        .map((problem) =>
            problem.path
                ? h(
                      "button",
                      { class: `banner ${tone}`, onclick: () => reveal(problem) },
                      h("code", {}, problem.path),
                      problem.message,
                  )
                : banner(tone, problem.message),
        );

/** @param {import("./draft.js").Draft} draft @param {AbortSignal} signal @param {(problem: Problem) => void} reveal */
export function previewPane(draft, signal, reveal) {
    const summary = h("span", { class: "muted clip", role: "status" }),
        notes = h("div", { class: "notes" }),
        rows = h("div", { class: "preview-rows" });
    const allowed = draft.info.access === "write";
    /** @type {Json} */
    let preview = { errors: [] };

    const draw = () => {
        const begun = draft.source !== "" || draft.modified;
        const errors = !begun ? [] : draft.checked.errors.length > 0 ? draft.checked.errors : preview.errors;
        const fresh = begun && errors.length === 0 && preview.rows;
        summary.textContent =
            errors.length > 0
                ? `${plural(errors.length, "thing")} to mend`
                : fresh
                  ? `${plural(preview.rows.length, "row")} for ${some(preview.targets.map((/** @type {Json} */ { name }) => name)) || "no target"}`
                  : "";
        patch(
            notes,
            problemButtons(errors, "bad", reveal),
            begun && problemButtons(draft.checked.warnings, "warn", reveal),
            fresh && findings(preview).map((text) => banner("warn", text)),
        );
        rows.classList.toggle("stale", errors.length > 0 && rows.querySelector("table") !== null);
        if (fresh)
            patch(
                rows,
                preview.rows.length > 0
                    ? rowTable(preview)
                    : empty("No rows", "The source has nothing yet that gives this task a row."),
            );
        else if (!rows.querySelector("table"))
            patch(
                rows,
                allowed
                    ? empty(
                          "Rows appear here",
                          "They come from the real source and follow each edit. Nothing is written.",
                      )
                    : empty("No preview", "It reads the source, which the read-only token may not."),
            );
    };
    if (allowed)
        draft.watch(
            "preview",
            signal,
            (answer) => {
                preview = answer;
                draw();
            },
            () => ({ rows: ROWS }),
        );
    draft.addEventListener("checked", draw, { signal });
    draw();
    return h(
        "aside",
        { class: "preview", "aria-label": "Preview" },
        h(
            "header",
            {},
            h("h2", {}, "Preview"),
            summary,
            allowed &&
                h("button", { class: "quiet", onclick: () => draft.dispatchEvent(new Event("stale")) }, "Refresh"),
        ),
        notes,
        rows,
    );
}
