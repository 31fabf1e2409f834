import contextlib
import ctypes
import multiprocessing as mp
import os
import queue
import resource
import signal
import sys
import time
from concurrent import futures

STATE = []


def job(n):
    while n < 0:
        pass
    return n * n


def report(results, n):
    results.put(n)


def exit_code(target, *args):
    child = mp.Process(target=target, args=args)
    child.start()
    child.join(5)
    return child.exitcode


def works_changes_stay_in_the_child():
    here, there = mp.Pipe()

    def work():
        STATE.append(there.recv())
        there.send((STATE, os.getppid(), mp.current_process().name))

    STATE.append(1)
    here.send(2)
    assert exit_code(work) == 0
    assert here.recv() == ([1, 2], os.getpid(), "Process-1") and STATE == [1]


def works_exit_codes():
    assert exit_code(sys.exit, 3) == 3
    assert exit_code(job, None) == 1
    assert exit_code(os.abort) == -6
    assert exit_code(lambda: signal.setitimer(signal.ITIMER_REAL, 0.05) and time.sleep(9)) == -14


def works_cpu_limit():
    assert exit_code(lambda: resource.setrlimit(resource.RLIMIT_CPU, (1, 2)) or job(-1)) == -signal.SIGXCPU


def works_terminate():
    child = mp.get_context("fork").Process(target=job, args=(-1,), daemon=True)
    child.start()
    child.join(0.1)
    assert child.is_alive() and mp.active_children() == [child]
    child.terminate()
    child.join()
    assert child.exitcode == -15


def works_many_children_in_turn():
    for n in range(40):
        results = mp.Queue()
        assert exit_code(report, results, n) == 0
        assert results.qsize() == 1 and results.get() == n and results.empty()
    with contextlib.suppress(queue.Empty):
        results.get(timeout=0.01)
        raise AssertionError


def works_value_array_and_event():
    total, slots, go = mp.Value("i", 0), mp.Array("d", 3), mp.Event()

    def add(n):
        go.wait()
        for _ in range(50):
            with total.get_lock():
                total.value += 1
        slots[n] = n / 2

    children = [mp.Process(target=add, args=(n,)) for n in range(3)]
    for child in children:
        child.start()
    go.set()
    for child in children:
        child.join()
    assert total.value == 150 and slots[:] == [0, 0.5, 1] and list(slots) == slots[:]


def works_values_of_ctypes():
    assert mp.Value(ctypes.c_bool, 2).value is True and mp.Value(ctypes.c_double, 1).value == 1.0


def works_manager():
    with mp.Manager() as manager:
        table, space, results = manager.dict(a=[]), manager.Namespace(), manager.Queue()

        def work():
            table["a"].append("lost")
            table["b"] = space.n = 2

        assert exit_code(work) == 0
        assert dict(table) == {"a": [], "b": 2} and space.n == 2 and table.get("c") is None
        items = same = manager.list([1])
        items *= 2
        assert list(same) == [1, 1]
        with mp.Pool(2) as pool:
            pool.starmap(report, [(results, 1), (results, 2)])
        assert results.get() + results.get() == 3


def works_killing_a_child_that_is_writing():
    items = mp.Manager().list()

    def fill():
        while True:
            items.append(1)

    child = mp.Process(target=fill)
    child.start()
    child.join(0.2)
    child.kill()
    assert items[0] == 1


def works_pool():
    with mp.Pool(3) as pool:
        assert pool.map(job, range(20)) == [n * n for n in range(20)]
        assert sorted(pool.imap_unordered(job, range(5))) == [0, 1, 4, 9, 16]
        with contextlib.suppress(mp.TimeoutError):
            pool.apply_async(job, (-1,)).get(0.2)
            raise AssertionError
        with contextlib.suppress(TypeError):
            pool.apply(job, (None,))
            raise AssertionError
        assert pool.apply_async(job, (3,)).get(1) == 9


def works_pool_close_and_join():
    pool = mp.Pool(2, maxtasksperchild=1)
    results = [pool.apply_async(job, (n,)) for n in range(4)]
    pool.close()
    pool.join()
    assert [it.get() for it in results] == [0, 1, 4, 9]


def works_process_pool_executor():
    with futures.ProcessPoolExecutor(2) as pool:
        assert list(pool.map(job, range(10))) == [n * n for n in range(10)]
        assert pool.submit(lambda: 1).exception() is not None
        with contextlib.suppress(futures.TimeoutError):
            pool.submit(time.sleep, 0.4).result(timeout=0.1)
            raise AssertionError
    with futures.ProcessPoolExecutor(1) as pool:
        assert isinstance(pool.submit(os._exit, 1).exception(), futures.BrokenExecutor)


def works_children_of_threads():
    def run(n):
        child = mp.Process(target=job, args=(n,))
        child.start()
        child.join(0.3)
        alive = child.is_alive()
        child.kill()
        return alive

    with futures.ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, (1, -1, 2))) == [False, True, False]


def unsupported_bare_fork():
    if not os.fork():
        os._exit(0)
