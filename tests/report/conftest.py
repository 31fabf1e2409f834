"""Fixtures that make reports with the real binary and open them in headless Chromium. .ci/report runs these tests."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

GRADEBOX = Path(os.environ.get("GRADEBOX", Path(__file__).parents[2] / "target/release/gradebox")).resolve()
# Playwright adds --no-sandbox unless told otherwise, and Chromium needs it only as root.
SANDBOXED = os.geteuid() != 0
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert chromium, "install Chromium, or set CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS, chromium_sandbox=SANDBOXED)


@pytest.fixture
def report(browser, tmp_path):
    """Grades rows and opens their report. The page must log nothing, open no dialog and ask for nothing else."""
    page = browser.new_page(offline=True)
    events = []
    for event in ("console", "pageerror", "dialog", "popup", "request"):
        page.on(event, lambda it, event=event: events.append((event, str(it))))

    def open_report(grader, rows, *run_options):
        (tmp_path / "grader.json").write_text(json.dumps(grader))
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        run = [GRADEBOX, "run", "grader.json", "rows.jsonl", "--out", "results.jsonl", *run_options]
        assert subprocess.run(run, cwd=tmp_path).returncode in (0, 3)
        subprocess.run([GRADEBOX, "report", "results.jsonl"], cwd=tmp_path, check=True)
        page.goto((tmp_path / "results.html").as_uri())
        expect(page.locator("#rows")).to_have_attribute("aria-busy", "false")
        return page

    yield open_report
    page.close()
    assert [event for event, _ in events] == ["request"], events
