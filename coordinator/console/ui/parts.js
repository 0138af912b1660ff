// The pieces that every page is made of.
import { h, uniqueId } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "warn" | "bad" | ""} Tone */
/** @typedef {string | {label: Child, number?: boolean, wide?: boolean}} Heading */

/** @param {string} text @param {Tone} tone */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** @param {Tone} tone @param {...Child} children */
export const banner = (tone, ...children) => h("div", { class: `banner ${tone}` }, ...children);

/** @param {string} title @param {string} text @param {...Child} actions */
export const empty = (title, text, ...actions) =>
    h("div", { class: "empty" }, h("h3", {}, title), h("p", {}, text), h("div", { class: "row" }, ...actions));

/** @param {string} title @param {Child} subtitle @param {...Child} actions */
export const pageHead = (title, subtitle, ...actions) =>
    h(
        "div",
        { class: "page-head" },
        h("div", {}, h("h1", {}, title), h("p", { class: "row muted" }, subtitle)),
        h("div", { class: "row" }, ...actions),
    );

/** @param {string} title @param {Child} body @param {...Child} actions */
export const card = (title, body, ...actions) =>
    h(
        "section",
        { class: "card" },
        title !== "" && h("header", {}, h("h2", {}, title), h("div", { class: "row" }, ...actions)),
        body,
    );

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function labelled(label, control, hint) {
    const input = control.querySelector("input, textarea") ?? control;
    input.id = uniqueId();
    return h("div", { class: "field" }, h("label", { for: input.id }, label), control, hint && h("small", {}, hint));
}

/**
 * @param {(string | [string, string])[]} choices Values, or pairs of value and label.
 * @param {import("./dom.js").Properties} properties
 */
export const select = (choices, properties) =>
    h(
        "select",
        properties,
        choices.map((choice) =>
            typeof choice === "string"
                ? h("option", { value: choice }, choice)
                : h("option", { value: choice[0] }, choice[1]),
        ),
    );

/**
 * A heading of "" is a column of actions.
 * @param {Heading[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
    const styles = headings.map((heading) =>
        typeof heading === "string" ? heading === "" && "number" : heading.number ? "number" : heading.wide && "wide",
    );
    const head = headings.map((heading, i) =>
        h("th", { class: styles[i], scope: "col" }, typeof heading === "string" ? heading : heading.label),
    );
    const body = rows.map((cells) =>
        h(
            "tr",
            {},
            cells.map((cell, i) => h("td", { class: styles[i] }, cell)),
        ),
    );
    return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** @param {string} label */
export const numeric = (label) => ({ label, number: true });
