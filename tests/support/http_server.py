"""The frame of the local servers that stand in for hosted REST APIs."""

import json
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

Request = namedtuple("Request", "method path query headers body")
HANG_UP = object()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        request = Request(
            self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, self.rfile.read(length)
        )
        reply = self.server.owner.dispatch(request) if len(request.body) == length else HANG_UP
        if reply is HANG_UP:
            self.close_connection = True
            return
        status, body = reply
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """A client that a test kills breaks its connection."""


class HttpServer:
    """A context manager. A subclass's answer(request) returns a status and a body: bytes, or else JSON.

    Set `down` to answer 503 to everything. Set `intercept` to a function of the request and of a function that
    answers it; it returns the reply, or HANG_UP.
    """

    def __init__(self):
        self.requests = []
        self.down = False
        self.intercept = lambda request, answer: answer()
        self.lock = threading.RLock()
        self.listener = Listener(("127.0.0.1", 0), Handler)
        self.listener.owner = self
        self.url = f"http://127.0.0.1:{self.listener.server_port}"

    def dispatch(self, request):
        def answer():
            with self.lock:
                return self.answer(request)

        self.requests.append(request)
        return (503, {"message": "unavailable"}) if self.down else self.intercept(request, answer)

    def __enter__(self):
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown()
        self.listener.server_close()
