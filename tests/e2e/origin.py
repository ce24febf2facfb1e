"""A web server on loopback that answers as a test tells it to."""

import socket
import struct
import threading
import time
from collections import namedtuple
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Request = namedtuple("Request", "method path headers body port time")


def answer(status=200, body=b"", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(body)

    return send


def cut_off(handler):
    answer(body=b"half", Content_Length=8)(handler)
    handler.close_connection = True


def cut_in_headers(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Ty")
    handler.close_connection = True


def unmeasured(end):
    """An answer with no length, whose connection ends by "reset", "close" or TLS's "alert"."""

    def send(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\nsome")
        handler.close_connection = True
        if end == "alert":
            with suppress(OSError):
                handler.connection.unwrap()
        elif end == "reset":
            handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            handler.connection.close()

    return send


def stall(handler):
    answer(body=b"half", Content_Length=8)(handler)
    handler.server.closing.wait()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        port = self.client_address[1]
        self.server.requests.append(Request(self.command, self.path, self.headers, body, port, time.monotonic()))
        planned = self.server.plans.get(self.path)
        (planned.pop(0) if planned else answer(body=self.path.encode()))(self)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class Origin(ThreadingHTTPServer):
    """`plans` holds the next answers for a path. With none left, the body is the path."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.plans, self.requests, self.closing = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def paths(self):
        return [request.path for request in self.requests]

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
