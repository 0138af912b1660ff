// Calls to the API, which schemas/openapi.json describes.

/** @typedef {any} Json A part of a task or of an answer. */
/** @typedef {{path: string, message: string}} Problem */
/** @typedef {{mode: "cluster" | "local", access: "write" | "read", cluster: string, version: string}} Info */

const TOKEN = "tagloom.token";
const BUSY_RETRIES = 8;

export class ApiError extends Error {
    /** @param {number} status 0 when the server did not answer. @param {string} message @param {Problem[]} problems */
    constructor(status, message, problems = []) {
        super(message);
        this.status = status;
        this.problems = problems;
    }
}

/** @param {string} token Kept until the browser's tab closes. Empty to sign out. */
export const setToken = (token) => sessionStorage.setItem(TOKEN, token);
export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN));

/** @param {string} method @param {string} path @param {Blob | object} [body] @returns {Promise<Response>} */
export async function request(method, path, body) {
    /** @type {Record<string, string>} */
    const headers = {};
    if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
    if (body) headers["Content-Type"] = body instanceof Blob ? "application/octet-stream" : "application/json";
    const options = { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) };
    for (let attempt = 1; ; attempt++) {
        const response = await fetch(`api/v1${path}`, options).catch(() => {
            throw new ApiError(0, `Tagloom does not answer at ${location.host}.`);
        });
        if (response.ok) return response;
        if (response.status !== 429 || attempt > BUSY_RETRIES) {
            const answer = await response.json().catch(() => ({}));
            throw new ApiError(response.status, answer.error ?? response.statusText, answer.errors);
        }
        await new Promise((resolve) => setTimeout(resolve, 100 * attempt));
    }
}

/**
 * Keeps the digits of an integer that a double would round, as an opaque value that is written back whole.
 * @param {string} text
 * @returns {Json}
 */
export function parseJson(text) {
    /** @param {string} _ @param {Json} value @param {{source?: string}} [context] */
    const revive = (_, value, context) =>
        Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source
            ? Reflect.get(JSON, "rawJSON")(context.source)
            : value;
    return JSON.parse(text, revive);
}

/** @param {string} path @returns {Promise<Json>} */
export const get = async (path) => (await request("GET", path)).json();

/**
 * For what holds a task, and will be sent back.
 * @param {string} path
 */
export const getExactly = async (path) => parseJson(await (await request("GET", path)).text());

/** @param {string} path @param {Blob | object} body @returns {Promise<Json>} */
export const post = async (path, body = {}) => (await request("POST", path, body)).json();

/** @param {string} name */
export const taskPath = (name) => `/tasks/${encodeURIComponent(name)}`;

/** @param {string} path */
export const localPath = (path) => `/local/file?path=${encodeURIComponent(path)}`;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
