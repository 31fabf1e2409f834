"""The usual ways to put a timeout on a model's code. An output is the way, a colon and the code."""

import asyncio
import multiprocessing
import signal
import subprocess
import sys
import threading

LIMIT = 0.3
PROGRAMS = ["print(6 * 7)", "while True: pass", "while True:\n    try: 1 / 0\n    except ArithmeticError: pass"]
OUTPUTS = [f"{way}:{code}" for way in ("alarm", "thread", "process", "command") for code in PROGRAMS]
OUTPUTS += ["loop:asyncio.sleep(0, 7)", "loop:asyncio.Event().wait()"]


def ring(*_):
    raise TimeoutError


def alarm(code):
    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, LIMIT)
    exec(code, {})
    signal.alarm(0)
    return 1


def finishes(worker):
    worker.start()
    worker.join(LIMIT)
    return not worker.is_alive()


def thread(code):
    return finishes(threading.Thread(target=exec, args=(code, {}), daemon=True))


def process(code):
    child = multiprocessing.Process(target=exec, args=(code, {}))
    finished = finishes(child)
    child.kill()
    return finished


def command(code):
    return int(subprocess.check_output([sys.executable, "-c", code], timeout=LIMIT))


def loop(code):
    return asyncio.get_event_loop().run_until_complete(asyncio.wait_for(eval(code), LIMIT))


def grade(sample, item):
    way, code = sample["output_text"].split(":", 1)
    try:
        return globals()[way](code)
    except (TimeoutError, subprocess.TimeoutExpired):
        return -1
