// What the pattern matches, as it is typed.
import { h, patch } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { badge, card, table } from "../ui/parts.js";

/** @typedef {import("../api.js").Json} Json */

const PAGE = 10;

/** @param {Json} match @param {Json} slot */
function cell(match, { key, kind }) {
    const member = match.slots[key],
        missing = match.missing.includes(key) && badge("missing", "warn");
    if (Array.isArray(member)) return [plural(member.length, "member"), " ", missing];
    return missing || (kind === "element" ? member.path : h("code", {}, member.tag ?? String(member.value)));
}

/** @param {import("./draft.js").Draft} draft @param {AbortSignal} signal */
export function matchesCard(draft, signal) {
    const element = h("div");
    let offset = 0,
        pattern = draft.task.pattern;
    const question = () => {
        if (pattern !== draft.task.pattern) [offset, pattern] = [0, draft.task.pattern];
        return {
            task: {
                assets: draft.task.assets,
                parameters: draft.task.parameters,
                timezone: draft.task.timezone,
                pattern,
            },
            offset,
            limit: PAGE,
        };
    };
    /** @param {string} label @param {number} step @param {boolean} disabled */
    const turn = (label, step, disabled) => {
        const onclick = () => {
            offset = Math.max(0, offset + step);
            reload();
        };
        return h("button", { class: "quiet", disabled, onclick }, label);
    };

    /** @param {{total: number, tags: number, incomplete: number, slots: Json[], matches: Json[]}} answer */
    const listing = ({ total, tags, incomplete, slots, matches }) =>
        card(
            plural(total, "match", "matches"),
            [
                table(
                    slots.map(({ key, empty }) => ({
                        label: [key, empty > 0 && h("span", { class: "warn-text" }, ` · ${count(empty)} missing`)],
                    })),
                    matches.map((match) => slots.map((slot) => cell(match, slot))),
                ),
                total > PAGE &&
                    h(
                        "footer",
                        {},
                        h("span", { class: "muted" }, `${count(offset + 1)} to ${count(offset + matches.length)}`),
                        turn("Previous", -PAGE, offset === 0),
                        turn("Next", PAGE, offset + PAGE >= total),
                    ),
            ],
            incomplete > 0 && badge(`${count(incomplete)} incomplete`, "warn"),
            h("span", { class: "muted" }, plural(tags, "tag")),
        );

    const reload = draft.watch(
        "matches",
        signal,
        (answer) =>
            patch(
                element,
                pattern &&
                    (answer.matches
                        ? listing(answer)
                        : card("No matches", h("div", { class: "stack muted" }, answer.errors[0]?.message))),
            ),
        question,
    );
    return element;
}
