import asyncio
import itertools
import json
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from gradebox import ConfigError, FatalError, Grader, Judge, arun_code, run_code

COMMAND = Path(sys.executable).with_name("gradebox")


def command_lines(*args):
    done = subprocess.run([COMMAND, "run", *args, "--out", "-"], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def test_every_way_in_gives_the_lines_of_the_command(examples):
    grader, data = Grader(examples / "arithmetic.py"), examples / "arithmetic.jsonl"
    expected, lines = command_lines(examples / "arithmetic.py", data), data.read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    for results in [grader.grade_many(rows), grader.stream(lines), grader.stream_file(data)]:
        assert [result.to_json() for result in results] == expected
    assert asyncio.run(grader.agrade_many(rows)) == grader.grade_many(rows)
    assert grader.grade(rows[0]).to_json() == asyncio.run(grader.agrade(lines[0].encode())).to_json() == expected[0]


def test_a_result_has_the_graders_words(obedient):
    result = obedient.grade({"id": 7, "do": "print('hm')", "give": "{'score': 0.25, 'reason': 'so-so'}"})
    assert (result.status, result.passed, result.score, result.error) == ("fail", False, 0.25, None)
    assert (result.id, result.reason, result.logs) == (7, "so-so", "hm\n")
    assert repr(result) == "Result(status='fail', score=0.25)"


def test_a_rows_error_is_in_its_result(obedient):
    bad, good = obedient.grade_many([{"give": "1 / 0"}, {}])
    assert (bad.status, bad.score, bad.error.kind, good.row, good.score) == ("error", None, "exception", 1, 1)
    assert "ZeroDivisionError" in bad.error.message


def test_parts():
    def part(score):
        return {"type": "python", "source": f"def grade(sample, item): return {score}"}

    grader = Grader({"type": "multi", "graders": {"a": part(1), "b": part(0.25)}, "calculate_output": "a - b"})
    result = grader.grade({})
    assert (result.score, {name: it.score for name, it in result.parts.items()}) == (0.75, {"a": 1, "b": 0.25})


@pytest.mark.parametrize(
    ("load", "message"),
    [
        (lambda: Grader("absent.yaml"), "absent.yaml: cannot read"),
        (lambda: Grader("def grade(sample, item):\n    return 1"), "from_source"),
        (lambda: Grader.from_source("def grade(:"), "SyntaxError"),
        (lambda: Grader.from_source("", limits={"memroy": 1}), "did you mean `memory`"),
        (lambda: Grader.from_source("", limits={"time": timedelta(1)}), "`time` must be a time"),
        (lambda: Grader.from_source("", seed=-1), "`seed` must be a whole number from 0"),
        (lambda: Judge(concurrency=0), "`concurrency` must be a whole number from 1"),
        (lambda: Grader({"type": "python", "source": {1}}), "source: JSON cannot hold a value of type `set`"),
    ],
)
def test_mistakes_in_loading_are_named(load, message):
    with pytest.raises(ConfigError, match=message):
        load()


def test_one_row_is_not_taken_for_many(same):
    with pytest.raises(TypeError, match="expected rows, not a dict"):
        same.grade_many({"answer": "a"})


def test_the_output_field_can_be_named(same):
    row = {"answer": "a", "response": "a", "output": "b"}
    assert same.grade(row).error.kind == "bad_row"
    assert same.grade(row, output_field="response").passed
    assert same.grade_many([row], output_field="output")[0].score == 0


def test_rows_are_read_and_recorded_as_the_command_does(tmp_path):
    config = {"graders": [{"type": "exact_match", "response_field": "response", "expected_field": "output"}]}
    rows = [{"n": 1, "response": "a", "output": "a"}, {"n": 2, "response": "b", "output": "a"}]
    suite, data = tmp_path / "suite.json", tmp_path / "rows.json"
    suite.write_text(json.dumps(config))
    data.write_text(json.dumps(rows))
    expected = command_lines(suite, data, "--id-field", "n", "--keep", "output", "--redact")
    grader = Grader(suite, id_field="n", keep="output", redact=True)
    for results in [grader.grade_many(rows), grader.stream_file(data)]:
        assert [result.to_json() for result in results] == expected
    assert [grader.grade(row).score for row in rows] == [1, 0]


def test_the_seed_fixes_random_numbers():
    source = "import random\ndef grade(sample, item): return random.random()"
    first, again, other = (Grader.from_source(source, seed=seed).grade({}).score for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("count", [0, 1, 128, 4096, 30_001])
def test_results_keep_their_order(same, count):
    results = same.grade_many({"answer": "0", "output": str(number % 7)} for number in range(count))
    assert [result.passed for result in results] == [number % 7 == 0 for number in range(count)]


def test_a_stream_reads_only_so_far_ahead(same):
    numbers = itertools.count()
    results = same.stream({"id": number, "answer": "a", "output": "a"} for number in numbers)
    assert [result.id for result in itertools.islice(results, 3)] == [0, 1, 2]
    assert next(numbers) < 20_000


def test_an_iterator_may_reuse_its_dict(same):
    row = {"answer": "1"}
    results = same.grade_many(row.update(output=output) or row for output in "010")
    assert [result.score for result in results] == [0, 1, 0]


def test_an_iterators_exception_reaches_the_caller(same):
    with pytest.raises(ZeroDivisionError):
        same.grade_many({"answer": 1 / number} for number in (1, 0))


def test_rows_are_joined_with_test_cases(examples):
    suite, data = examples / "suite/suite.yaml", examples / "suite/outputs.jsonl"
    grader, expected = Grader(suite), command_lines(suite, data)
    assert [result.to_json() for result in grader.stream_file(data)] == expected
    row, score = data.read_text().splitlines()[0], json.loads(expected[0])["score"]
    assert [result.score for result in [grader.grade(row), *grader.grade_many([row, row])]] == [score] * 3


def test_a_missing_file_is_named(same):
    with pytest.raises(FileNotFoundError, match=r"absent\.jsonl"):
        next(same.stream_file("absent.jsonl"))


def test_webassembly_compiles_in_the_library_and_the_command(wasm, tmp_path):
    three_quarters = b"\x44" + struct.pack("<d", 0.75)
    (tmp_path / "rows.jsonl").write_text("{}")
    assert Grader(wasm(three_quarters)).grade({}).score == 0.75
    assert json.loads(command_lines(wasm(three_quarters), tmp_path / "rows.jsonl")[0])["score"] == 0.75


def test_the_command_gives_its_exit_status():
    done = subprocess.run([sys.executable, "-m", "gradebox", "run", "absent.py", "-"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "absent.py" in done.stderr


def test_threads_share_a_grader(obedient):
    with ThreadPoolExecutor(8) as pool:
        scores = pool.map(lambda number: obedient.grade({"give": str(number)}).score, range(400))
    assert list(scores) == list(range(400))


def test_a_judge_is_reached_with_the_gil_released():
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            message = {"role": "assistant", "content": json.dumps({"result": 0.5, "steps": []})}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200 if self.headers["Authorization"] == "Bearer right" else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    config = {"type": "score_model", "model": "m", "input": [{"role": "user", "content": "{{ sample.output_text }}"}]}
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, row = f"http://127.0.0.1:{server.server_port}", {"output": "a"}
        grader = Grader(config, judge=Judge(base_url=url, api_key="right", timeout=20, retries=0))
        assert [grader.grade(row).score, grader.grade_many([row])[0].score] == [0.5, 0.5]
        with pytest.raises(FatalError, match="401"):
            asyncio.run(Grader(config, judge=Judge(base_url=url, api_key="wrong")).agrade(row))
        server.shutdown()


def test_cancelled_calls_give_their_sandboxes_back(obedient):
    async def main():
        sleeper = {"do": "time.sleep(100)"}
        # More calls than can be under way at once on any machine.
        calls = [asyncio.create_task(obedient.agrade(sleeper)) for _ in range(600)]
        calls.append(asyncio.create_task(obedient.agrade_many([sleeper] * 600)))
        await asyncio.sleep(0.5)
        for call in calls:
            call.cancel()
        return await asyncio.wait_for(obedient.agrade({}), 60)

    assert asyncio.run(main()).passed


def test_a_program_takes_input_and_files():
    code = "import helper; print(helper.twice(input())); open('out', 'w').write('done'); raise SystemExit(3)"
    ran = run_code(code, stdin="é", files={"helper.py": "def twice(x): return x * 2"}, fetch=["out", "absent"])
    assert (ran.ending, ran.exit_code, ran.ok, ran.stdout, ran.files) == ("exited", 3, False, "éé\n", {"out": b"done"})


def test_a_program_ends_at_its_limits():
    assert asyncio.run(arun_code("while True: pass", timeout=0.05)).ending == "time_limit"
    assert run_code("bytearray(1 << 29)", limits={"memory": "256 MiB"}).ending == "memory_limit"
    assert "ZeroDivisionError" in run_code("1 / 0 # \ud800").stderr
