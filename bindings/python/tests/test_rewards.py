import json
import pickle

import numpy as np
import pytest
from gradebox import FatalError, Grader, GraderWarning, trl, verl

PROVOKED = {
    "exception": "1 / 0",
    "invalid_result": "float('nan')",
    "time_limit": "time.sleep(9)",
    "memory_limit": "bytearray(1 << 29)",
    "unsupported": "__import__('_host').call(b'Usomething')",
}


@pytest.fixture(scope="module")
def told():
    """Scores what the model's text comes to, as Python."""
    source = "import time\ndef grade(sample, item): return eval(sample['output_text'])"
    return Grader.from_source(source, name="told", limits={"time": "1s", "memory": "256 MiB"})


def test_trl_passes_columns_and_nothing_else_as_the_item(told):
    metrics, reward = {}, pickle.loads(pickle.dumps(trl.Reward(told)))
    rewards = reward(
        prompts=["p", "q"],
        completions=["item == {'prompt': 'p', 'answer': 4}", "item['answer']"],
        completion_ids=[[1], [2]],
        answer=[4, 5],
        image=[object(), object()],
        trainer_state=object(),
        log_extra=print,
        log_metric=metrics.__setitem__,
    )
    assert (rewards, reward.__name__, metrics) == ([1, 5], "told", {"rewards/told/errors": 0})


def test_trl_columns_can_be_chosen(told):
    assert trl.Reward(told, columns=["a"])(["p"], ["item == {'a': 1}"], a=[1], audio=[b""]) == [1]
    with pytest.raises(ValueError, match="answr"):
        trl.Reward(told, columns=["answr"])(["p"], ["1"], answer=[1])


def test_trl_grades_the_models_last_message_and_all_its_tool_calls(told):
    call = {"type": "function", "function": {"name": "add", "arguments": {"a": 1}}}
    check = f"sample['output_tools'][0]['function']['arguments'] == {json.dumps({'a': 1})!r}"
    asked, reply = {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "99"}
    chats = [
        [{"role": "assistant", "content": "2"}],
        [{"role": "assistant", "content": [{"type": "text", "text": "3"}]}, reply],
        [asked, reply, {"role": "assistant", "content": check}],
    ]
    assert trl.Reward(told)(prompts=[[{"role": "user", "content": "?"}]] * 3, completions=chats) == [2, 3, 1]


def test_a_chat_without_the_model_is_an_empty_answer(same):
    chats = [[], [{"role": "tool", "content": "a"}], [{"content": "a"}]]
    assert trl.Reward(same)(completions=chats, answer=["", "", "a"]) == [1, 1, 1]


def test_an_image_in_a_chat_costs_no_reward(told):
    class Image: ...

    parts = [{"type": "image", "image": Image()}, {"type": "text", "text": "?"}]
    prompt, shown = [{"role": "user", "content": parts}], [{"type": "image", "image": "<Image>"}, parts[1]]
    check = f"item['prompt'][0]['content'] == sample['messages'][0]['content'] == {shown}"
    completion = [{"role": "tool", "content": parts}, {"role": "assistant", "content": check}]
    assert trl.Reward(told)(prompts=[prompt], completions=[completion]) == [1]
    assert verl.Reward(told)("set", f"item['raw_prompt'][0]['content'] == {shown}", None, {"raw_prompt": prompt}) == 1
    assert isinstance(parts[0]["image"], Image)


def test_a_provoked_error_is_no_way_out(told, caplog):
    texts, count = ["1", *PROVOKED.values()], len(PROVOKED)
    reward = trl.Reward(told, error_reward=-1)
    assert reward(completions=texts) == [1] + [-1] * count
    assert reward.counts == {"pass": 1, **dict.fromkeys(PROVOKED, 1)}
    assert f"{count} of {count + 1} rows erred" in caplog.text
    assert verl.Reward(told).batch(["set"] * len(texts), texts, texts) == [1] + [0] * count
    assert verl.Reward(told)("set", "1 / 0", None) == 0


def test_any_other_error_is_none_for_trl_and_raises_for_verl(same):
    assert trl.Reward(same)(completions=["a", "a"], answer=["a", {1}]) == [1, None]
    reward = verl.Reward(same)
    with pytest.raises(FatalError, match="template"):
        reward("set", "a", "a")
    with pytest.raises(FatalError, match="row 1 has no score"):
        reward.batch(["set"] * 2, ["a"] * 2, ["a"] * 2, [{"answer": "a"}, None])
    assert reward.counts == {"template": 2, "pass": 1}


def test_another_graders_fault_does_not_hide_a_provoked_error():
    lacking = {"type": "string_check", "operation": "eq", "input": "{{ item.absent }}", "reference": "a"}
    grader = Grader(
        [lacking, {"type": "python", "source": "def grade(sample, item): return eval(sample['output_text'])"}]
    )
    with pytest.warns(GraderWarning):
        assert trl.Reward(grader)(completions=["1", "1 / 0"]) == [None, 0]


def test_a_batch_of_nothing_but_errors_is_loud(told, caplog):
    with pytest.warns(GraderWarning, match="EVERY ONE of the last 2 rows.*ZeroDivisionError"):
        trl.Reward(told)(completions=["1 / 0"] * 2)
    assert "ERROR" in [record.levelname for record in caplog.records]
    reward = verl.Reward(told)
    with pytest.warns(GraderWarning, match="last 32 rows") as caught:
        assert [reward("set", "1 / 0", None) for _ in range(40)] == [0] * 40
    assert len(caught) == 1


def test_verl_functions_take_a_seed():
    config = {"type": "python", "source": "import random\ndef grade(sample, item): return random.random()"}
    assert len({verl.compute_score("set", "", None, grader=config, seed=seed) for seed in (1, 1, 2)}) == 2


def test_verl_functions_take_their_grader_from_keywords(tmp_path):
    path = tmp_path / "reward.py"
    path.write_text("def grade(sample, item): return int(sample['output_text']) * item['ground_truth'] + item['bonus']")
    settings, extra = {"grader": str(path), "error_reward": -1, "limits": {"time": "5s"}}, {"bonus": np.int64(1)}
    single = {"data_source": "set", "solution_str": "2", "ground_truth": 3, "extra_info": extra}
    assert verl.compute_score(**single, reward_router_address="", **settings) == 7
    path.unlink()
    batch = {"data_sources": np.array(["set"] * 2), "solution_strs": ["2", "x"], "ground_truths": [4, 4]}
    assert verl.compute_score_batch(**batch, extra_infos=np.array([extra] * 2), **settings) == [9, -1]
    with pytest.raises(TypeError, match="did you mean `error_reward`"):
        verl.compute_score(**single, grader=str(path), eror_reward=1)
