// Keeps a part of a page up to date.
import { messageOf } from "../api.js";
import { h, patch } from "./dom.js";
import { banner } from "./parts.js";

const MILLISECONDS = 2000;

/**
 * Draws at once, and again every few seconds while the page is in view. After a failure the last picture stays.
 * @param {AbortSignal} signal @param {() => Promise<import("./dom.js").Child>} draw
 */
export async function polled(signal, draw) {
    const failure = h("div", { role: "alert", class: "outage" }),
        content = h("div", { class: "stack" });
    let newest = 0,
        timer = 0;
    const refresh = async () => {
        const number = ++newest;
        clearTimeout(timer);
        if (signal.aborted) return;
        try {
            const picture = (number === 1 || !document.hidden) && (await draw());
            if (picture && number === newest) patch(content, picture);
            patch(failure);
        } catch (error) {
            patch(failure, banner("bad", messageOf(error), " Trying again…"));
        }
        if (number === newest) timer = setTimeout(refresh, MILLISECONDS);
    };
    await refresh();
    return { element: h("div", { class: "stack" }, failure, content), refresh };
}
