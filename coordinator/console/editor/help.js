// The reference tables of the language.
import { get } from "../api.js";
import { showDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { card, table } from "../ui/parts.js";
import { tabs } from "../ui/tabs.js";

/** @typedef {import("../api.js").Json} Json */
/**
 * @typedef {{title: string, headings: string[], rows: string[][]}} Section Each row starts with what the user would
 * type.
 */

/** @returns {Promise<Record<string, Section[]>>} */
async function loadSections() {
    /** @type {Record<string, Json[]>[]} */
    const [{ keys, modifiers }, { functions, operators }, { quantities }] = await Promise.all(
        ["tokens", "functions", "units"].map((name) => get(`/help/${name}`)),
    );
    /** @param {string} title @param {Json[]} list */
    const calls = (title, list) => ({
        title,
        headings: ["Written as", "Result"],
        rows: list.map(({ usage, summary }) => [usage, summary]),
    });
    return {
        Tokens: [
            ...keys.map(({ key, summary, properties }) => ({
                title: summary,
                headings: ["Token", "Meaning", "Type", "Changes per", "Example"],
                rows: properties.map((/** @type {Json} */ item) => [
                    `[${key}.${item.name}]`,
                    item.summary,
                    item.type,
                    item.rate,
                    item.example,
                ]),
            })),
            {
                title: "Modifiers",
                headings: ["Example", "Meaning"],
                rows: modifiers.map(({ example, summary }) => [example, summary]),
            },
        ],
        Functions: [calls("Functions", functions), calls("Operators", operators)],
        Units: quantities.map(({ name, units }) => ({
            title: name.charAt(0).toUpperCase() + name.slice(1),
            headings: ["Unit", "Also written"],
            rows: units.map((/** @type {Json} */ unit) => [unit.name, unit.spellings.join(", ")]),
        })),
    };
}

export async function showHelp() {
    const topics = await loadSections(),
        content = h("div", { class: "stack help" });
    let topic = "Tokens";
    const draw = () => {
        const cards = topics[topic].flatMap(({ title, headings, rows }) => {
            const found = rows.filter((row) =>
                `${title} ${row.join(" ")}`.toLowerCase().includes(search.value.toLowerCase()),
            );
            return found.length > 0
                ? [
                      card(
                          title,
                          table(
                              headings,
                              found.map(([first, ...rest]) => [h("code", {}, first), ...rest]),
                          ),
                      ),
                  ]
                : [];
        });
        fill(content, cards.length > 0 ? cards : h("p", { class: "muted" }, "Nothing found."));
    };
    const search = h("input", {
        type: "search",
        placeholder: "Search",
        "aria-label": "Search the help",
        oninput: draw,
    });
    const chooser = tabs(
        "Topic",
        Object.keys(topics),
        topic,
        (chosen) => {
            topic = chosen;
            draw();
        },
        "segments",
    );
    draw();
    await showDialog("Help", [h("div", { class: "file-row" }, search, chooser), content], { wide: true });
}
