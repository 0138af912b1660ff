// Moving among the items of a widget that takes one stop of the Tab key.

/** @param {HTMLElement[]} items @param {HTMLElement | undefined} chosen */
export function setTabStop(items, chosen) {
    for (const item of items) item.tabIndex = item === chosen ? 0 : -1;
}

/**
 * Moves the focus as the key asks, and returns the item that took it.
 * @param {KeyboardEvent} event @param {HTMLElement[]} items @param {"across" | "down"} direction
 */
export function moveFocus(event, items, direction) {
    const at = items.findIndex((item) => item === document.activeElement);
    const [back, forward] = direction === "across" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
    const target = items[{ [back]: at - 1, [forward]: at + 1, Home: 0, End: items.length - 1 }[event.key] ?? -1];
    if (!target) return undefined;
    event.preventDefault();
    setTabStop(items, target);
    target.focus();
    return target;
}
