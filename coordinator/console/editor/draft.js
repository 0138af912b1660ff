// The task being edited: its changes, their undoing, and the engine's answers about it.
import { ApiError, messageOf, parseJson, post } from "../api.js";

/** @typedef {import("../api.js").Json} Json */
/** @typedef {(string | number)[]} Path */
/** @typedef {{task: Json, files: Record<string, string>}} Content */
/** @typedef {{token: string, key: string, kind: string}} Token */

const SETTLE_MILLISECONDS = 50;
const MOST_UNDOS = 200;

/**
 * As the API writes it: mapping.columns[2].value.
 * @param {Path} path
 */
export const pathText = (path) =>
    path.map((step, i) => (typeof step === "number" ? `[${step}]` : i > 0 ? `.${step}` : step)).join("");

/** @param {Json} value */
export const isObject = (value) => value instanceof Object && !Array.isArray(value);

/**
 * A copy of parent with value at path; undefined removes it.
 * @param {Json} parent
 * @param {Path} path
 * @param {Json} value
 * @returns {Json}
 */
export function withValue(parent, [step, ...rest], value) {
    if (step === undefined) return value;
    const child = withValue(parent?.[step], rest, value);
    if (typeof step === "number") {
        const list = Array.isArray(parent) ? [...parent] : [];
        list.splice(step, 1, ...(child === undefined ? [] : [child]));
        return list;
    }
    const object = { ...(isObject(parent) && parent), [step]: child };
    if (child === undefined) delete object[step];
    return object;
}

/**
 * Its events are "change" on every edit, "reshape" after one that calls for other controls, "checked" when the engine
 * has answered, and "stale" when a file of the folder has changed under its name.
 */
export class Draft extends EventTarget {
    /** @type {Content[]} */
    #undos = [];
    #typingAt = "";

    /**
     * Edits outlive a visit to another page, or a reload, until the browser's tab closes.
     * @param {import("../api.js").Info} info
     * @param {string} source The task's name, or its file; "" for a new one.
     * @param {Content} saved
     */
    constructor(info, source, saved) {
        super();
        this.info = info;
        this.source = source;
        this.saved = saved;
        this.storageKey = `tagloom.draft.${info.mode}.${info.cluster}.${source}`;
        const kept = parseJson(sessionStorage.getItem(this.storageKey) ?? "null");
        /** @type {Content} */
        this.content = kept?.content ?? saved;
        /** @type {Content} What the edits began from, which after a reload may be older than what is saved. */
        this.base = kept?.base ?? saved;
        /** @type {Json} The last answer to a check. */
        this.checked = { errors: [], warnings: [] };
        /** @type {Token[]} Those that the task itself gives. */
        this.scope = [];
        /** @type {string[]} The columns that only the source's records tell. */
        this.recordColumns = [];
        /** @type {Map<string, Json>} The last answer about each lookup's file. */
        this.lookups = new Map();
    }

    /** @returns {Token[]} */
    get tokens() {
        const found = this.task.pattern
            ? []
            : this.recordColumns.map((key) => ({ token: `[${key}]`, key, kind: "column" }));
        return [...found, ...this.scope.filter(({ token }) => !found.some((other) => other.token === token))];
    }

    get task() {
        return this.content.task;
    }

    get modified() {
        return JSON.stringify(this.content) !== JSON.stringify(this.saved);
    }

    get canUndo() {
        return this.#undos.length > 0;
    }

    /** @param {Path} path @returns {Json} */
    get(path) {
        return path.reduce(
            (parent, step) => (parent != null && Object.hasOwn(parent, step) ? parent[step] : undefined),
            this.task,
        );
    }

    /** @param {Path} path @returns {Json[]} */
    list(path) {
        const value = this.get(path);
        return Array.isArray(value) ? value : [];
    }

    /** @param {Path} path @returns {[string, Json][]} */
    entries(path) {
        const value = this.get(path);
        return isObject(value) ? Object.entries(value) : [];
    }

    /**
     * An edit within one control. A run of them is undone as one.
     * @param {Path} path
     * @param {Json} value
     */
    set(path, value) {
        if (this.#typingAt !== JSON.stringify(path)) this.#remember();
        this.#typingAt = JSON.stringify(path);
        this.#take({ ...this.content, task: withValue(this.task, path, value) });
    }

    /**
     * An edit after which the controls are drawn anew.
     * @param {Path} path
     * @param {Json} value
     */
    reshape(path, value) {
        this.replace({ ...this.content, task: withValue(this.task, path, value) });
    }

    /** @param {Content} content */
    replace(content) {
        this.#remember();
        this.#take(content);
        this.dispatchEvent(new Event("reshape"));
    }

    undo() {
        this.#typingAt = "";
        this.#take(this.#undos.pop() ?? this.content);
        this.dispatchEvent(new Event("reshape"));
    }

    /** @param {Content} content What has been applied, or written to its file. */
    markSaved(content) {
        this.saved = this.base = content;
        this.#take(this.content);
    }

    #remember() {
        this.#undos = [...this.#undos.slice(-MOST_UNDOS), this.content];
        this.#typingAt = "";
    }

    /** @param {Content} content */
    #take(content) {
        this.content = content;
        if (!this.modified) this.base = this.saved;
        if (this.modified) sessionStorage.setItem(this.storageKey, JSON.stringify({ content, base: this.base }));
        else sessionStorage.removeItem(this.storageKey);
        this.dispatchEvent(new Event("change"));
    }

    /**
     * As the API takes it.
     * @param {object} extra
     */
    body(extra = {}) {
        return { ...this.content, path: this.info.mode === "local" ? this.source || "new.json" : undefined, ...extra };
    }

    /**
     * A failure comes back as an error of the task, with no path.
     * @param {string} question
     * @param {object} extra
     * @returns {Promise<Json>}
     */
    ask(question, extra = {}) {
        return post(`/draft/${question}`, this.body(extra)).catch((error) => ({
            errors:
                error instanceof ApiError && error.problems.length > 0
                    ? error.problems
                    : [{ path: "", message: messageOf(error) }],
            warnings: [],
        }));
    }

    /**
     * Asks now and after each edit that changes the question, one request at a time.
     * Returns a function that asks again.
     * @param {string} question @param {AbortSignal} signal @param {(answer: Json) => void} show
     * @param {() => object} extra More of the request. Its `task`, if any, stands for the whole.
     */
    watch(question, signal, show, extra = () => ({})) {
        let asked = "",
            busy = false,
            timer = 0;
        const run = async () => {
            const request = JSON.stringify(this.body(extra()));
            if (busy || signal.aborted || request === asked) return;
            [asked, busy] = [request, true];
            const answer = await this.ask(question, extra());
            busy = false;
            run();
            if (!signal.aborted) show(answer);
        };
        const schedule = () => {
            clearTimeout(timer);
            timer = setTimeout(run, SETTLE_MILLISECONDS);
        };
        const again = () => {
            asked = "";
            schedule();
        };
        this.addEventListener("change", schedule, { signal });
        this.addEventListener("stale", again, { signal });
        run();
        return again;
    }
}
