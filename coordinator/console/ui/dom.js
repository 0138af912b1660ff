// Builds elements. Text only ever becomes text nodes and attribute values, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, unknown>} Properties Attributes, and on... handlers. false and undefined are left out. */

const ICONS = {
    add: "M8 3v10M3 8h10",
    close: "M4 4l8 8M12 4l-8 8",
    grip: "M6 4h.01M10 4h.01M6 8h.01M10 8h.01M6 12h.01M10 12h.01",
    open: "M6 4l4 4-4 4",
    theme: "M13.5 9.5A5.5 5.5 0 0 1 6.5 2.5a5.7 5.7 0 1 0 7 7z",
};

/** @param {Child[]} children @returns {(Node | string)[]} */
const nodesOf = (children) =>
    children
        .flat(2)
        .flatMap((child) => (child == null || child === false ? [] : [child instanceof Node ? child : String(child)]));

/** @template {Element} T @param {T} element @param {Properties} properties @param {Child[]} children @returns {T} */
function build(element, properties, children) {
    for (const node of nodesOf(children)) element.append(node);
    for (const [name, value] of Object.entries(properties)) {
        if (value == null || value === false) continue;
        if (typeof value === "function" || name === "value" || name === "checked") Reflect.set(element, name, value);
        else element.setAttribute(name, value === true ? "" : String(value));
    }
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Properties} properties @param {...Child} children @returns {HTMLElementTagNameMap[K]}
 */
export const h = (tag, properties = {}, ...children) => build(document.createElement(tag), properties, children);

/** @param {string} tag @param {Properties} properties @param {...Child} children */
export const svg = (tag, properties, ...children) =>
    build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {ParentNode} root @param {string} selector */
export const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

let lastId = 0;
export const uniqueId = () => `id${++lastId}`;

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
    svg("svg", { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** @param {string} label @param {() => unknown} onclick @param {string} [style] */
export const button = (label, onclick, style) => h("button", { type: "button", class: style, onclick }, label);

/** @param {keyof typeof ICONS} name @param {string} label @param {() => unknown} onclick */
export const iconButton = (name, label, onclick) =>
    h("button", { type: "button", class: "quiet square", title: label, "aria-label": label, onclick }, icon(name));

/**
 * Replaces what a parent holds. The focus goes to the control that is now at its place.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
    const controls = () => all(parent, "a, button, input, select, textarea, summary, [tabindex]");
    const place = controls().findIndex((control) => control === document.activeElement);
    parent.replaceChildren(...nodesOf(children));
    if (place >= 0) (controls()[place] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/**
 * A button whose label changes is replaced, so that a press begun on "Pause" cannot end on "Resume".
 * @param {Node} old
 * @param {Node} fresh
 */
const isAlike = (old, fresh) =>
    fresh.nodeName === "BUTTON" ? old.isEqualNode(fresh) : old.cloneNode().isEqualNode(fresh.cloneNode());

/** @param {Node} old @param {Node} fresh */
function patchChildren(old, fresh) {
    const wanted = [...fresh.childNodes];
    while (old.childNodes.length > wanted.length) old.lastChild?.remove();
    wanted.forEach((node, i) => {
        const present = old.childNodes[i];
        if (!present) old.appendChild(node);
        else if (isAlike(present, node)) {
            // A button that looks the same may now stand for something else.
            if (present instanceof HTMLElement && node instanceof HTMLElement) present.onclick = node.onclick;
            patchChildren(present, node);
        } else {
            const focused = present === document.activeElement;
            present.replaceWith(node);
            if (focused && node instanceof HTMLElement) node.focus();
        }
    });
}

/**
 * As fill, but what has not changed stays, with its focus, selection and scrolling.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export const patch = (parent, ...children) => patchChildren(parent, h("div", {}, ...children));
