"""A loopback server that speaks OpenAI's chat completions, for wire formats and faults."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: dict
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def completion(content, finish_reason="stop", delay=0, **message):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"index": 0, "finish_reason": finish_reason}
    choice["message"] = {"role": "assistant", "content": text, **message}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    usage["prompt_tokens_details"] = {"cached_tokens": 40}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
    return Response(body | {"choices": [choice], "usage": usage}, delay=delay)


def failure(status, message="failed", headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def instance_of(schema):
    """The simplest value that a schema allows."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: instance_of(field) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        return [instance_of(schema["items"])]
    return {"integer": 1, "number": 1, "boolean": False, "string": "x"}[schema["type"]]


def schema_in(request):
    return request["response_format"]["json_schema"]["schema"]


def text_of(request):
    return request["messages"][-1]["content"][-1]["text"]


def follow_schema(request):
    return completion(instance_of(schema_in(request)) if "response_format" in request else "x")


class FakeServer(ThreadingHTTPServer):
    """Gives the responses in `script`, in order, and then whatever `respond` makes."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.respond = [], follow_schema
        self.requests, self.headers = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that time out or are cancelled hang up early."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append(request)
        server.headers.append(self.headers)
        response = server.script.pop(0) if server.script else server.respond(request)
        time.sleep(response.delay)
        body = json.dumps(response.body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
