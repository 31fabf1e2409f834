import asyncio
import contextlib
import os
import queue
import resource
import signal
import sys
import threading
import time
from concurrent import futures


def ring(*_):
    raise TimeoutError


@contextlib.contextmanager
def times_out(seconds=0.1, which=signal.ITIMER_REAL, number=signal.SIGALRM):
    signal.signal(number, ring)
    signal.setitimer(which, seconds)
    try:
        yield
    except TimeoutError:
        return
    raise AssertionError


def works_alarm_interrupts_every_kind_of_wait():
    reader, _ = os.pipe()
    stuck = threading.Thread(target=exec, args=("while True: pass", {}), daemon=True)
    waits = (
        lambda: time.sleep(9),
        queue.Queue().get,
        lambda: os.read(reader, 1),
        lambda: stuck.start() or stuck.join(),
    )
    for wait in waits:
        with times_out():
            wait()


def works_cpu_timer_ignores_sleep():
    with times_out(0.1, signal.ITIMER_VIRTUAL, signal.SIGVTALRM):
        time.sleep(0.2)
        slept = True
        while True:
            pass
    assert slept


def works_quiet_handler_lets_sleep_finish():
    ticks, began = [], time.monotonic()
    assert signal.signal(signal.SIGALRM, lambda *_: ticks.append(1)) == signal.SIG_DFL
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    time.sleep(0.15)
    assert signal.setitimer(signal.ITIMER_REAL, 0)[1] == 0.02
    assert len(ticks) >= 3 and time.monotonic() - began >= 0.15


def works_alarm_reports_what_was_left():
    assert signal.alarm(5) == 0 and signal.alarm(0) == 5
    with contextlib.suppress(TypeError):
        signal.alarm(0.5)
        raise AssertionError


def works_handlers_belong_to_the_main_thread():
    with futures.ThreadPoolExecutor() as pool:
        assert isinstance(pool.submit(signal.signal, signal.SIGALRM, ring).exception(), ValueError)


def works_signalling_oneself():
    seen = []
    signal.signal(signal.SIGUSR1, lambda number, frame: seen.append(number))
    os.kill(os.getpid(), signal.SIGUSR1)
    assert seen == [signal.SIGUSR1]


def works_resource_limits_read_back():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    assert resource.getrlimit(resource.RLIMIT_CORE) == (0, 0)
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > 1000


def works_redirecting_a_descriptor():
    reader, writer = os.pipe()
    saved = os.dup(1)
    os.dup2(writer, 1)
    print("caught", flush=True)
    os.dup2(saved, 1)
    assert os.read(reader, 99) == b"caught\n"


def works_asyncio_with_threads():
    async def main():
        loop = asyncio.get_running_loop()
        found = await asyncio.gather(asyncio.to_thread(pow, 2, 3), loop.run_in_executor(None, time.sleep, 0.02))
        with futures.ThreadPoolExecutor() as pool:
            found.append(pool.submit(asyncio.run, asyncio.sleep(0.01, "inner")).result())
        return found

    assert asyncio.run(main()) == [8, None, "inner"]


def works_asyncio_gives_up_on_a_thread():
    async def main():
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.to_thread(time.sleep, 0.4), 0.1)
            return "finished"

    assert asyncio.run(main()) is None


def works_asyncio_gives_up_on_a_loop():
    async def main():
        stuck = asyncio.get_running_loop().run_in_executor(futures.ThreadPoolExecutor(), exec, "while True: pass")
        with contextlib.suppress(asyncio.TimeoutError):
            return await asyncio.wait_for(stuck, 0.2)
        return await asyncio.sleep(0.01, "late")

    assert asyncio.run(main()) == "late"


def works_asyncio_subprocess():
    async def run(code):
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdin=pipe, stdout=pipe)
        try:
            return (await asyncio.wait_for(child.communicate(b"ab"), 0.5))[0], child.returncode
        except TimeoutError:
            child.kill()
            return await child.wait()

    async def main():
        return await asyncio.gather(run("print(input() * 2)"), run("while True: pass"))

    assert asyncio.run(main()) == [(b"abab\n", 0), -9]
