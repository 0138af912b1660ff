// Maps incoming columns onto those of a table that exists.
import { problemList, showDialog } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { banner, labelled, select, table } from "../ui/parts.js";
import { withValue } from "./draft.js";

/**
 * @typedef {object} Answer
 * @property {import("../api.js").Problem[]} errors
 * @property {string} table
 * @property {{column: string, type: string, from: string, value: string, by: string}[]} [mapped]
 * @property {{column: string, side: string, reason: string}[]} unmapped
 */

/** @type {Record<string, string>} */
const EXAMPLES = { "": "", prefix: "e.g. A01", postfix: "e.g. _A01", expression: "e.g. Device_$1_Fahrenheit" };

/** @param {Answer} answer @param {boolean} onlyUnmapped */
function listing({ errors, table: name, mapped, unmapped }, onlyUnmapped) {
    if (!mapped)
        return banner("bad", "AutoMap needs a valid task and a PostgreSQL table that exists.", problemList(errors));
    const rows = [
        ...(onlyUnmapped ? [] : mapped).map(({ column, type, from, by }) => [
            [h("b", {}, column), " ", h("span", { class: "muted" }, type)],
            h("code", {}, from),
            h("span", { class: "wrap muted" }, `Mapped by ${by}`),
        ]),
        ...unmapped.map(({ column, side, reason }) => [
            side === "table" && h("b", {}, column),
            side !== "table" && h("code", {}, column),
            h("span", { class: "wrap warn-text" }, reason),
        ]),
    ];
    return [
        h(
            "p",
            { role: "status" },
            `${plural(mapped.length, "column")} of ${name} mapped, ${unmapped.length} left over.`,
        ),
        rows.length > 0 &&
            h("div", { class: "card" }, table(["In the table", "Incoming", { label: "Result", wide: true }], rows)),
    ];
}

/** @param {import("./draft.js").Draft} draft @param {{rule?: string, unmapped?: boolean}} start */
export async function showAutomap(draft, start) {
    const [rule, pattern] = draft.entries(["mapping", "automap"]).find(([key]) => key in EXAMPLES) ?? [
        start.rule ?? "",
        "",
    ];
    const changed = () => {
        Object.assign(text, { disabled: kind.value === "", placeholder: EXAMPLES[kind.value] });
        reload();
    };
    const kind = select(
        [
            ["", "Equal names only"],
            ["prefix", "Prefix"],
            ["postfix", "Postfix"],
            ["expression", "Expression"],
        ],
        { value: rule, onchange: changed },
    );
    const text = h("input", { value: pattern, class: "code", oninput: changed });
    const unmapped = h("input", { type: "checkbox", checked: start.unmapped, onchange: () => draw() });
    const results = h("div", { class: "stack" }, "Reading the table…"),
        visit = new AbortController();
    const question = () => ({
        task: withValue(
            draft.task,
            ["mapping", "automap"],
            kind.value && text.value ? { [kind.value]: text.value } : true,
        ),
    });

    /** @type {Answer} */
    let answer;
    const draw = () => answer && patch(results, listing(answer, unmapped.checked));
    const reload = draft.watch(
        "automap",
        visit.signal,
        (fresh) => {
            answer = fresh;
            draw();
        },
        question,
    );
    changed();

    const standing = h("input", { type: "checkbox", checked: draft.get(["mapping", "automap"]) !== undefined });
    const run = async () => {
        if (standing.checked) return draft.reshape([], question().task);
        /** @type {Answer} */
        const { mapped, errors } = await draft.ask("automap", question());
        if (!mapped) throw new Error(errors[0].message);
        const present = draft.list(["mapping", "columns"]),
            names = new Set(present.map((column) => String(column?.name).toLowerCase()));
        const added = mapped
            .filter(({ column }) => !names.has(column.toLowerCase()))
            .map(({ column, value }) => ({ name: column, value }));
        draft.reshape(["mapping"], {
            ...withValue(draft.get(["mapping"]), ["automap"], undefined),
            columns: [...present, ...added],
        });
    };
    await showDialog(
        "AutoMap",
        [
            h(
                "div",
                { class: "fields" },
                labelled("Match by", kind),
                labelled("Text", text),
                h("div", { class: "field flag" }, h("label", { class: "check" }, unmapped, "Show unmapped only")),
            ),
            results,
            h("label", { class: "check" }, standing, "Keep this as a rule of the task, and leave the grid as it is"),
        ],
        { action: "Use this mapping", run, wide: true },
    );
    visit.abort();
}
