// Line charts, which stretch to their box.
import { h, svg } from "./dom.js";

const SIDE = 100;

/** A null is a gap. @param {(number | null)[]} values @param {number} least @param {number} most @param {string} label */
function plot(values, least, most, label) {
    const step = SIDE / Math.max(values.length - 1, 1);
    const path = values.map((value, i) => {
        if (value == null) return "";
        const height = most > least ? (value - least) / (most - least) : 0.5;
        const point = `${(i * step).toFixed(2)} ${(SIDE * (1 - height)).toFixed(2)}`;
        return values[i - 1] == null ? `M${point}h0` : `L${point}`;
    });
    return svg("svg", { class: "plot", viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
        svg("title", {}, label), svg("path", { d: path.join("") }));
}

/** @param {(number | null)[]} values */
const known = (values) => values.flatMap((value) => (value == null ? [] : [value]));

/** @param {string} name @param {(number | null)[]} values */
export function sparkline(name, values) {
    const least = Math.min(...known(values)), most = Math.max(...known(values));
    return least <= most && h("div", { class: "sparkline" }, plot(values, least, most, `${name}, from ${least} to ${most}`));
}

/** @param {string} title @param {{time: string, value: number | null}[]} points @param {(value: number | null) => string} format */
export function timeChart(title, points, format) {
    const values = points.map((point) => point.value);
    const most = Math.max(0, ...known(values));
    const magnitude = 10 ** Math.floor(Math.log10(most || 1));
    const top = Math.ceil(most / magnitude) * magnitude || 1;
    /** @param {number} index */
    const clock = (index) => (points.length > 0 ? `${points.at(index)?.time.slice(11, 16)} UTC` : "");
    return h("figure", { class: "card chart" },
        h("figcaption", {}, h("span", { class: "muted" }, title), h("b", {}, format(values.at(-1) ?? null))),
        h("div", { class: "axis up" }, h("span", {}, format(top)), h("span", {}, "0")),
        h("div", { class: "frame" }, plot(values, 0, top, `${title}, at most ${format(most)}`)),
        h("div", { class: "axis along" }, h("span", {}, clock(0)), h("span", {}, clock(-1))));
}
