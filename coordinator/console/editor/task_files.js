// The files that a task names: uploaded to the coordinator, or kept beside the task in the local folder.
import { get, localPath, post, request } from "../api.js";
import { reporting } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { download, uploadButton } from "../ui/files.js";
import { labelled } from "../ui/parts.js";
import { at, control, suggestions } from "./controls.js";
import { withValue } from "./draft.js";
import { mayWrite } from "./save.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */

/** @param {Draft} draft */
const folderOf = (draft) => draft.source.slice(0, draft.source.lastIndexOf("/") + 1);

/** @param {Draft} draft @param {Path} path @param {File} file */
async function upload(draft, path, file) {
    const files = { ...draft.content.files };
    if (draft.info.mode === "local") {
        if (!(await mayWrite(folderOf(draft) + file.name))) return;
        await request("PUT", localPath(folderOf(draft) + file.name), file);
        draft.dispatchEvent(new Event("stale"));
    } else {
        files[file.name] = (await post("/files", file)).id;
    }
    draft.replace({ task: withValue(draft.task, path, file.name), files });
}

/** @param {Draft} draft @param {string} name */
async function fetchFile(draft, name) {
    const id = draft.content.files[name];
    if (!id && draft.info.mode !== "local") throw new Error(`${name} has not been uploaded.`);
    download(name, await (await request("GET", id ? `/files/${id}` : localPath(folderOf(draft) + name))).blob());
}

/**
 * A file's name, with buttons to upload and download it.
 * @param {Draft} draft
 * @param {Path} path
 * @param {string} label
 * @param {...HTMLElement} more
 */
export function fileField(draft, path, label, ...more) {
    const names = suggestions(),
        folder = folderOf(draft);
    if (draft.info.mode === "local")
        get("/local").then(
            (/** @type {{files: string[]}} */ { files }) =>
                names.offer(files.filter((file) => file.startsWith(folder)).map((file) => file.slice(folder.length))),
            () => names.offer(),
        );
    const row = h(
        "div",
        { class: "file-row" },
        control(draft, path, { label, list: names.id, required: true }),
        uploadButton("Upload…", (file) => upload(draft, path, file)),
        button(
            "Download",
            reporting(() => fetchFile(draft, String(draft.get(path) ?? "The file"))),
        ),
        more,
        names.element,
    );
    const field = at(path, labelled(label, row));
    field.classList.add("whole");
    return field;
}
