"""The built binary, serving on loopback with a scripted model server behind it. `GRADEBOX` names the binary."""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

BINARY = os.environ.get("GRADEBOX", Path(__file__).parents[2] / "target/release/gradebox")
KEY = "a-key-for-tests"


class Model(BaseHTTPRequestHandler):
    """As a judge it does what the JSON in the last message says. Each text's embedding is one of two, 0.6 apart."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.embed(request) if self.path == "/v1/embeddings" else self.judge(request)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({**body, "model": request["model"] + "-dated"}).encode())

    def embed(self, request):
        vectors = [[3, 4] if "unopened item" in text else [1, 0] for text in request["input"]]
        return 200, {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]}

    def judge(self, request):
        order = json.loads(re.search(r'{"(result|refusal|status|fact_1)".*}', request["messages"][-1]["content"])[0])
        message = {"content": json.dumps(order), "refusal": order.get("refusal")}
        choice = {"message": message, "finish_reason": order.get("finish", "stop")}
        usage = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
        return order.get("status", 200), {"choices": [choice], "usage": usage}

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        variables = {
            "GRADEBOX_API_KEY": KEY,
            "OPENAI_API_KEY": "unchecked",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
        }
        command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--judge-retries", "0"]
        with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield next(json.loads(line)["url"] for line in server.stderr if line.startswith("{"))
            finally:
                server.terminate()
                server.communicate()
        model.shutdown()
