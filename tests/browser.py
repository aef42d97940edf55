"""Opening a report in Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


@contextmanager
def new_page(width):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        yield browser.new_page(viewport={"width": width, "height": 900}, has_touch=True)


def wait_for_charts(page):
    page.locator(".chart:not(.drawn):visible").first.wait_for(state="hidden")
