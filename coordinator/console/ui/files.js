// Files to and from the user's machine.
import { reporting } from "./dialog.js";
import { button, h } from "./dom.js";

/** @param {string} name @param {Blob} content */
export function download(name, content) {
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    h("a", { href, download: name.split("/").at(-1) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @param {string} label @param {(file: File) => Promise<unknown>} take */
export function uploadButton(label, take) {
    const onchange = reporting(async () => {
        const file = chooser.files?.[0];
        chooser.value = "";
        if (file) await take(file);
    });
    const chooser = h("input", { type: "file", hidden: true, onchange });
    return h(
        "span",
        {},
        button(label, () => chooser.click()),
        chooser,
    );
}
