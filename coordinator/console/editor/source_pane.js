// What the mapping can draw on: the pattern's slots, and the columns that steps and records give.
import { all, fill, h } from "../ui/dom.js";
import { moveFocus, setTabStop } from "../ui/keys.js";
import { tabs } from "../ui/tabs.js";
import { kindOf } from "./slots.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {{name: string, value: string, group?: string}} Offer A column that could be added. */

export const DRAGGED_OFFERS = "application/x-tagloom-offers";

/** @param {string} text */
const columnName = (text) =>
    text
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]+/gu, "_")
        .replace(/^_|_$/g, "");

/** @param {Draft} draft @returns {Offer[]} */
function patternOffers(draft) {
    const slots = draft.entries(["pattern"]);
    if (slots.length === 0) return [];
    const times = draft.get(["rows", "frames"])
        ? [
              { name: "start_time", value: "[tf1.starttime]" },
              { name: "end_time", value: "[tf1.endtime]" },
              { name: "duration", value: "[tf1.duration]" },
          ]
        : [{ name: "time", value: "[scope.gmttime]" }];
    const names = new Set(times.map(({ name }) => name));
    const single = slots.filter(([, slot]) => !slot?.all && !draft.get(["pattern", slot?.of, "all"]));
    return [
        ...times,
        ...single.map(([key, slot]) => {
            const generic = /^[a-z]\d+$/.test(key) && columnName(String(slot?.attribute ?? slot?.template ?? ""));
            const name = generic && !names.has(generic) ? generic : key;
            names.add(name);
            return { name, value: kindOf(slot) === "element" ? `[${key}.path]` : `[${key}]` };
        }),
    ];
}

/** @param {Draft} draft @returns {Offer[]} */
export function offers(draft) {
    const columns = new Set(draft.tokens.filter(({ kind }) => kind === "column").map(({ key }) => key));
    return [
        ...patternOffers(draft).map((offer) => ({ ...offer, group: "Pattern" })),
        ...[...columns].map((name) => ({ name, value: `[${name}]`, group: "Calculation" })),
    ];
}

/** @param {import("./editor.js").Tab} tab @param {(offers: Offer[]) => void} add */
export function sourcePane({ draft, whenChecked }, add) {
    let group = draft.task.pattern ? "Pattern" : "Calculation",
        anchor = 0;
    /** @type {Offer[]} */
    let shown = [];
    const options = () => all(list, "[role=option]");
    const selected = () => shown.filter((_, i) => options()[i].ariaSelected === "true");

    /** @param {number} index @param {{shiftKey?: boolean, ctrlKey?: boolean, metaKey?: boolean}} keys */
    const choose = (index, { shiftKey, ctrlKey, metaKey }) => {
        if (!shiftKey) anchor = index;
        options().forEach((option, i) => {
            const was = option.ariaSelected === "true";
            option.ariaSelected = String(
                ctrlKey || metaKey
                    ? was !== (i === index)
                    : i >= Math.min(anchor, index) && i <= Math.max(anchor, index),
            );
        });
        setTabStop(options(), options()[index]);
        addButton.disabled = selected().length === 0;
    };

    /** @param {Offer} offer @param {number} index */
    const option = (offer, index) => {
        const ondragstart = (/** @type {DragEvent} */ event) =>
            event.dataTransfer?.setData(
                DRAGGED_OFFERS,
                JSON.stringify(selected().includes(offer) ? selected() : [offer]),
            );
        const onclick = (/** @type {MouseEvent} */ event) => choose(index, event);
        return h(
            "li",
            {
                role: "option",
                "aria-selected": "false",
                tabindex: index === 0 ? 0 : -1,
                draggable: "true",
                ondragstart,
                onclick,
                ondblclick: () => add([offer]),
            },
            h("span", { class: "clip" }, offer.name),
            h("code", { class: "clip muted" }, offer.value),
        );
    };

    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
        const moved = moveFocus(event, options(), "down"),
            index = options().findIndex((item) => item === document.activeElement);
        if (moved && !event.ctrlKey && !event.metaKey) choose(index, event);
        else if (event.key === " ") choose(index, { ctrlKey: true });
        else if (event.key === "Enter") add(selected().length > 0 ? selected() : [shown[index]]);
        else return;
        event.preventDefault();
    };
    const list = h("ul", {
        class: "offers",
        role: "listbox",
        "aria-multiselectable": "true",
        "aria-label": "Available values",
        onkeydown,
    });
    const addButton = h("button", { disabled: true, onclick: () => add(selected()) }, "Add selected");
    const hint = h("small");

    const draw = () => {
        const wanted = offers(draft).filter((offer) => offer.group === group);
        hint.textContent =
            wanted.length > 0
                ? "Drag or double-click to add. Ctrl or Shift selects several."
                : group === "Pattern"
                  ? "The pattern's slots appear here."
                  : "The columns of steps and records appear here.";
        if (JSON.stringify(wanted) === JSON.stringify(shown)) return;
        shown = wanted;
        addButton.disabled = true;
        fill(list, shown.map(option));
    };
    whenChecked(draw);
    const groups = tabs(
        "Kind of value",
        ["Pattern", "Calculation"],
        group,
        (chosen) => {
            group = chosen;
            draw();
        },
        "segments",
    );
    return h(
        "section",
        { class: "card" },
        h("header", {}, groups),
        h("div", { class: "stack tight" }, list, addButton, hint),
    );
}
