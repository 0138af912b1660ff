// The asset model as a tree, fetched a level and a page at a time, so that its size does not matter.
import { all, button, fill, h, icon, iconButton } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { moveFocus, setTabStop } from "../ui/keys.js";
import { addSlot, kindOf } from "./slots.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("../api.js").Json} Json */

const PAGE = 100;

/**
 * An asset's attributes, each of which can become a slot.
 * @param {Draft} draft
 * @param {Json} asset
 */
function details(draft, asset) {
    const [field, wanted] = asset.template ? ["template", asset.template] : ["path", asset.path];
    const elementSlot = () =>
        draft.entries(["pattern"]).find(([, slot]) => kindOf(slot) === "element" && slot?.[field] === wanted)?.[0] ??
        addSlot(draft, "e", { [field]: wanted }, false);
    /** @param {Json} attribute */
    const row = ({ name, tag, value, uom }) =>
        h(
            "li",
            {},
            h("div", {}, name, " ", h("span", { class: "muted" }, uom), h("small", {}, tag ?? String(value))),
            iconButton("add", `Add a slot for ${name}`, () =>
                addSlot(draft, "a", { of: elementSlot(), attribute: name }, false),
            ),
        );
    return [
        h("div", {}, h("h3", {}, asset.path), h("small", {}, asset.description)),
        button(asset.template ? `Match every ${asset.template}` : "Match this asset", elementSlot),
        h("ul", { class: "attributes" }, asset.attributes.map(row)),
    ];
}

/** @param {Draft} draft @param {AbortSignal} signal @param {(answer: Json) => void} loaded */
export function assetTree(draft, signal, loaded) {
    const search = h("input", {
        type: "search",
        placeholder: "Search assets",
        "aria-label": "Search assets",
        oninput: () => reload(),
    });
    const chosen = h("div", { class: "stack tight" }),
        note = h("small", { role: "status" });
    const question = () => ({
        task: { assets: draft.task.assets, parameters: draft.task.parameters },
        search: search.value || undefined,
        limit: PAGE,
    });
    const items = () => all(tree, "[role=treeitem]");

    /**
     * @param {number} level
     * @param {import("../ui/dom.js").Properties} properties
     * @param {...import("../ui/dom.js").Child} content
     */
    const item = (level, properties, ...content) => {
        const element = h("div", { role: "treeitem", tabindex: -1, "aria-level": level, ...properties }, ...content);
        element.style.paddingLeft = `${level - 0.75}rem`;
        return element;
    };

    /** @param {Json} asset @param {number} level */
    const assetItem = (asset, level) => {
        const onclick = async () => {
            for (const other of items()) other.ariaSelected = String(other === element);
            setTabStop(items(), element);
            fill(chosen, details(draft, asset));
            if (element.ariaExpanded === null || element.ariaBusy) return;
            const opening = element.ariaExpanded === "false";
            element.ariaExpanded = String(opening);
            while (Number(element.nextElementSibling?.ariaLevel) > level) element.nextElementSibling?.remove();
            if (!opening) return;
            element.ariaBusy = "true";
            element.after(
                ...page(await draft.ask("assets", { ...question(), parent: asset.path }), asset.path, 0, level + 1),
            );
            element.ariaBusy = null;
        };
        const element = item(
            level,
            { "aria-expanded": asset.children > 0 && !search.value && "false", title: asset.path, onclick },
            icon("open"),
            h("span", {}, search.value ? asset.path : asset.name),
            h("small", {}, asset.template || (asset.children > 0 && count(asset.children))),
        );
        return element;
    };

    /**
     * @param {Json} answer
     * @param {string | undefined} parent
     * @param {number} offset
     * @param {number} level
     * @returns {HTMLElement[]}
     */
    const page = ({ assets = [], total = 0, errors }, parent, offset, level) => {
        note.textContent = errors[0]?.message ?? "";
        const next = offset + assets.length;
        const onclick = async () => {
            more.onclick = null;
            const rows = page(await draft.ask("assets", { ...question(), parent, offset: next }), parent, next, level);
            more.replaceWith(...rows);
            setTabStop(items(), rows[0]);
            rows[0]?.focus();
        };
        const more = item(level, { class: "more", onclick }, icon("open"), `Show more of ${count(total - next)}`);
        return [...assets.map((/** @type {Json} */ asset) => assetItem(asset, level)), ...(next < total ? [more] : [])];
    };

    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
        const current = /** @type {HTMLElement} */ (event.target);
        if (moveFocus(event, items(), "down")) return;
        if (
            ["Enter", " "].includes(event.key) ||
            event.key === { false: "ArrowRight", true: "ArrowLeft" }[current.ariaExpanded ?? ""]
        )
            current.click();
        else if (event.key === "ArrowLeft")
            items()
                .slice(0, items().indexOf(current))
                .reverse()
                .find((other) => Number(other.ariaLevel) < Number(current.ariaLevel))
                ?.focus();
        else return;
        event.preventDefault();
    };
    const tree = h("div", { class: "tree", role: "tree", "aria-label": "Assets", onkeydown });

    const reload = draft.watch(
        "assets",
        signal,
        (answer) => {
            tree.replaceChildren(...page(answer, undefined, 0, 1));
            setTabStop(items(), items()[0]);
            search.hidden = !draft.task.assets;
            if (!draft.task.assets) note.textContent = "Choose a model: JSON, CSV or a PI Builder sheet.";
            else if (answer.total === 0) note.textContent = "No asset found.";
            loaded(answer);
        },
        question,
    );
    return h("div", { class: "stack tight" }, search, tree, note, chosen);
}
