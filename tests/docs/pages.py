"""Reads the README and the pages under docs/: their code blocks, inline code, links and headings."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass
class Block:
    line: int
    language: str
    # Such as `file=grader.py`, after the language. Rendered pages do not show them.
    marks: dict[str, str]
    text: str
    # What the page says that it prints.
    shown: str = ""


class Page:
    def __init__(self, path):
        self.path = path
        self.name = str(path.relative_to(ROOT))
        self.text = path.read_text()
        self.tokens = MarkdownIt().enable("table").parse(self.text)
        self.spans = [span for token in self.tokens for span in token.children or ()]

    def blocks(self):
        blocks = []
        for before, token in zip([None, *self.tokens], self.tokens, strict=False):
            if token.type not in ("fence", "code_block"):
                continue
            info = token.info if token.type == "fence" else "sh"
            language = re.match(r"\w*", info)[0]
            if language == "text" and before.type == "fence":
                blocks[-1].shown = token.content
            else:
                blocks.append(Block(token.map[0] + 1, language, dict(re.findall(r"(\w+)=(\S+)", info)), token.content))
        return blocks

    def inline_code(self):
        return [span.content for span in self.spans if span.type == "code_inline"]

    def links(self):
        return [span.attrs[key] for span in self.spans for key in ("href", "src") if key in span.attrs]

    def anchors(self):
        titles = [self.tokens[at + 1].content for at, token in enumerate(self.tokens) if token.type == "heading_open"]
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


PAGES = [Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]]
