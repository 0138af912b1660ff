// Starts the console, and shows the page that the address names.
import { ApiError, get, hasToken, messageOf, setToken } from "./api.js";
import { endpointsPage } from "./endpoints.js";
import { overviewPage } from "./cluster/overview.js";
import { taskPage } from "./cluster/task.js";
import { editorPage } from "./editor/editor.js";
import { folderPage } from "./folder.js";
import { button, byId, h, iconButton } from "./ui/dom.js";
import { banner, empty, labelled } from "./ui/parts.js";

/** @typedef {import("./api.js").Info} Info */
/** @typedef {{info: Info, name: string, signal: AbortSignal}} Visit The signal fires when the user leaves the page. */

const THEME = "tagloom.theme";
const page = byId("page");
let visit = new AbortController();

function switchTheme() {
    const current = document.documentElement.dataset.theme;
    const dark = current ? current === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem(THEME, (document.documentElement.dataset.theme = dark ? "light" : "dark"));
}

/** @param {Info} info @param {string} route */
function showBar(info, route) {
    /** @param {string} href @param {string} label @param {boolean} current */
    const link = (href, label, current) => h("a", { href, "aria-current": current && "page" }, label);
    const signOut = () => {
        setToken("");
        location.reload();
    };
    byId("bar").replaceChildren(
        button("Skip to the page", () => page.focus(), "skip"),
        h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Tagloom"),
        h(
            "nav",
            { "aria-label": "Pages" },
            link("#/", "Tasks", route !== "endpoints"),
            link("#/endpoints", "Endpoints", route === "endpoints"),
        ),
        h(
            "div",
            { class: "row" },
            info.access === "read" && h("span", { class: "badge" }, "read only"),
            h("span", { class: "muted" }, info.mode === "local" ? "Local files" : `Cluster ${info.cluster}`),
            hasToken() && button("Sign out", signOut, "quiet"),
            iconButton("theme", "Switch between light and dark", switchTheme),
        ),
    );
}

/** @param {Info} info */
async function showPage(info) {
    visit.abort();
    const { signal } = (visit = new AbortController());
    const [, route = "", name = ""] = location.hash.split("/");
    const home = info.mode === "local" ? folderPage : overviewPage;
    const pages = new Map([
        ["tasks", taskPage],
        ["edit", editorPage],
        ["new", editorPage],
        ["endpoints", endpointsPage],
    ]);
    showBar(info, route);
    let content;
    try {
        content = await (pages.get(route) ?? home)({ info, name: decodeURIComponent(name), signal });
    } catch (error) {
        content = empty("This page cannot be shown", messageOf(error), h("a", { href: "#/" }, "Back to the tasks"));
    }
    if (signal.aborted) return;
    page.replaceChildren(content);
    page.focus({ preventScroll: true });
    document.title = `${page.querySelector("h1, h2")?.textContent} · Tagloom`;
}

function askForToken() {
    const token = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "current-password" });
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        setToken(token.value.trim());
        start();
    };
    page.replaceChildren(
        h(
            "form",
            { class: "card stack sign-in", onsubmit },
            h("h1", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Tagloom"),
            hasToken() && banner("bad", "That token was not accepted."),
            labelled("Token", token, "The coordinator's token, or its read-only token."),
            h("button", { class: "primary" }, "Sign in"),
        ),
    );
    token.focus();
}

async function start() {
    try {
        const info = await get("/info");
        window.onhashchange = () => showPage(info);
        await showPage(info);
    } catch (error) {
        if (error instanceof ApiError && error.status === 401) askForToken();
        else page.replaceChildren(empty("The console cannot start", messageOf(error), button("Try again", start)));
    }
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
start();
