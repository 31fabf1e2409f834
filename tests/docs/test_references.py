"""Checks what the pages' prose refers to: other pages, files, commands and options."""

import re
import subprocess

import pytest
from conftest import BINARY
from pages import PAGES


def helps(*command):
    """The help of a command and of each one below it."""
    text = subprocess.run([BINARY, *command, "--help"], check=True, capture_output=True, text=True).stdout
    yield command, text
    listed = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (?!help)(\w+)", listed, re.MULTILINE):
        yield from helps(*command, name)


def options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


HELP = dict(helps())
OPTIONS = options(" ".join(HELP.values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    anchors = {other.path: other.anchors() for other in PAGES}
    for link in page.links():
        if "://" not in link:
            file, _, anchor = link.partition("#")
            target = (page.path.parent / file).resolve() if file else page.path
            assert target.exists(), link
            assert not anchor or anchor in anchors[target], link


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert {page.name for page in others} <= set(readme.links())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist(page):
    for code in page.inline_code():
        if typed := re.match(r"gradebox ((?:runtime )?[a-z]+)", code):
            command = tuple(typed[1].split())
            assert command in HELP, code
            assert options(code) <= options(HELP[command]), code
        # That page gives the options of the benchmarks.
        elif code.startswith("--") and page.name != "docs/performance.md":
            assert options(code) <= OPTIONS, code


def test_every_option_is_documented():
    assert OPTIONS - options(" ".join(page.text for page in PAGES)) == set()
