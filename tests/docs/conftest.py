"""What a reader has: a folder, a shell, a model server and `gradebox serve`. `GRADEBOX` names the binary."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from pages import ROOT

BINARY = Path(os.environ.get("GRADEBOX", ROOT / "target/release/gradebox")).absolute()


class Model(BaseHTTPRequestHandler):
    """A judge that agrees to everything, in the form that it is asked for. All texts have the same embedding."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/embeddings":
            reply = {"data": [{"index": at, "embedding": [1, 0]} for at in range(len(request["input"]))]}
        else:
            content = json.dumps(self.fitting(request["response_format"]["json_schema"]["schema"]))
            reply = {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def fitting(self, schema):
        if "enum" in schema:
            return schema["enum"][0]
        if "properties" in schema:
            return {key: self.fitting(part) for key, part in schema["properties"].items()}
        return {"array": [], "boolean": True, "number": 1, "string": "It is right."}[schema["type"]]

    def log_message(self, *_):
        pass


class Shell:
    """Runs scripts as if they were typed into one terminal, so that `cd` and `export` last."""

    def __init__(self, folder, variables, addresses):
        self.folder, self.variables, self.addresses = folder, variables, addresses
        self.saved_variables = folder.with_name("variables")

    def local(self, text):
        """`text` with the test's own servers in place of those on the page. No other address may be left."""
        for shown, real in self.addresses.items():
            text = text.replace(shown, real)
        strangers = set(re.findall(r"https?://[\w.:@-]+", text)) - set(self.addresses.values())
        assert not strangers, "the tests have no server to stand in for these"
        return text

    def write(self, name, text):
        (self.folder / name).write_text(self.local(text))

    def run(self, script, *, check=True):
        """Gives what `script` printed on both streams."""
        start = f"trap 'env -0 > {self.saved_variables}' EXIT; set -o pipefail {'-e' if check else ''}"
        with subprocess.Popen(
            ["bash", "-c", f"{start}\n{self.local(script)}"],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as bash:
            try:
                printed, _ = bash.communicate(timeout=600)
            except BaseException:
                os.killpg(bash.pid, signal.SIGKILL)
                raise
        self.variables = dict(pair.split("=", 1) for pair in self.saved_variables.read_text().split("\0") if pair)
        self.folder = Path(self.variables["PWD"])
        assert not check or bash.returncode == 0, f"{script}\n{printed}"
        return printed


@pytest.fixture(scope="session")
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def variables(model, tmp_path_factory):
    """The home is new, so that added packages go nowhere else, but its cache is the usual one."""
    listed = subprocess.run([BINARY, "runtime", "list"], check=True, capture_output=True, text=True).stdout
    cache = Path(re.search(r"/.*/cache\b", listed)[0])
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    home, programs = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("bin")
    (home / "cache").symlink_to(cache)
    (programs / "gradebox").symlink_to(BINARY)
    return {name: value for name, value in os.environ.items() if not name.startswith(("GRADEBOX", "OPENAI"))} | {
        "PATH": f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "CHECKOUT": str(ROOT),
        "GRADEBOX_HOME": str(home),
        "OPENAI_API_KEY": "unchecked",
        "OPENAI_BASE_URL": f"{model}/v1",
    }


@pytest.fixture(scope="session")
def server(variables):
    command = [BINARY, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(json.loads(line)["url"] for line in process.stderr if line.startswith("{"))
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture
def shell(tmp_path, variables, model, server):
    folder = tmp_path / "work"
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("target", "*.wasm"))
    return Shell(folder, variables, {"http://localhost:8080": model, "http://127.0.0.1:8000": server})
