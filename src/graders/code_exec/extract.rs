//! Finds the candidate in a model's output.

use std::borrow::Cow;

const PYTHON_TAGS: [&str; 5] = ["python", "python3", "py", "py3", "pypy"];

/// The last fenced block tagged as Python, else the last untagged block, else the whole text.
pub(super) fn candidate(output: &str) -> Cow<'_, str> {
    let (mut tagged, mut untagged) = (None, None);
    let mut keep = |fence: &Fence, body| match fence.tag {
        "" => untagged = Some((fence.indent, body)),
        _ if fence.is_python() => tagged = Some((fence.indent, body)),
        _ => {}
    };
    let (mut open, mut end): (Option<(Fence, usize)>, _) = (None, 0);
    for line in output.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let Some((fence, from)) = &open else {
            open = Fence::opening(line).map(|fence| (fence, end));
            continue;
        };
        if let Some(code) = fence.code_before_closing(line) {
            keep(fence, &output[*from..start + code]);
            open = None;
        } else if let Some(next) = Fence::opening(line).filter(|next| fence.gives_way_to(next, line)) {
            keep(fence, &output[*from..start]);
            open = Some((next, end));
        }
    }
    if let Some((fence, from)) = open.filter(|(fence, from)| fence.is_python() || !output[*from..].trim().is_empty()) {
        keep(&fence, &output[from..]);
    }
    match tagged.or(untagged) {
        None => output.into(),
        Some((0, body)) => body.into(),
        Some((indent, body)) => {
            // A block in a list is indented as its fence is, unless the model indented only the fence.
            let indents = body.lines().filter(|line| !line.trim().is_empty()).map(indentation);
            let common = indents.min().unwrap_or(0).min(indent);
            body.split_inclusive('\n').map(|line| &line[indentation(line).min(common)..]).collect()
        }
    }
}

struct Fence<'a> {
    /// Three or more backticks or tildes.
    marks: &'a str,
    indent: usize,
    tag: &'a str,
}

impl<'a> Fence<'a> {
    fn opening(line: &'a str) -> Option<Self> {
        let at = line.find("```").or_else(|| line.find("~~~"))?;
        let (before, rest) = line.split_at(at);
        let info = rest.trim_start_matches(&rest[..1]);
        let mut words = info.split(|it: char| it.is_whitespace() || "{}.:,".contains(it));
        let tag = words.find(|word| !word.is_empty()).unwrap_or_default();
        let fence = Self { marks: &rest[..rest.len() - info.len()], indent: indentation(line), tag };
        // Models also open a block at the end of a sentence.
        let stands_alone = before.trim().is_empty() || (fence.is_python() && info.trim() == tag);
        (stands_alone && !info.contains(&rest[..1])).then_some(fence)
    }

    fn is_python(&self) -> bool {
        PYTHON_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(self.tag))
    }

    /// If `line` closes the block, how much of it is still code. One that is indented further is in a docstring.
    fn code_before_closing(&self, line: &str) -> Option<usize> {
        let code = line.trim_end().strip_suffix(self.marks)?.trim_end_matches(&self.marks[..1]);
        let closes = match code.trim() {
            "" => code.len() < self.indent + 4,
            text => self.marks.starts_with('`') && !text.contains(['`', '#']),
        };
        closes.then_some(code.trim_end().len())
    }

    /// Whether `next` starts a block although this one was never closed.
    fn gives_way_to(&self, next: &Self, line: &str) -> bool {
        next.is_python() && next.indent <= self.indent && line.trim_start().starts_with(self.marks)
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

#[cfg(test)]
mod tests {
    use super::candidate;

    #[test]
    fn takes_the_last_python_block_then_an_untagged_one_then_everything() {
        for (output, code) in [
            ("    return x\n", "    return x\n"),
            ("```python\na\n```\n```py\nb\n```\n```\nc\n```\n```bash\nd\n```", "b\n"),
            ("```\na\n```\n```\nb\n```\n```text\nc\n```", "b\n"),
            ("```python\na\n```\nBetter:\n```Python3\n    b", "    b"),
            ("```bash\nls\n```", "```bash\nls\n```"),
            ("```python\r\na\r\n```\r\n", "a\r\n"),
            ("~~~ {.python}\na\n~~~", "a\n"),
            ("1. Do this:\n   ```python\n   if a:\n       b\n\n   ```", "if a:\n    b\n\n"),
            (" ```python\nif a:\n b\n```", "if a:\n b\n"),
            ("Here: ```python\nprint(1)```\nDone.", "print(1)"),
            ("```python\ndraft\n```python\nfinal\n```", "final\n"),
            ("````python\ns = '''\n```\n'''\n````", "s = '''\n```\n'''\n"),
            ("```py\ndef f():\n    '''\n    ```py\n    ```\n```", "def f():\n    '''\n    ```py\n    ```\n"),
            ("print('```python')\n", "print('```python')\n"),
            ("```x``` is code.\n```\na\n```\n```", "a\n"),
        ] {
            assert_eq!(candidate(output), code, "in {output:?}");
        }
    }

    #[test]
    fn a_closed_block_at_the_end_wins_after_any_text() {
        let pieces = ["```", "~~~", "`", "python", "\n", "\r\n", " ", "    ", "\u{a0}", "é", "x", "#"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let noise: String = (0..random.usize(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(candidate(&noise).len() <= noise.len());
            let (ticks, tildes) = ("`".repeat(50), "~".repeat(50));
            let closed = ["", &format!("{ticks}\n"), &format!("{tildes}\n")];
            let wins = |closing: &&str| candidate(&format!("{noise}\n{closing}```python\nok\n```")) == "ok\n";
            assert!(closed.iter().any(wins), "after {noise:?}");
        }
    }
}
