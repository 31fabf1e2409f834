"""Measures `gradebox serve` on loopback, and checks every reward that it gives.

rate: wrk against the json_fields grader, beside `run` on one job. loops: a quick grader's latency among ten endless
loops. mix: good and hostile requests for some minutes, with the server's memory over time (Linux only).
"""

import argparse
import contextlib
import http.client
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import rows
from per_row import time_gradebox

RUN = "/v1/fine_tuning/alpha/graders/run"
JSON_FIELDS = Path(__file__).parent / "graders/json_fields.py"
DISTINCT_GRADERS = 5000


class Server:
    def __init__(self, pid: int, port: int) -> None:
        self.pid, self.port = pid, port

    def begin(self, body: object, path: str = RUN) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        return connection

    def post(self, body: object, path: str = RUN) -> Any:
        with contextlib.closing(self.begin(body, path)) as connection:
            return json.load(connection.getresponse())

    def memory(self) -> str:
        """Snapshots are files in memory, which a process's resident size leaves out."""
        process = Path(f"/proc/{self.pid}")
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        descriptors, snapshots = list((process / "fd").iterdir()), 0
        for descriptor in descriptors:
            with contextlib.suppress(FileNotFoundError):
                snapshots += descriptor.stat().st_blocks * 512 if "memfd" in str(descriptor.readlink()) else 0
        own = int(status["RssAnon"].split()[0]) >> 10
        return f"{own} MiB of its own, {snapshots >> 20} MiB of snapshots, {len(descriptors)} descriptors"


@contextlib.contextmanager
def serving(gradebox: str) -> Iterator[Server]:
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "w") as written:
        process = subprocess.Popen([gradebox, "serve", "--listen", "127.0.0.1:0"], stderr=written)
        try:
            while not (line := log.readline()).startswith("{"):
                assert process.poll() is None, "the server did not start"
                time.sleep(0.05)
            yield Server(process.pid, int(json.loads(line)["url"].rsplit(":", 1)[1]))
        finally:
            process.terminate()
        assert process.wait() == 0, "the server crashed"


def python(body: str, number: int = 0, **limits: str) -> dict[str, Any]:
    grader = {"type": "python", "source": f"import time\ndef grade(sample, item):\n    {body}\n", "limits": limits}
    return {"grader": grader, "model_sample": "", "item": {"n": number}}


def json_fields() -> dict[str, Any]:
    row = json.loads(next(rows.make(1)))
    grader = {"type": "python", "source": JSON_FIELDS.read_text()}
    return {"grader": grader, "model_sample": row["sample"]["output_text"], "item": row["item"]}


def rate(gradebox: str, seconds: int) -> None:
    _, per_row, scores = time_gradebox(gradebox, JSON_FIELDS)
    print(f"run --jobs 1: {1 / per_row:,.0f} rows a second")
    with serving(gradebox) as server, tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        assert all(server.post(json_fields())["reward"] == scores[0] for _ in range(500))
        script.write(f"""
            wrk.method, wrk.body = "POST", [==[{json.dumps(json_fields())}]==]
            wrk.headers["Content-Type"] = "application/json"
            function done(summary, latency)
              local failed = 0
              for _, count in pairs(summary.errors) do failed = failed + count end
              print(summary.requests / summary.duration * 1e6, latency:percentile(50), latency:percentile(99), failed)
            end""")
        script.flush()
        for connections in (1, 16, 64):
            options = ["-t1", f"-c{connections}", f"-d{seconds}s", "-s", script.name]
            printed = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{server.port}{RUN}"], text=True)
            each_second, p50, p99, failed = map(float, printed.splitlines()[-1].split())
            assert not failed, printed
            print(
                f"{connections:>3} connections: {each_second:,.0f} a second ({each_second * per_row:.0%} of run),"
                f" p50 {p50 / 1000:.2f} ms, p99 {p99 / 1000:.2f} ms"
            )


def loops(gradebox: str, seconds: int) -> None:
    with serving(gradebox) as server:
        looping = [server.begin(python(f"while True: {number}")) for number in range(10)]
        time.sleep(1)
        times, end = [], time.monotonic() + seconds
        while (began := time.monotonic()) < end:
            assert server.post(python("return 0.5"))["reward"] == 0.5
            times.append((time.monotonic() - began) * 1000)
        print(f"among ten loops: p50 {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms of {len(times)}")
        for connection in looping:
            connection.close()


def mix(gradebox: str, seconds: int) -> None:
    def scores(request: object, reward: float, failure: str = "") -> bool:
        reply = server.post(request)
        errors = reply["metadata"]["errors"]
        flagged = failure in errors["python_grader_runtime_error_details"] if failure else not any(errors.values())
        return bool(reply["reward"] == reward and flagged)

    def good(number: int) -> bool:
        return scores(python("return item['n']", number), number)

    def distinct(number: int) -> bool:
        return scores(python(f"return {number % DISTINCT_GRADERS}"), number % DISTINCT_GRADERS)

    def endless(_: int) -> bool:
        return scores(python("while True: pass", time="500ms"), 0, "time limit")

    def hog(_: int) -> bool:
        return scores(python("[b'x' * (32 << 20) + bytes(n) for n in range(999)]", memory="512 MiB"), 0, "memory limit")

    def dropped(number: int) -> bool:
        with contextlib.closing(server.begin(python("while True: pass" if number % 2 else "time.sleep(99)"))):
            time.sleep(number % 50 / 1000)
        return True

    def program(number: int) -> bool:
        reply = server.post({"language": "python", "code": "print(input())", "stdin": str(number)}, "/run_code")
        return bool(reply["run_result"]["stdout"] == f"{number}\n")

    def repeat(kind: Callable[[int], bool]) -> Counter[tuple[str, bool]]:
        numbers = itertools.takewhile(lambda _: time.monotonic() < end, counters[kind])
        return Counter((kind.__name__, kind(number)) for number in numbers)

    clients = [good] * 4 + [distinct] * 8 + [endless, endless, hog, hog, dropped, dropped, program]
    counters = {kind: itertools.count() for kind in clients}
    with serving(gradebox) as server, ThreadPoolExecutor(len(clients)) as pool:
        end = time.monotonic() + seconds
        running = [pool.submit(repeat, kind) for kind in clients]
        for tenth in range(1, 11):
            time.sleep(seconds / 10)
            print(f"{tenth * seconds / 10:>4.0f} s: {server.memory()}", flush=True)
        counts = sum((client.result() for client in running), Counter[tuple[str, bool]]())
        time.sleep(1)
        print(f"  idle: {server.memory()}")
    for (kind, right), count in sorted(counts.items()):
        print(f"{count:>9,} {kind}{'' if right else ' WRONG'}")
    if not all(right for _, right in counts):
        sys.exit(1)


def main() -> None:
    measures = {"rate": (rate, 10), "loops": (loops, 10), "mix": (mix, 300)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=["rate", "loops"], help="any of rate, loops and mix")
    parser.add_argument("--gradebox", default="target/release/gradebox")
    parser.add_argument("--seconds", type=int, help="for each measure (default: 10, or 300 for mix)")
    arguments = parser.parse_args()
    for name in arguments.measures:
        measure, seconds = measures[name]
        measure(arguments.gradebox, arguments.seconds or seconds)


if __name__ == "__main__":
    main()
