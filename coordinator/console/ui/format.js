// Numbers and times, for reading.

const WHOLE = new Intl.NumberFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const NOTHING = "–";

/** @param {number | null} number */
export const count = (number) => (number == null ? NOTHING : WHOLE.format(number));

/** @param {number | null} number */
export const compact = (number) => (number == null ? NOTHING : COMPACT.format(number));

/** @param {number} number @param {string} one @param {string} many */
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} size */
export function bytes(size) {
    const step = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
    return `${Number((size / 1024 ** step).toPrecision(step > 0 ? 3 : 4))} ${["bytes", "KiB", "MiB", "GiB"][step]}`;
}

/** @param {number | null} seconds */
export function duration(seconds) {
    if (seconds == null) return NOTHING;
    const [length, unit] =
        seconds < 120 ? [1, "s"] : seconds < 7200 ? [60, "min"] : seconds < 172800 ? [3600, "h"] : [86400, "d"];
    return `${Number((seconds / length).toFixed(1))} ${unit}`;
}

/** @param {string | null} text ISO 8601 in UTC, as the API gives it. */
export const time = (text) => (text ? `${text.slice(0, 10)} ${text.slice(11, 19)} UTC` : NOTHING);

/** @param {{from: string | null, to: string | null}} window */
export const span = ({ from, to }) => `${from ? time(from) : "the start"} to ${to ? time(to) : "the end"}`;

/** @param {string} name A word of the API, such as "keep_existing". */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
