"""A stand-in for an OpenAI-compatible server, on loopback, whose replies a test decides."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(text, tokens=None, finish_reason="stop"):
    """`tokens` has the likeliest tokens at each place, with their chances. The first is chosen."""
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    if tokens:
        places = [[{"token": t, "logprob": math.log(p)} for t, p in top.items()] for top in tokens]
        choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top} for top in places]}
    return Response({"choices": [choice]})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = self.server.models
        self.server.listings += 1
        listing = Response({"data": [{"id": m} for m in models]}) if models else Response("", 404)
        self.send(Response("", 503) if self.server.listings <= self.server.loading else listing)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := Request(self.path, dict(self.headers), body))
        if response := self.server.respond(request):
            self.send(response)

    def send(self, response):
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in ({"Content-Length": len(body.encode())} | response.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def chat_server(respond, models=("toy",), loading=0):
    """`respond` turns a Request into a Response, or into None to drop the connection.

    The first `loading` requests for the list of models get HTTP 503.
    """
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.respond, server.models, server.requests, server.listings = respond, models, [], 0
        server.loading = loading
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
