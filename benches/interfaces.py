"""Times each type of grader through the command line, HTTP and Python, beside a peer, and checks that the scores agree.

All of it runs on one core, but for the model server. Run it with a Python that has the wheel and the peers' libraries.
"""

import argparse
import base64
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import peers
from cases import CASES, Case, Row
from gradebox import Grader
from serve import RUN, serving


class Size(NamedTuple):
    bytes: int
    distinct_rows: int
    rows: int


SIZES = {"1 kB": Size(1000, 1000, 100_000), "1 MB": Size(1_000_000, 4, 400)}
#: Under the server's limit on a body.
REQUEST_BYTES = 20_000_000

T = TypeVar("T")
#: The seconds that some rows took, and their scores.
Timed = tuple[float, list[float]]


def repeated(some: list[T], count: int) -> Iterator[T]:
    return islice(cycle(some), count)


class CommandLine:
    def __init__(self, gradebox: str, config: Row, rows: list[Row]) -> None:
        self.gradebox, self.config, self.lines = gradebox, config, [f"{json.dumps(row)}\n" for row in rows]

    def one(self) -> float:
        return self.many(1)[0]

    def many(self, count: int) -> Timed:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "grader.json").write_text(json.dumps(self.config))
            with Path(folder, "rows.jsonl").open("w") as data:
                data.writelines(repeated(self.lines, count))
            began = time.perf_counter()
            command = [self.gradebox, "run", "grader.json", "rows.jsonl", "--out", "results.jsonl"]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            took = time.perf_counter() - began
            with Path(folder, "results.jsonl").open() as results:
                return took, [json.loads(line)["score"] for line in results]


class Http:
    def __init__(self, port: int, config: Row, rows: list[Row]) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.config, self.lines = json.dumps(config), [json.dumps(row) for row in rows]
        single = {"grader": config, "item": rows[0]["item"], "model_sample": rows[0]["sample"]["output_text"]}
        self.single = json.dumps(single).encode()

    def post(self, path: str, body: bytes) -> tuple[float, bytes]:
        began = time.perf_counter()
        self.connection.request("POST", path, body, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return time.perf_counter() - began, answer

    def one(self) -> float:
        return self.post(RUN, self.single)[0]

    def many(self, count: int) -> Timed:
        total, scores, unsent = 0.0, [], repeated(self.lines, count)
        while lines := list(islice(unsent, REQUEST_BYTES // len(self.lines[0]))):
            took, answer = self.post("/v1/grade", f'{{"grader": {self.config}, "rows": [{",".join(lines)}]}}'.encode())
            total += took
            scores += [json.loads(line)["score"] for line in answer.splitlines()]
        return total, scores


class Python:
    def __init__(self, config: Row, rows: list[Row]) -> None:
        self.grader, self.rows = Grader(config), rows

    def one(self) -> float:
        began = time.perf_counter()
        self.grader.grade(self.rows[0])
        return time.perf_counter() - began

    def many(self, count: int) -> Timed:
        began = time.perf_counter()
        scores = [result.score for result in self.grader.grade_many(repeated(self.rows, count))]
        return time.perf_counter() - began, [score for score in scores if score is not None]


def median_of(timed: Callable[[], float]) -> float:
    times = [timed() for _ in range(3)]
    while sum(times) < 0.2:
        times.append(timed())
    return statistics.median(times)


def shown(seconds: float) -> str:
    micros = seconds * 1e6
    return f"{micros:.1f}" if micros < 10 else f"{micros:,.0f}"


def measure(args: argparse.Namespace, port: int, case: Case, size: Size) -> list[str]:
    rows = case.rows(size.distinct_rows, size.bytes)
    command = CommandLine(args.gradebox, case.config, rows)
    fronts = (command, Http(port, case.config, rows), Python(case.config, rows))
    singles = [median_of(front.one) for front in fronts]
    runs = [front.many(size.rows) for front in fronts]
    if not all(len(scores) == size.rows and scores == runs[0][1] for _, scores in runs):
        sys.exit("the interfaces' scores differ")
    each = [took / size.rows for took, _ in runs]
    theirs = peers.measure(case.peer, case.source, command.lines, runs[0][1])
    assert theirs, f"{case.peer} failed"
    peer = f"{case.peer} {shown(theirs)} ({theirs / each[0]:.1f}x)"
    return [*map(shown, singles), *map(shown, each), peer]


@contextlib.contextmanager
def model_server() -> Iterator[None]:
    with subprocess.Popen([sys.executable, Path(__file__).with_name("model_server.py")], stdout=subprocess.PIPE) as it:
        assert it.stdout
        os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{int(it.stdout.readline())}/v1", OPENAI_API_KEY="unused")
        try:
            yield
        finally:
            it.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradebox", type=os.path.abspath)
    parser.add_argument("cases", nargs="*", default=list(CASES), help="names from cases.py")
    parser.add_argument("--wasm", type=Path, help="the module built from examples/wasm/rust, for the wasm case")
    parser.add_argument("--size", action="append", choices=SIZES)
    args = parser.parse_args()
    if "wasm" in args.cases:
        if not args.wasm:
            parser.error("the wasm case needs --wasm")
        CASES["wasm"].config["base64"] = base64.b64encode(args.wasm.read_bytes()).decode()

    print("| Grader | Row | One: command | HTTP | Python | Each: command | HTTP | Python | Peer |")
    print("|---|---|" + "---:|" * 6 + "---|")
    *others, own = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [own])
    with model_server():
        os.sched_setaffinity(0, [own])
        with serving(args.gradebox) as server:
            for size in args.size or SIZES:
                for name in args.cases:
                    cells = measure(args, server.port, CASES[name], SIZES[size])
                    print("|", " | ".join([name, size, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
