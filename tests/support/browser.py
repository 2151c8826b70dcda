"""Headless Chromium, held to one local service."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "The page's tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def visiting(browser, url, width=1200, height=900):
    """A tab on `url` that must raise no error, break no policy and ask no other host."""
    faults = []

    def note_request(request):
        if not request.url.startswith((url, "data:", "blob:")):
            faults.append(request.url)

    def note_message(message):
        # Chromium logs each refusal by the API, and some tests ask for one.
        if message.type == "error" and "the server responded" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport={"width": width, "height": height}) as context:
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("request", note_request)
        tab.on("console", note_message)
        tab.goto(url)
        yield tab
    assert not faults
