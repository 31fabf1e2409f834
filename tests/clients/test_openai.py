"""The official `openai` package, with only its `base_url` changed."""

import base64
import json

import openai
import pytest
from conftest import KEY

TEXTS = {"input": "{{ sample.output_text }}", "reference": "{{ item.answer }}"}
ASK = {"model": "judge", "input": [{"role": "user", "content": "{{ sample.output_text }}"}]}
SAME = {"type": "string_check", "name": "same", "operation": "eq", **TEXTS}
SCORE = {"type": "score_model", "name": "score", "range": [0, 5], **ASK}
LABEL = {"type": "label_model", "name": "label", "labels": ["good", "bad"], "passing_labels": ["good"], **ASK}
PYTHON = {"type": "python", "name": "code", "source": "def grade(sample, item):\n    return len(item['answer']) / 100"}
ANSWER = "an unopened item"

# The package says that the hosted endpoints have ended.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def similarity(metric):
    return {"type": "text_similarity", "name": metric, "evaluation_metric": metric, **TEXTS}


def multi(formula, **graders):
    return {"type": "multi", "name": "several", "graders": graders, "calculate_output": formula}


def raised(result):
    return [flag for flag, value in result.metadata.errors.model_dump(by_alias=True).items() if value is True]


@pytest.fixture
def graders(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=KEY).fine_tuning.alpha.graders


@pytest.mark.parametrize(
    ("grader", "sample", "reward"),
    [
        (SAME, ANSWER, 1),
        (SAME, "another", 0),
        (similarity("fuzzy_match"), "an unopened idea", 0.875),
        (similarity("rouge_1"), "an opened item", 2 / 3),
        (similarity("cosine"), "a sealed one", 0.6),
        (SCORE, '{"result": 3.5}', 3.5),
        (LABEL, '{"result": "good"}', 1),
        (LABEL, '{"result": "bad"}', 0),
        (PYTHON, "", 0.16),
        (multi("a + b * c", a=SAME, b=PYTHON, c=SCORE), '{"result": 2}', 0.32),
    ],
)
def test_each_type_validates_and_runs(graders, grader, sample, reward):
    assert graders.with_raw_response.validate(grader=grader).http_response.json() == {"grader": grader}
    assert graders.validate(grader=grader).grader.type == grader["type"]
    result = graders.run(grader=grader, model_sample=sample, item={"answer": ANSWER})
    assert (result.reward, raised(result)) == (pytest.approx(reward), [])
    assert (result.metadata.name, result.metadata.type) == (grader["name"], grader["type"])
    assert result._request_id.startswith("req_")


# (module (memory (export "memory") 1) (func (export "gradebox_grade_v1") (param i32) (result f64) (f64.const 0.5)))
HALF = (
    b"\0asm\1\0\0\0\1\6\1\x60\1\x7f\1\x7c\3\2\1\0\5\3\1\0\1"
    b"\7\x1e\2\6memory\2\0\x11gradebox_grade_v1\0\0\n\r\1\x0b\0\x44\0\0\0\0\0\0\xe0\x3f\x0b"
)


@pytest.mark.parametrize(
    ("grader", "sample", "reward"),
    [
        ({"type": "wasm", "base64": base64.b64encode(HALF).decode()}, "", 0.5),
        ({"type": "code_exec", "test_inputs_field": "inputs", "expected_field": "outputs"}, "print(input() * 2)", 1),
        ({"type": "exact_match"}, ANSWER, 1),
        ({"type": "includes"}, f"just {ANSWER}", 1),
        ({"type": "fuzzy"}, ANSWER, 1),
        ({"type": "regex", "pattern": "[0-9]+"}, "in 30 days", 1),
        ({"type": "choice", "choices": [ANSWER, "other"]}, "other", 0),
        ({"type": "json_schema", "schema": {"required": ["a"]}}, '{"a": 1}', 1),
        ({"type": "semantic_similarity", "threshold": 0.5}, "a sealed one", 1),
        ({"type": "model_graded", "prompt": "Rate {{ completion }}"}, '{"result": 0.25}', 0.25),
        ({**LABEL, "type": "label"}, '{"result": "good"}', 1),
        ({"type": "fact"}, '{"fact_1": {"present": true}}', 1),
    ],
)
def test_so_does_each_type_that_the_hosted_service_lacked(graders, grader, sample, reward):
    assert graders.validate(grader=grader).grader.type == grader["type"]
    result = graders.run(grader=grader, model_sample=sample, item={"ideal": ANSWER, "inputs": ["a"], "outputs": ["aa"]})
    assert (result.reward, raised(result)) == (reward, [])


def test_tokens_are_added_up_over_the_parts(graders):
    result = graders.run(grader=multi("a + b", a=SCORE, b=SCORE), model_sample='{"result": 1}')
    usage = {"prompt_tokens": 14, "total_tokens": 18, "completion_tokens": 4, "cached_tokens": 0}
    assert (result.metadata.token_usage, result.metadata.sampled_model_name) == (usage, "judge-dated")
    assert result.api_model_grader_token_usage_per_model == {"judge-dated": usage}
    assert result.sub_rewards == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    ("order", "flag"),
    [
        ({"refusal": "no"}, "model_grader_refusal_error"),
        ({"result": "high"}, "model_grader_parse_error"),
        ({"result": 1, "finish": "length"}, "model_grader_exceeded_max_tokens_error"),
        ({"status": 400}, "model_grader_server_error"),
    ],
)
def test_a_judge_that_fails_gives_zero_and_its_flag(graders, order, flag):
    result = graders.run(grader=SCORE, model_sample=json.dumps(order))
    assert (result.reward, raised(result)) == (0, [flag])


def test_a_refused_judge_key_is_the_servers_fault_and_has_no_reward(graders):
    with pytest.raises(openai.InternalServerError, match="refused the API key"):
        graders.run(grader=SCORE, model_sample='{"status": 401}')


def test_refusals_are_the_package_s_own_exceptions(graders, url):
    with pytest.raises(openai.BadRequestError) as refusal:
        graders.validate(grader={**SAME, "operation": "equal"})
    assert refusal.value.param == "grader.operation"
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{url}/v1", api_key="wrong").fine_tuning.alpha.graders.validate(grader=SAME)
