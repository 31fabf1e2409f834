"""The `regex` package: compiling the syntax that it has beyond `re`, and matching."""

import regex

_PATTERNS = [
    r"\\boxed(\{(?:[^{}]|(?1))*+\})",
    r"(?i)(?<=answer:\s*)(?P<number>-?\d+(?:\.\d{1,3})?)\b",
    r"[\p{L}\p{N}_-]+|\p{P}|\X",
    r"(?s)^(?:gauge){e<=1}.*?$",
]


def exercise() -> None:
    text = r"Gauge: café 12.5, so the answer: 42 is \boxed{\frac{1}{2}}"
    regex.purge()
    for pattern in _PATTERNS:
        regex.search(pattern, text), regex.match(pattern, text), regex.fullmatch(pattern, text, regex.DOTALL)
        regex.findall(pattern, text, overlapped=True), list(regex.finditer(pattern, text))
        regex.sub(pattern, r"<\g<0>>", text), regex.split(pattern, text), regex.escape(text)
