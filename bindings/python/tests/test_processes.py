import asyncio
import gc
import multiprocessing
import pickle
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from gradebox import ConfigError, FatalError, Grader, run_code

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

LOOP = {"do": "while True: pass"}


def in_fork(work):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(120), "the child hung"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def test_an_endless_loop_in_a_forked_child_ends_in_time_limit(hurried):
    def kinds():
        results = [hurried.grade(LOOP), *hurried.grade_many([LOOP]), asyncio.run(hurried.agrade(LOOP))]
        return [result.error.kind for result in results] + [run_code(LOOP["do"], timeout=0.05).ending]

    assert kinds() == ["time_limit"] * 4
    assert in_fork(lambda: kinds() + in_fork(kinds)) == ["time_limit"] * 8
    assert hurried.grade({}).passed


def test_forking_while_other_threads_grade(obedient):
    stop = threading.Event()

    def busy():
        while not stop.is_set():
            obedient.grade_many([{}] * 50)
            obedient.grade({})

    thread = threading.Thread(target=busy)
    thread.start()
    try:
        assert [in_fork(lambda: obedient.grade_many([{"give": "2"}])[0].score) for _ in range(8)] == [2] * 8
    finally:
        stop.set()
        thread.join()


def test_a_stream_stays_with_the_parent(obedient):
    stream = obedient.stream([{}] * 20_000)
    next(stream)

    def go_on():
        with pytest.raises(FatalError, match="before a fork"):
            list(stream)
        gc.collect()
        return obedient.grade({}).score

    assert in_fork(go_on) == 1
    assert sum(result.passed for result in stream) == 19_999


def test_a_pickle_carries_the_graders_files(examples, tmp_path, monkeypatch):
    shutil.copytree(examples / "suite", tmp_path / "suite")
    monkeypatch.chdir(tmp_path)
    grader = Grader("suite/suite.yaml")
    row = (examples / "suite/outputs.jsonl").read_text().splitlines()[0]
    shutil.rmtree("suite")
    monkeypatch.chdir("/")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(grader.grade, [row]) == grader.grade(row)


def test_a_pickle_keeps_the_settings(hurried):
    assert pickle.loads(pickle.dumps(hurried)).grade(LOOP).error.kind == "time_limit"


def test_code_named_by_absolute_path_may_not_change(tmp_path):
    code, config = tmp_path / "code.py", tmp_path / "config.yaml"
    code.write_text("def grade(sample, item): return 1")
    config.write_text(f"type: python\npath: {code}")
    saved = pickle.dumps(Grader(config))
    assert pickle.loads(saved).grade({}).score == 1
    code.write_text("def grade(sample, item): return 0")
    with pytest.raises(ConfigError, match="has changed"):
        pickle.loads(saved).grade({})


@pytest.mark.parametrize(
    "call",
    [
        "grader.grade({'do': 'while True: pass'})",
        "grader.grade({'do': 'import time; time.sleep(999)'})",
        "grader.grade_many([{'do': 'while True: pass'}] * 99)",
        "asyncio.run(grader.agrade({'do': 'while True: pass'}))",
        "gradebox.run_code('while True: pass', limits=limits)",
    ],
)
def test_ctrl_c_stops_a_call_and_the_grader_goes_on(call):
    script = f"""
import asyncio, gradebox, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
limits = {{"time": "1h"}}
grader = gradebox.Grader.from_source("def grade(sample, item): return exec(item['do']) or 1", limits=limits)
try:
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    {call}
except KeyboardInterrupt:
    print(grader.grade_many([{{"do": ""}}])[0].status)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "pass\n"


def test_ctrl_c_stops_the_command(examples):
    command = [sys.executable, "-m", "gradebox", "run", examples / "arithmetic.py", "-", "--out", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdin.write((examples / "arithmetic.jsonl").read_bytes())
        child.stdin.flush()
        assert child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130
        assert b"Traceback" not in child.stderr.read()


@pytest.mark.parametrize("trap", [b"\0", b"\x41\x7f\x2b\0\0"], ids=["unreachable", "out of bounds"])
def test_a_trap_is_contained_after_another_library_takes_the_fault_signals(wasm, trap):
    script = f"""
import faulthandler, gradebox
grader = gradebox.Grader({str(wasm(trap))!r})
faulthandler.enable()
print(grader.grade({{}}).error.kind)
faulthandler.disable()
print(grader.grade_many([{{}}])[0].error.kind)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "exception\n" * 2


def test_exiting_with_work_under_way_is_quiet():
    script = """
import asyncio, gradebox, threading
grader = gradebox.Grader.from_source("def grade(sample, item): return 1")
async def forever():
    while True:
        await asyncio.gather(*[grader.agrade({}) for _ in range(50)])
threading.Thread(target=asyncio.run, args=[forever()], daemon=True).start()
threading.Thread(target=grader.grade_many, args=[[{}] * 10**6], daemon=True).start()
stream = grader.stream([{}] * 10**6)
next(stream)
"""
    for _ in range(8):
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, b"")
