// Line charts, which stretch to their box.
import { h, svg } from "./dom.js";

const SIDE = 100;

/** @typedef {(number | null)[]} Line Evenly spaced values, in which null is a gap. */

/** @param {Line[]} lines @param {number} least @param {number} most @param {string} label */
function plot(lines, least, most, label) {
    const path = lines.flatMap((values) =>
        values.map((value, i) => {
            if (value == null) return "";
            const along = values.length > 1 ? i / (values.length - 1) : 1,
                height = most > least ? (value - least) / (most - least) : most === 0 ? 0 : 0.5;
            const point = `${(SIDE * along).toFixed(2)} ${(SIDE * (1 - height)).toFixed(2)}`;
            return values[i - 1] == null ? `M${point}h0` : `L${point}`;
        }),
    );
    return svg(
        "svg",
        {
            class: "plot",
            viewBox: `0 0 ${SIDE} ${SIDE}`,
            preserveAspectRatio: "none",
            role: "img",
            "aria-label": label,
        },
        svg("title", {}, label),
        svg("path", { d: path.join("") }),
    );
}

/** @param {Line} values */
const known = (values) => values.flatMap((value) => (value == null ? [] : [value]));

/** @param {string} name @param {...Line} lines */
export function sparkline(name, ...lines) {
    const values = known(lines.flat()),
        least = Math.min(...values),
        most = Math.max(...values);
    return (
        values.length > 1 &&
        h("div", { class: "sparkline" }, plot(lines, least, most, `${name}, from ${least} to ${most}`))
    );
}

/**
 * @param {string} title
 * @param {{time: string, value: number | null}[]} points
 * @param {(value: number | null) => string} format
 */
export function timeChart(title, points, format) {
    const values = points.map((point) => point.value);
    const most = Math.max(0, ...known(values));
    const magnitude = 10 ** Math.floor(Math.log10(most || 1));
    const top = Math.ceil(most / magnitude) * magnitude || 1;
    /** @param {number} index */
    const clock = (index) => (points.length > 1 ? `${points.at(index)?.time.slice(11, 16)} UTC` : "");
    return h(
        "figure",
        { class: "card chart" },
        h("figcaption", {}, h("span", { class: "muted" }, title), h("b", {}, format(values.at(-1) ?? null))),
        h("div", { class: "axis up" }, h("span", {}, format(top)), h("span", {}, "0")),
        h(
            "div",
            { class: "frame" },
            values.length > 1
                ? plot([values], 0, top, `${title}, at most ${format(most)}`)
                : h("small", {}, "Collecting…"),
        ),
        h("div", { class: "axis along" }, h("span", {}, clock(0)), h("span", {}, clock(-1))),
    );
}
