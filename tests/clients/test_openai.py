"""The official `openai` package, with only its `base_url` changed."""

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
        ({"status": 401}, "model_grader_server_error"),
    ],
)
def test_a_judge_that_fails_gives_zero_and_its_flag(graders, order, flag):
    result = graders.run(grader=SCORE, model_sample=json.dumps(order))
    assert (result.reward, raised(result)) == (0, [flag])


def test_refusals_are_the_package_s_own_exceptions(graders, url):
    with pytest.raises(openai.BadRequestError) as refusal:
        graders.validate(grader={**SAME, "operation": "equal"})
    assert refusal.value.param == "grader.operation"
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{url}/v1", api_key="wrong").fine_tuning.alpha.graders.validate(grader=SAME)
