// The configured endpoints, each with a test of its connection.
import { get, messageOf, post } from "./api.js";
import { h } from "./ui/dom.js";
import { badge, card, pageHead, table } from "./ui/parts.js";

/** @param {{name: string, type: string}} endpoint @param {boolean} allowed */
function endpointRow({ name, type }, allowed) {
    const result = h("span", { role: "status", class: "row muted" }, "Not tested");
    const onclick = async () => {
        result.replaceChildren("Connecting…");
        const { ok, message } = await post(`/endpoints/${encodeURIComponent(name)}/test`).catch((error) => ({
            ok: false,
            message: messageOf(error),
        }));
        result.replaceChildren(
            ok ? badge("works", "good") : badge("fails", "bad"),
            h("span", { class: "wrap" }, message),
        );
    };
    return [
        h("b", {}, name),
        type,
        result,
        h("button", { onclick, disabled: !allowed, "aria-label": `Test ${name}` }, "Test"),
    ];
}

/** @param {import("./main.js").Visit} visit @returns {Promise<HTMLElement>} */
export async function endpointsPage({ info }) {
    /** @type {{endpoints: {name: string, type: string}[]}} */
    const { endpoints } = await get("/endpoints");
    return h(
        "div",
        { class: "page" },
        pageHead(
            "Endpoints",
            "Where tasks write. They are set in the configuration file, and their settings are never shown.",
        ),
        card(
            "",
            table(
                ["Name", "Type", { label: "Connection", wide: true }, ""],
                endpoints.map((endpoint) => endpointRow(endpoint, info.access === "write")),
            ),
        ),
    );
}
