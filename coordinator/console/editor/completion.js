// Offers the task's tokens after an opening bracket.
import { h, uniqueId } from "../ui/dom.js";

const MOST_OFFERED = 50;

/** @param {HTMLInputElement} input @param {import("./draft.js").Draft} draft */
export function withCompletion(input, draft) {
    const list = h("ul", {
        class: "completions",
        role: "listbox",
        id: uniqueId(),
        hidden: true,
        tabindex: -1,
        "aria-label": "Tokens",
    });
    /** @type {string[]} */
    let offered = [];
    let active = 0;
    const caret = () => input.selectionStart ?? 0;
    const typed = () => /(?<!\[)\[[^[\]]*$/.exec(input.value.slice(0, caret()))?.[0];

    /** @param {string[]} tokens @param {number} chosen */
    const show = (tokens, chosen = 0) => {
        [offered, active] = [tokens, chosen];
        list.replaceChildren(
            ...tokens.map((token, i) => {
                const onmousedown = (/** @type {Event} */ event) => {
                    event.preventDefault();
                    accept(token);
                };
                return h(
                    "li",
                    { role: "option", id: `${list.id}-${i}`, "aria-selected": String(i === chosen), onmousedown },
                    token,
                );
            }),
        );
        list.hidden = tokens.length === 0;
        input.ariaExpanded = String(!list.hidden);
        if (list.hidden) input.removeAttribute("aria-activedescendant");
        else input.setAttribute("aria-activedescendant", `${list.id}-${chosen}`);
        list.children[chosen]?.scrollIntoView({ block: "nearest" });
    };

    /** @param {string} token */
    const accept = (token) => {
        const rest = /^[^[\]]*\]/.exec(input.value.slice(caret()))?.[0] ?? "";
        input.setRangeText(token, caret() - (typed()?.length ?? 0), caret() + rest.length, "end");
        input.dispatchEvent(new Event("input"));
    };

    input.addEventListener("input", () => {
        const start = typed()?.toLowerCase();
        const tokens =
            start === undefined
                ? []
                : draft.tokens
                      .map(({ token }) => token)
                      .filter((token) => token.toLowerCase().includes(start.slice(1)));
        const rank = (/** @type {string} */ token) => (token.toLowerCase().startsWith(start ?? "") ? 0 : 1);
        show(tokens.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_OFFERED));
    });
    input.onblur = () => show([]);
    input.onkeydown = (event) => {
        if (offered.length === 0) return;
        if (event.key === "ArrowDown") show(offered, (active + 1) % offered.length);
        else if (event.key === "ArrowUp") show(offered, (active + offered.length - 1) % offered.length);
        else if (event.key === "Enter") accept(offered[active]);
        else if (event.key === "Escape") show([]);
        else return;
        event.preventDefault();
    };
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", className: "code" });
    input.setAttribute("aria-controls", list.id);
    return h("div", { class: "completing" }, input, list);
}
