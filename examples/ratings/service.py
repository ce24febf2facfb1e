"""A rating service that is busy for every other request. Its one argument is the port."""

import itertools
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

RATINGS = {"/ratings/1": "AA", "/ratings/2": "B", "/ratings/4": "A"}
busy = itertools.cycle([True, False])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if next(busy):
            self.answer(503, {"error": "busy"})
        elif self.path in RATINGS:
            self.answer(200, {"rating": RATINGS[self.path]})
        else:
            self.answer(404, {"error": "no such customer"})

    def answer(self, status: int, data: dict[str, str]) -> None:
        body = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
