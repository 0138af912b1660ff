// Modal dialogs, and notices that pass.
import { ApiError, messageOf } from "../api.js";
import { button, byId, h, iconButton } from "./dom.js";
import { banner } from "./parts.js";

const NOTICE_MILLISECONDS = 5000;

/** @param {string} text @param {import("./parts.js").Tone} tone */
export function notify(text, tone = "") {
    const notice = h("div", { class: `notice ${tone}`, onclick: () => notice.remove() }, text);
    byId("notices").replaceChildren(notice);
    setTimeout(() => notice.remove(), NOTICE_MILLISECONDS * (tone === "bad" ? 3 : 1));
}

/**
 * A handler that reports its failure in a notice.
 * @param {() => Promise<unknown>} action
 */
export const reporting = (action) => () => action().catch((error) => notify(messageOf(error), "bad"));

/** @param {import("../api.js").Problem[]} problems */
export const problemList = (problems) =>
    h(
        "ul",
        {},
        problems.map(({ path, message }) => h("li", {}, h("code", {}, path), " ", message)),
    );

/**
 * Resolves, when it closes, to whether its action was carried out. An action that fails leaves it open, with the cause.
 * @param {string} title @param {import("./dom.js").Child} body
 * @param {{action?: string, run?: () => unknown, danger?: boolean, wide?: boolean}} options
 * @returns {Promise<boolean>}
 */
export function showDialog(title, body, { action, run, danger, wide } = {}) {
    const failure = h("div", { role: "alert" });
    const submit = h("button", { class: danger ? "danger" : "primary" }, action);
    const close = () => dialog.close();
    const onsubmit = async (/** @type {Event} */ event) => {
        event.preventDefault();
        if (!action || dialog.ariaBusy) return;
        dialog.ariaBusy = "true";
        try {
            await run?.();
            dialog.close("done");
        } catch (error) {
            failure.replaceChildren(
                banner("bad", messageOf(error), error instanceof ApiError && problemList(error.problems)),
            );
        }
        dialog.ariaBusy = null;
    };
    /** @type {HTMLDialogElement} */
    const dialog = h(
        "dialog",
        { class: wide && "wide", "aria-label": title },
        h(
            "form",
            { onsubmit },
            h("header", {}, h("h2", {}, title), iconButton("close", "Close", close)),
            h("div", { class: "stack" }, body, failure),
            action && h("footer", {}, button("Cancel", close), submit),
        ),
    );
    document.body.append(dialog);
    dialog.showModal();
    (dialog.querySelector("input") ?? (danger ? undefined : submit))?.focus();
    return new Promise((resolve) => {
        dialog.onclose = () => {
            dialog.remove();
            resolve(dialog.returnValue === "done");
        };
    });
}
