import io
import json
import re
import threading
from http.client import HTTPConnection
from pathlib import Path

import pytest
from conftest import fails, says
from PIL import Image, ImageDraw

import nn
from nn.drawing.server import Server
from nn.models import saved


@pytest.fixture(scope="module")
def server(digits):
    with Server(nn.train(*digits, nn.Settings(cost="cross-entropy", epochs=10)), 0) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def ask(server, path, body=None, **headers):
    connection = HTTPConnection(server.hosts[0])
    connection.request(
        "GET" if body is None else "POST", path, body, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    with connection.getresponse() as response:
        return response.status, response.read()


def drawing(side=320, rings=1):
    image, png = Image.new("RGB", (side, side), "white"), io.BytesIO()
    for n in range(rings):
        ImageDraw.Draw(image).ellipse((20 + 150 * n, 90, 130 + 150 * n, 240), outline="black", width=18)
    image.save(png, "PNG")
    return png.getvalue()


def test_a_drawing_gets_the_scores_that_predict_gives_its_file(server, folder):
    answer = json.loads(ask(server, "/predict", drawing(), Origin=f"http://{server.hosts[0]}")[1])
    saved.save(server.model, Path("m.safetensors"))
    Path("zero.png").write_bytes(drawing())
    row = next(line for line in says("predict m.safetensors zero.png --format scores").splitlines() if "png," in line)
    assert answer["label"] == "0"
    assert [score for _, score in answer["scores"]] == list(map(float, row.split(",")[1:]))
    assert "several marks" in json.loads(ask(server, "/predict", drawing(rings=2))[1])["error"]
    assert "no mark" in json.loads(ask(server, "/predict", drawing(rings=0))[1])["error"]


def test_it_answers_only_its_own_page(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert ask(server, "/", Host="example.org")[0] == 403
    assert ask(server, "/predict", b"", Origin="http://example.org")[0] == 403
    assert ask(server, "/predict", b"", Origin="null")[0] == 403
    assert ask(server, "/predict", b"", Content_Length="9" * 30)[0] == 413
    assert ask(server, "/predict", drawing(side=2000))[0] == 413
    assert ask(server, "/predict", b"1,2,3")[0] == 415
    assert ask(server, "/../server.py")[0] == 404


def test_the_page_names_nothing_on_the_network(server):
    for path in "/", "/page.js", "/page.css":
        status, content = ask(server, path)
        assert status == 200
        assert not re.search(rb"https?:|[\"'(]//", content)


def test_a_model_of_a_table_is_refused(garden):
    fails("draw m.safetensors --no-browser", "m.safetensors", "not a grey or colour image")
