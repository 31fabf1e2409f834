import contextlib
import os
import pathlib
import platform
import resource
import shutil
import signal
import subprocess
import sys
import threading
from concurrent import futures

PIPE = subprocess.PIPE


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def works_arguments_folder_and_environment():
    os.mkdir("inner")
    pathlib.Path("inner/helper.py").write_text("N = 7")
    script = "import helper, os, sys\nprint(helper.N, sys.argv, os.environ['K'], os.path.basename(os.getcwd()))"
    pathlib.Path("inner/main.py").write_text(script)
    done = python("-u", "-W", "ignore", "main.py", "-c", "x", cwd="inner", env={**os.environ, "K": "v"})
    assert done.stdout == "7 ['main.py', '-c', 'x'] v inner\n", done


def works_module_and_standard_input():
    assert python("-m", "json.tool", "--compact", input='{"a": 1}').stdout == '{"a":1}\n'
    assert python(input="print(__name__)").stdout == python("-", input="print(__name__)").stdout == "__main__\n"
    pathlib.Path("test_it.py").write_text("import unittest\nclass T(unittest.TestCase):\n def test(self): assert 0")
    done = python("-m", "unittest", "-q", "test_it")
    assert done.returncode == 1 and "FAILED (failures=1)" in done.stderr, done


def works_ways_to_end():
    endings = {
        "exit()": (0, ""),
        "raise SystemExit(259)": (3, ""),
        "import sys; sys.exit('why')": (1, "why\n"),
        "import os; os.kill(os.getpid(), 9)": (-9, ""),
        "import atexit, sys; atexit.register(sys.stderr.write, 'bye')": (0, "bye"),
        "import sys, threading; threading.Thread(target=sys.stderr.write, args=['late']).start()": (0, "late"),
        "import sys; open(2, 'w', closefd=False).write('unflushed')": (0, "unflushed"),
        "write = open(2, 'w', closefd=False).write; write('kept')": (0, "kept"),
    }
    for code, ending in endings.items():
        done = python("-c", code)
        assert (done.returncode, done.stderr) == ending, done
    assert python("missing.py").returncode == 2
    lines = python("-c", "1 / 0").stderr.splitlines()
    assert lines[1:] == ['  File "<string>", line 1, in <module>', "ZeroDivisionError: division by zero"], lines
    assert "Traceback" not in python("-c", "def").stderr


def works_large_input_and_output():
    text = "x" * (20 << 20)
    assert python("-c", "import sys; sys.stdout.write(sys.stdin.read())", input=text).stdout == text
    assert python("-c", "pass", input=text).returncode == 0


def works_timeout_keeps_flushed_output():
    try:
        python("-c", "print('so far', flush=True)\nwhile True: pass", timeout=0.5)
    except subprocess.TimeoutExpired as error:
        assert error.stdout == b"so far\n"
    else:
        raise AssertionError


def works_conversation_and_group_kill():
    code = "while True: print(int(input()) + 1, flush=True)"
    with subprocess.Popen(["python3", "-c", code], stdin=PIPE, stdout=PIPE, bufsize=0, preexec_fn=os.setsid) as child:
        for n in range(3):
            child.stdin.write(b"%d\n" % n)
            assert int(child.stdout.readline()) == n + 1
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.05)
        assert child.poll() is None
        os.killpg(os.getpgid(child.pid), signal.SIGTERM)
    assert child.returncode == -15


def works_timer_kills_the_child():
    child = subprocess.Popen([sys.executable, "-c", "while True: pass"], stdout=PIPE)
    threading.Timer(0.2, child.kill).start()
    assert child.communicate() == (b"", None) and child.returncode == -9


def works_limits_set_before_the_program_starts():
    done = python("-c", "while True: pass", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (1, 1)))
    assert done.returncode == -9 and resource.getrlimit(resource.RLIMIT_CPU)[0] == resource.RLIM_INFINITY


def works_memory_limit_of_a_child():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))

    assert python("-c", "bytearray(50 << 20)", preexec_fn=limit).returncode == 0
    assert python("-c", "bytearray(200 << 20)", preexec_fn=limit).stderr.endswith("MemoryError\n")


def works_from_a_thread_pool():
    def run(code):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return python("-c", code, timeout=0.6).stdout

    with futures.ThreadPoolExecutor(4) as pool:
        codes = ["print(1)", "while True: pass", "while True: pass", "print(2)"]
        assert list(pool.map(run, codes, timeout=1)) == ["1\n", None, None, "2\n"]


def works_simple_shell_commands():
    pathlib.Path("in.txt").write_text("4")
    assert (
        os.system("""K=2 python3 -c "import os; print(input() + os.environ['K']); exit(3)" <in.txt >out 2>&1""") == 768
    )
    assert pathlib.Path("out").read_text() == "42\n"
    assert subprocess.getoutput("python3 -c 'print(\"a > b\")'") == "a > b"
    assert os.popen("python3 -c 'print(5)'").read() == "5\n"
    assert subprocess.run("no-such-program 2>/dev/null", shell=True).returncode == 127


def works_missing_programs():
    assert shutil.which("python3") and isinstance(platform.processor(), str)
    for words, options in ((["no-such-program"], {}), ([sys.executable], {"cwd": "nowhere"})):
        with contextlib.suppress(FileNotFoundError):
            subprocess.run(words, **options)
            raise AssertionError


def unsupported_another_program():
    with contextlib.suppress(BaseException):
        subprocess.run(["ls"])


def unsupported_a_pipeline():
    os.system("python3 -c 'print(1)' | cat")
