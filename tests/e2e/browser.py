"""Headless Chromium: the one on PATH, or $CARTWRIGHT_CHROMIUM."""

import contextlib
import os
import shutil

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def chromium():
    path = os.environ.get("CARTWRIGHT_CHROMIUM") or shutil.which("chromium")
    assert path, "install chromium, or set CARTWRIGHT_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)
