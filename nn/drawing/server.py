"""The server behind the drawing page. It listens on 127.0.0.1 alone, and answers only its own page."""

import io
import json
import struct
import sys
from base64 import b64encode
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib import resources
from socketserver import ThreadingTCPServer
from typing import Any

import numpy as np
from PIL import Image

from nn.data import reader
from nn.data.formats import Album, Picture
from nn.errors import Error
from nn.models.model import Model
from nn.settings import Job

HOST = "127.0.0.1"
FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'"
)
MOST_BYTES, LONGEST_SIDE = 1_000_000, 1024  # of a drawing: the page's have about 10,000 bytes, and a side of 320
PNG_START = struct.Struct(">16sII")  # the signature and the first chunk's heading, then the width and the height
MOST_CLASSES_SHOWN = 26  # of more, only those that score highest
PATIENCE_SECONDS = 10  # for a connection that falls silent


def reading(model: Model, png: bytes) -> dict[str, Any]:
    """What the model makes of a drawing. It is prepared just as a photo is."""
    preparation = model.preparation
    album = Album([Picture("the drawing", png)], named=False)
    samples = reader.of_album("the drawing", album, preparation.shape, preparation.look, None, Job())
    inputs = preparation.scale(samples, model.network.dtype, advice=None)
    (z,) = model.network.net_inputs(inputs, model.settings)
    scores, seen = model.activations(z)[0], io.BytesIO()
    pixels = samples.rows.dense().reshape(preparation.shape).astype(np.uint8)
    Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0]).save(seen, "PNG")
    shown = np.sort(np.argsort(-z[0])[:MOST_CLASSES_SHOWN])
    return {
        "label": str(preparation.classes[z.argmax()]),
        "scores": [[str(preparation.classes[j]), scores[j]] for j in shown],
        "seen": f"data:image/png;base64,{b64encode(seen.getvalue()).decode()}",
    }


def check(model: Model) -> None:
    """Read one stroke. That refuses a model that takes no images, and compiles one that does."""
    image, png = Image.new("L", (64, 64), "white"), io.BytesIO()
    image.paste("black", (30, 10, 34, 54))
    image.save(png, "PNG")
    reading(model, png.getvalue())


class Server(ThreadingTCPServer):
    daemon_threads = True  # a browser holds idle connections open, and they must not delay Ctrl-C

    def __init__(self, model: Model, port: int) -> None:
        """A port of 0 takes any that is free."""
        self.model = model
        super().__init__((HOST, port), _Handler)
        self.hosts = [f"{name}:{self.socket.getsockname()[1]}" for name in (HOST, "localhost")]

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser may hang up at any moment, which is no news."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = PATIENCE_SECONDS
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        preparation = self.server.model.preparation
        if self._is_from_elsewhere():
            self._refuse(HTTPStatus.FORBIDDEN)
        elif self.path == "/model":
            is_on_paper = preparation.look is not None or preparation.scaling.has_light_ground
            self._send_json({"height": preparation.shape[0], "width": preparation.shape[1], "paper": is_on_paper})
        elif self.path in FILES:
            name, kind = FILES[self.path]
            self._send(resources.files("nn.drawing").joinpath(name).read_bytes(), kind)
        else:
            self._refuse(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self._is_from_elsewhere():
            self._refuse(HTTPStatus.FORBIDDEN)
        elif self.path != "/predict":
            self._refuse(HTTPStatus.NOT_FOUND)
        elif not length.isdecimal():
            self._refuse(HTTPStatus.LENGTH_REQUIRED)
        elif float(length) > MOST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            self._predict(self.rfile.read(int(length)))

    def _predict(self, png: bytes) -> None:
        start, *sides = PNG_START.unpack_from(png.ljust(PNG_START.size))
        if not start.startswith(b"\x89PNG"):
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        elif max(sides) > LONGEST_SIDE:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            try:
                self._send_json(reading(self.server.model, png))
            except Error as problem:  # such as two digits side by side
                self._send_json({"error": str(problem)})

    def _is_from_elsewhere(self) -> bool:
        """Another site's page could send requests here, under this computer's name or under one that it points here."""
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        return host not in self.server.hosts or origin not in (None, f"http://{host}")

    def _refuse(self, status: HTTPStatus) -> None:
        self._send_json({"error": status.phrase}, status)

    def _send_json(self, answer: dict[str, Any], status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(json.dumps(answer).encode(), "application/json", status)

    def _send(self, content: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each stroke would only fill the terminal."""
