"""Runs every code block of a page in order, in one scratch folder that holds a copy of examples/.

| Block                      | What must hold                                                                |
|----------------------------|-------------------------------------------------------------------------------|
| `sh`, or indented          | Every command succeeds.                                                       |
| `console`                  | The lines after `$ ` print the other lines. The exit status may be any.       |
| `text`, right after one    | That block prints these lines. `...` stands for any lines, `…` for any text.  |
| `json`, `yaml`             | It loads as a grader, and passes one of cases.jsonl.                          |
| `python`                   | The same if it defines `grade`. Otherwise it runs, with the wheel installed.  |
| `jsonl`                    | Every line is a row with an output.                                           |
| `toml`                     | It loads as limits.                                                           |
| `rust`                     | Its page is a doctest.                                                        |
| any, with `file=NAME`      | It is saved as NAME, for a later block to use.                                |
| `json`, with `from=NAME`   | An object in the JSON Lines file NAME equals it. `…` stands for any text.     |

Anything else fails, unless NOT_RUN lists it.
"""

import json
import re
from pathlib import Path

import pytest
from pages import PAGES, ROOT

CASES = Path(__file__).with_name("cases.jsonl")

# A pattern for a shell command, or for a line of a block in another language: why not, and what covers it.
NOT_RUN = {
    r"^cargo (install|(run|test) --release)": "a full rebuild; .ci/run builds the same crate and runs its examples",
    r"^rustup ": "it changes the machine; .ci/wasm installs the same target",
    r"^docker ": "it needs a Docker engine; tests/it/serve covers the server, and nothing covers the image",
    r"^gradebox runtime clean": "it would empty the cache that all tests share; tests/it/runtime.rs covers it",
    r"nltk\.downloader": "it fetches from NLTK's own site; tests/it/runtime.rs covers the folder that it fills",
    r"benches/": "a benchmark; .ci/run checks its types",
    r"tests/differential/": "it sets up native Python, or rewrites what tests/it/differential.rs checks",
    r"^from trl ": "it needs PyTorch and a model; bindings/python/scripts/train_with_trl.py trains this way",
    r"reward\.custom_reward_function": "for a GPU trainer; bindings/python/tests/test_rewards.py makes its calls",
    r"^import ray": "it needs a Ray cluster; bindings/python/scripts/grade_on_ray.py runs on one",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks(page, shell, subtests):
    blocks = page.blocks()
    for at, block in enumerate(blocks):
        with subtests.test(f"{page.name}:{block.line}"):
            if name := block.marks.get("file"):
                shell.write(name, block.text)
                # Cargo finds its sources by itself.
                user = "cargo " if block.language == "rust" else name
                assert any(user in later.text for later in blocks[at + 1 :]), "no later block uses this file"
            else:
                assert_shown(block.shown, run(block, page, shell))


def run(block, page, shell):
    """Checks a block, and gives what it printed."""
    lines = block.text.replace("\\\n", "").splitlines()
    runnable = [line for line in lines if not any(re.search(pattern, line) for pattern in NOT_RUN)]
    match block.language:
        case "sh":
            # `set -e` overlooks a failure on the left of `&&`.
            return shell.run("\n".join(runnable).replace(" && ", "; "))
        case "console" if runnable == lines:
            printed = shell.run("\n".join(line[2:] for line in lines if line.startswith("$ ")), check=False)
            shown = "\n".join(line for line in lines if not line.startswith("$ "))
            assert shown, "a block that shows no output should be `sh`"
            assert_shown(shown, printed)
        case "python" if runnable != lines:
            compile(block.text, page.name, "exec")
        case "python" if not re.search(r"^ *def grade\(", block.text, re.MULTILINE):
            shell.write("block.py", block.text)
            return shell.run("python block.py")
        case "json" if "from" in block.marks:
            written = [json.loads(line) for line in (shell.folder / block.marks["from"]).read_text().splitlines()]
            assert any(is_like(json.loads(block.text), value) for value in within(written)), written
        case "python" | "json" | "yaml":
            name = "block.py" if block.language == "python" else f"block.{block.language}"
            shell.write(name, block.text)
            results = grade(shell, f"{name} {CASES}")
            assert any(it["status"] == "pass" for it in results), f"it passes no row of {CASES}: {results}"
        case "jsonl":
            shell.write("block.jsonl", block.text)
            shell.write("block.yaml", "{type: regex, pattern: .}")
            assert [it["status"] for it in grade(shell, "block.yaml block.jsonl")] == ["pass"] * len(lines)
        case "toml":
            shell.write("block.toml", block.text)
            shell.run("gradebox run examples/arithmetic.py examples/arithmetic.jsonl --limits block.toml")
        case "rust":
            assert f'#[doc = include_str!("../{page.name}")]' in (ROOT / "src/lib.rs").read_text(), "no doctest"
        case _:
            pytest.fail(f"see the top of {__file__} for the blocks that can be run")
    return ""


def grade(shell, arguments):
    shell.run(f"gradebox run {arguments} --out block.out --overwrite --max-errors 1000")
    return [json.loads(line) for line in (shell.folder / "block.out").read_text().splitlines()]


def assert_shown(shown, printed):
    """Other lines may come before and after, such as notes on a first use. Times may differ."""
    lines = re.sub(r"\bin [\d.]+ s\b", "in … s", shown).splitlines()
    pattern = "".join(r"(.*\n)*" if line == "..." else pattern_for(line) + r" *\n" for line in lines)
    assert re.search("^" + pattern, printed, re.MULTILINE), f"it printed:\n{printed}"


def pattern_for(shown):
    return re.escape(shown).replace("…", ".*")


def within(value):
    yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from within(part)


def is_like(shown, value):
    if isinstance(shown, dict) and isinstance(value, dict):
        return shown.keys() == value.keys() and all(
            key == "cpu_time" or is_like(shown[key], value[key]) for key in shown
        )
    if isinstance(shown, str) and isinstance(value, str):
        return re.fullmatch(pattern_for(shown), value) is not None
    return shown == value
