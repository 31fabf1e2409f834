import _thread
import contextlib
import contextvars
import ctypes
import logging
import os
import queue
import select
import sys
import threading
import time
from concurrent import futures


def started(target, *args):
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def spin():
    while True:
        pass


def job(n):
    while n < 0:
        pass
    return n * n


def works_result_after_a_short_sleep():
    box = []
    started(box.append, 1)
    time.sleep(0.01)
    assert box == [1]


def works_busy_wait_on_a_flag():
    box = []

    def late():
        time.sleep(0.05)
        box.append(1)

    thread = started(late)
    while not box:
        pass
    while thread.is_alive():
        pass


def works_counter_under_a_lock():
    lock, total = threading.RLock(), [0]

    def add():
        for _ in range(3):
            time.sleep(0.002)
            with lock, lock:
                total[0] += 1

    for thread in [started(add) for _ in range(5)]:
        thread.join()
    assert total == [15] and threading.active_count() == 1


def works_workers_with_join_and_then_sentinels():
    jobs, sums = queue.Queue(), []

    def work():
        total = 0
        while True:
            item = jobs.get()
            if item is None:
                break
            try:
                total += item
            finally:
                jobs.task_done()
        sums.append(total)

    threads = [started(work) for _ in range(3)]
    for _ in range(2):
        for n in range(10):
            jobs.put(n)
        jobs.join()
    for _ in threads:
        jobs.put(None)
    for thread in threads:
        thread.join()
    assert len(sums) == 3 and sum(sums) == 90


def works_producer_and_consumer_on_a_small_queue():
    belt, seen = queue.Queue(2), []

    class Consumer(threading.Thread):
        def run(self):
            while (item := belt.get(timeout=5)) is not None:
                seen.append(item)

    def produce():
        for n in range(50):
            belt.put(n)
        belt.put(None)

    consumer = Consumer()
    consumer.start()
    started(produce).join()
    consumer.join()
    assert seen == list(range(50))


def works_main_feeds_a_daemon():
    asks, answers = queue.SimpleQueue(), queue.Queue()

    def serve():
        while True:
            try:
                answers.put(asks.get(timeout=0.02) + 1)
            except queue.Empty:
                continue

    started(serve)
    for n in range(3):
        time.sleep(0.05)
        asks.put(n)
        assert answers.get() == n + 1


def works_sleepers_wake_in_order_and_together():
    order, began = [], time.monotonic()

    def nap(seconds):
        time.sleep(seconds)
        order.append(seconds)

    for thread in [started(nap, it) for it in (0.1, 0.3, 0.2)]:
        thread.join()
    assert order == [0.1, 0.2, 0.3] and time.monotonic() - began < 0.55


def works_heartbeat_until_stopped():
    stop, beats = threading.Event(), []

    def beat():
        while not stop.wait(0.02):
            beats.append(1)

    thread = started(beat)
    time.sleep(0.15)
    stop.set()
    thread.join()
    assert len(beats) >= 3


def works_condition_and_barrier():
    changed, barrier, log = threading.Condition(), threading.Barrier(3), []

    def wait():
        with changed:
            changed.wait_for(lambda: len(log) == 3)
            log.append("seen")

    def meet():
        place = barrier.wait()
        with changed:
            log.append(place)
            changed.notify_all()

    for thread in [started(wait)] + [started(meet) for _ in range(3)]:
        thread.join()
    assert sorted(log[:3]) == [0, 1, 2] and log[3] == "seen"


def works_identity_and_local_state():
    class Settings(threading.local):
        def __init__(self, level):
            self.level = level

    settings, variable, seen = Settings(1), contextvars.ContextVar("v", default=0), []
    settings.level = 2
    variable.set(2)

    def look():
        seen.append((settings.level, variable.get(), threading.current_thread().name, threading.get_ident()))
        settings.level = 3
        logging.getLogger("quiet").warning("from a thread")

    thread = started(look)
    thread.join()
    assert seen == [(1, 0, "Thread-1 (look)", thread.ident)] and settings.level == 2
    assert threading.current_thread() is threading.main_thread()


def works_exception_goes_to_the_hook():
    seen = []
    threading.excepthook = lambda it: seen.append(it.exc_type)
    started(lambda: 1 / 0).join()
    assert seen == [ZeroDivisionError]


def works_deep_recursion_in_a_big_stack():
    sys.setrecursionlimit(10**6)
    threading.stack_size(1 << 27)
    box = []

    def down(n):
        return n and down(n - 1) + 1

    started(lambda: box.append(down(100_000))).join()
    assert box == [100_000]


def works_timer_fires_or_is_cancelled():
    fired = []
    threading.Timer(0.05, fired.append, [1]).start()
    cancelled = threading.Timer(0.1, fired.append, [2])
    cancelled.start()
    time.sleep(0.07)
    cancelled.cancel()
    time.sleep(0.1)
    assert fired == [1] and not cancelled.is_alive()


def works_timer_interrupts_main():
    threading.Timer(0.1, _thread.interrupt_main).start()
    with contextlib.suppress(KeyboardInterrupt):
        spin()


def works_watchdog_thread_interrupts_main():
    done = threading.Event()

    def watch():
        if not done.wait(0.2):
            _thread.interrupt_main()

    started(watch)
    with contextlib.suppress(KeyboardInterrupt):
        spin()


def works_stuck_thread_runs_no_cleanup():
    log = []

    def stubborn():
        try:
            while True:
                with contextlib.suppress(BaseException):
                    spin()
        finally:
            log.append("cleanup")

    thread = started(stubborn)
    thread.join(0.2)
    assert thread.is_alive() and not log


def works_quick_threads_finish_beside_stuck_ones():
    results = queue.Queue()
    threads = [started(lambda n=n: results.put(job(n))) for n in (-1, 2, -1, 3)]
    for thread in threads:
        thread.join(0.2)
    assert [it.is_alive() for it in threads] == [True, False, True, False]
    assert results.get(timeout=0.2) + results.get(timeout=0.2) == 13


def works_sleeping_code_times_out():
    for code in ("import time\ntime.sleep(30)", "import time\nwhile True: time.sleep(0.01)", "pass"):
        thread = started(exec, code, {})
        thread.join(0.2)
        assert thread.is_alive() == (code != "pass")


def works_polling_a_slow_thread():
    thread = started(sum, range(3_000_000))
    while thread.is_alive():
        thread.join(0.01)


def works_pool_map_and_as_completed():
    with futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(300))) == [n * n for n in range(300)]
        naps = {pool.submit(time.sleep, it): it for it in (0.2, 0.1, 0.01)}
        assert [naps[it] for it in futures.as_completed(naps)] == [0.01, 0.1, 0.2]
        assert isinstance(pool.submit(job, None).exception(), TypeError)


def works_pool_with_one_stuck_job():
    pool = futures.ThreadPoolExecutor(2)
    done, stuck = futures.wait([pool.submit(job, n) for n in (1, -1, 2, 3, 4)], timeout=0.3)
    assert sorted(it.result() for it in done) == [1, 4, 9, 16] and len(stuck) == 1
    assert pool.submit(job, 5).result(timeout=0.3) == 25
    pool.shutdown(wait=False)


def works_single_worker_stays_stuck():
    pool, late = futures.ThreadPoolExecutor(1), 0
    for future in [pool.submit(job, n) for n in (1, -1, 2, 3)]:
        try:
            future.result(timeout=0.15)
        except futures.TimeoutError:
            late += 1
    assert late == 3


def works_bare_thread():
    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(done.release, ())
    assert done.acquire(timeout=1)


def unsupported_joining_a_thread_that_was_stopped():
    stop = []

    def until_stopped():
        while not stop:
            pass

    thread = started(until_stopped)
    thread.join(0.1)
    stop.append(1)
    thread.join(1)
    assert not thread.is_alive()


def unsupported_raising_in_another_thread():
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_long(started(spin).ident), ctypes.py_object(SystemExit))


def unsupported_taking_turns_inside_for_loops():
    asks, answers = queue.Queue(), queue.Queue()

    def serve():
        for ask in iter(asks.get, None):
            answers.put(ask)

    started(serve)
    for n in range(2):
        asks.put(n)
        assert answers.get(timeout=1) == n


def works_a_pipe_that_fills_just_as_all_threads_go_idle():
    from _gradebox.adapters.system import scheduler

    (reader, writer), idle = os.pipe(), scheduler._idle

    def fill_first(*arguments):
        os.write(writer, b"x")
        idle(*arguments)

    scheduler._idle = fill_first
    started(threading.Event().wait)
    assert select.select([reader], [], [])[0] == [reader]


def unsupported_continuing_under_a_builtin():
    thread = started(lambda: sorted([0.15, 0.15], key=lambda it: time.sleep(it) or 0))
    time.sleep(0.2)
    thread.join()
