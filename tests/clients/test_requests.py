"""`requests`, used as verl uses it: the key in the address, and a timeout on each read."""

import json

import pytest
import requests
from conftest import KEY


@pytest.fixture
def keyed(url):
    return url.replace("://", f"://trainer:{KEY}@")


def test_an_answer_that_takes_longer_than_the_client_s_timeout_still_arrives(keyed):
    program = {"language": "python", "code": "import time; time.sleep(10); print(input())", "stdin": "late"}
    assert requests.post(f"{keyed}/run_code", json=program, timeout=8).json()["run_result"]["stdout"] == "late\n"


def test_a_batch_that_cannot_go_on_is_never_taken_for_a_whole_one(keyed):
    judge = {"type": "score_model", "model": "judge", "input": [{"role": "user", "content": "{{ item.order }}"}]}

    def grade(*orders):
        rows = [{"order": json.dumps(order)} for order in orders]
        return requests.post(f"{keyed}/v1/grade", json={"grader": judge, "rows": rows}, timeout=60, stream=True)

    assert grade({"status": 401}).status_code == 500
    lines = []
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        for line in grade(*[{"result": 1}] * 1000, {"status": 401}).iter_lines():
            lines.append(json.loads(line))
    assert {line["score"] for line in lines[:-1]} == {1}
    assert "refused the API key" in lines[-1]["error"]["message"]
