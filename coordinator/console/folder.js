// The home page of `tagloom console`: the task files of a folder.
import { get } from "./api.js";
import { h } from "./ui/dom.js";
import { card, empty, pageHead, table } from "./ui/parts.js";

/** @returns {Promise<HTMLElement>} */
export async function folderPage() {
    /** @type {{folder: string, tasks: {path: string, name: string}[]}} */
    const { folder, tasks } = await get("/local");
    const rows = tasks.map(({ path, name }) => [
        h("a", { href: `#/edit/${encodeURIComponent(path)}` }, name),
        h("code", {}, path),
    ]);
    return h(
        "div",
        { class: "page" },
        pageHead("Tasks", folder, h("a", { href: "#/new", class: "button primary" }, "New task")),
        card(
            "",
            rows.length > 0
                ? table(["Task", "File"], rows)
                : empty("No task in this folder yet", "Start one here, or let tagloom init propose one from a sample."),
        ),
    );
}
