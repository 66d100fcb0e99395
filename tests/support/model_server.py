import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpcore  # noqa: F401, pytester forgets what a run imports, and httpx keeps the errors of the first that it saw
import pytest

from .model_apis import reply_to

EXCHANGES = Path(__file__).parent / "exchanges"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.lock:
            self.server.seen.append({"path": self.path, "headers": self.headers, "body": self.body})
            script = self.server.script
            reply = script.pop(0) if len(script) > 1 else script[0]
        with contextlib.suppress(OSError):  # the client may have given up
            reply(self)

    def do_GET(self):
        self.send(*(({"data": self.server.models},) if self.server.models else ({}, 404)))

    def send(self, body, status=200, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        self.send_response(status)
        for name, value in {"content-length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """Gives its scripted replies in order, and the last one for ever. Each method adds one."""

    request_queue_size = 64

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock, self.ended = threading.Lock(), threading.Event()
        self.script, self.seen, self.models = [], [], []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *args):
        self.ended.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # a client that hangs up

    def does(self, reply):
        self.script.append(reply)
        return self

    def sends(self, body, status=200, headers=None):
        return self.does(lambda handler: handler.send(body, status, headers))

    def says(self, content, finish_reason="stop", **message):
        return self.sends({"choices": [{"message": {"content": content, **message}, "finish_reason": finish_reason}]})

    def replies(self, reply):
        """In the request's own API: a text, a list of (tool, arguments), or a function from the request to one."""

        def send(handler):
            chosen = reply(handler.body) if callable(reply) else reply
            content_type, content = reply_to(handler.path, handler.body, chosen)
            handler.send(content, headers={"content-type": content_type})

        return self.does(send)

    def replays(self, name):
        """A reply that a real llama-server or Ollama gave. Returns the request that it answered."""
        exchange = json.loads((EXCHANGES / f"{name}.json").read_bytes())
        body = exchange["body"]
        self.sends(body.encode() if isinstance(body, str) else body, exchange["status"])
        return exchange.get("request")

    def hangs(self):
        return self.does(lambda handler: self.ended.wait())

    def drops(self):
        return self.does(lambda handler: setattr(handler, "close_connection", True))


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def start_server():
    with contextlib.ExitStack() as stack:
        yield lambda port=0: stack.enter_context(Server(port))
