"""The console in headless Chromium."""

import contextlib
import os
import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


class Console:
    """Drives a page by what a user sees. With CONSOLE_PICTURES set to a folder, picture() saves screenshots there."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.preview = page.get_by_role("complementary", name="Preview")
        self.dialog = page.get_by_role("dialog")

    def open(self, route=""):
        self.page.goto(f"{self.url}/#/{route}")
        return self

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def field(self, label, within=None):
        return (within or self.page).get_by_label(label, exact=True)

    def group(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).first.click()

    def upload(self, path, within=None):
        with self.page.expect_file_chooser() as chooser:
            self.button("Upload…", within).click()
        chooser.value.set_files(path)

    def expect_columns(self, *names):
        expect(self.preview.locator("th b")).to_have_text(list(names))

    def picture(self, name):
        if folder := os.environ.get("CONSOLE_PICTURES"):
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=Path(folder) / f"{name}.png")


@contextlib.contextmanager
def open_console(url, **options):
    """Fails if a script throws, breaks the content security policy, or asks any other server for anything."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "the console's tests need chromium on PATH"
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])
        page = browser.new_page(viewport={"width": 1536, "height": 900}, **options)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(url) or faults.append(sent.url))
        console = Console(page, url)
        try:
            yield console
        finally:
            browser.close()
            assert faults == []
