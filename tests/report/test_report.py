import pytest
from playwright.sync_api import expect

SAME = {
    "type": "string_check",
    "name": "same",
    "operation": "eq",
    "input": "{{ sample.output_text }}",
    "reference": "{{ item.want }}",
}
# Repeats the output in its logs, and in its reason or its error.
ECHO = """
def grade(sample, item):
    print("logged", sample["output_text"])
    if item["score"] is None:
        raise ValueError(sample["output_text"])
    return {"score": item["score"], "reason": "because " + sample["output_text"]}
"""
MARKUP = [
    "<script>window.ran = 1</script>",
    "</script><script>window.ran = 1</script>",
    '"><img src=x onerror="window.ran = 1">',
    "<!--<script>",
    "</pre></td></table><h1>big</h1><style>* { display: none }</style>",
    "<svg onload=window.ran=1> &lt;b&gt; {data} {script} ${window.ran = 1} \u2028 \u202e 🙂",
]


def graded_rows():
    scores = [0.9, 0.12, None, 0.7, 0.3, 1.0]
    labels = ["pass", "fail", "pass", "fail", "pass", "pass"]
    return [
        {"id": f"c{n}", "output": f"answer {n}", "want": "answer 1", "score": score, "label": label, "half": n // 3}
        for n, (score, label) in enumerate(zip(scores, labels, strict=True))
    ]


@pytest.fixture
def page(report):
    graders = {"echo": {"type": "python", "source": ECHO}, "same": SAME}
    multi = {"type": "multi", "name": "both", "calculate_output": "echo + 0 * same", "graders": graders}
    return report(multi, graded_rows(), "--keep", "label", "--by", "half")


def expect_ids(page, *numbers):
    expect(page.locator("#table tr.opens td:nth-child(2)")).to_have_text([f"c{number}" for number in numbers])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_markup_stays_text(report):
    rows = [
        {"id": text, "output": text, "want": text, "score": score, MARKUP[2]: text}
        for text in MARKUP
        for score in (1, None)
    ]
    page = report([{"type": "python", "name": MARKUP[1], "source": ECHO}, SAME], rows, "--by", MARKUP[2])
    for line in page.locator("#table tr.opens").all():
        line.click()
    blocks = page.locator("pre").all_text_contents()
    for text in MARKUP:
        assert blocks.count(text) == 4, "as the output and the reference of two rows"
        assert f"because {text}" in blocks
        assert f"logged {text}\n" in blocks
        assert any(f"ValueError: {text}" in block for block in blocks)
        assert text in page.locator("#breakdowns button").all_text_contents()
    assert f"By {MARKUP[2]}" in page.locator("h2").all_text_contents()
    assert page.locator("main :is(script, img, style, b, table h1)").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_policy_forbids_fetching_and_foreign_script(page):
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert "unsafe" not in policy


def test_totals_and_breakdowns(page):
    expect(page.locator("#totals strong")).to_have_text(["50.0%", "3", "2", "1", "0.604", "0.503"])
    lines = [" ".join(text.split()) for text in page.locator("#breakdowns tbody tr").all_inner_texts()]
    assert lines == [
        "both 50.0% 6 1 0.604 0.503",
        "echo 50.0% 6 1 0.604 0.503",
        "same 16.7% 6 0 0.167 0.167",
        "0 33.3% 3 1 0.510 0.340",
        "1 66.7% 3 0 0.667 0.667",
        "exception 1 ValueError: answer 2",
    ]
    expect(page.locator("#scores .bar")).to_have_count(5)
    expect(page.locator("#thresholds .curve")).to_have_count(3)
    expect(page.locator("#thresholds .readout")).to_contain_text("At 0.5: 1 false pass, 1 false fail, 60.0% agreement")


def test_filters_narrow_the_rows(page):
    for name, numbers in [("Failed", [1, 4]), ("False passes", [3]), ("False fails", [4]), ("All", range(6))]:
        press(page, name)
        expect_ids(page, *numbers)
    press(page, "Score")
    expect_ids(page, 1, 4, 3, 0, 5, 2)
    page.locator("#breakdowns").get_by_role("button", name="1", exact=True).click()
    expect_ids(page, 4, 3, 5)
    page.locator("#scores .target").last.click()
    expect_ids(page, 5)
    page.locator("#filters").get_by_text("half = 1").click()
    press(page, "same")
    press(page, "Passed")
    expect_ids(page, 1)
    press(page, "All")
    press(page, "exception")
    expect_ids(page, 2)


def test_search_reads_text_and_not_keys(page):
    for text, numbers in [("C4", [4]), ("because answer 3", [3]), ("logged answer 5", [5]), ("valueerror", [2])]:
        page.fill("#search", text)
        expect_ids(page, *numbers)
    for text in ("status", ".*", "(["):
        page.fill("#search", text)
        expect(page.locator("#count")).to_have_text("No rows match")


def test_a_redacted_run_shows_no_text(report):
    page = report(SAME, graded_rows(), "--redact", "--keep", "label")
    page.locator("#table tr.opens").first.click()
    expect(page.locator("#thresholds")).to_be_visible()
    assert "redacted" in page.inner_text("#about")
    assert "answer" not in page.inner_text("main")


@pytest.mark.parametrize("scores", [[None], [7, 7], [-1e308, 1e308], [1, 2, 5]])
def test_any_scores_can_be_drawn(report, scores):
    rows = [{"output": "", "score": score, "label": n % 2} for n, score in enumerate(scores)]
    page = report({"type": "python", "source": ECHO}, rows, "--keep", "label")
    expect(page.locator("#scores .target").first).to_be_visible()
    expect(page.locator("#scores .bar")).to_have_count(len(set(scores) - {None}))


def test_100_000_rows_make_a_small_page(report):
    page = report(SAME, ({"id": f"c{n}", "output": f"answer {n}.", "want": "none"} for n in range(100_000)))
    expect(page.locator("#count")).to_contain_text("25 of 100,000 rows")
    assert page.locator("main *").count() < 1000
    press(page, "Next")
    expect_ids(page, *range(25, 50))
    page.fill("#search", "9999.")
    expect_ids(page, *range(9999, 100_000, 10_000))
    page.locator("#table tr.opens").last.click()
    expect(page.locator("pre").first).to_have_text("answer 99999.")
