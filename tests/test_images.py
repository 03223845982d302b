"""Photos and drawings are prepared alike for training and predicting, to look like the model's training set."""

import os
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from conftest import DATA, JOB, fails, run, says
from PIL import Image, ImageDraw, ImageFont
from test_layouts import idx

pytestmark = pytest.mark.usefixtures("folder")
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")


def stripes(root, each, name="{label}/{place}.png", stored=np.uint8):
    """Small noisy images that are bright above or below. Returns their files and labels."""
    rng, rows = np.random.default_rng(each), []
    for number in range(2 * each):
        label, pixels = ["sky", "sea"][number % 2], rng.integers(90, size=(8, 8))
        pixels[4 * (number % 2) :][:4] += 160
        path = Path(root, name.format(label=label, number=number, place=number // 2))
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(stored(pixels)).save(path)
        rows.append((str(path), label))
    return pd.DataFrame(rows, columns=["file", "label"])


def printed(text, size=(90, 90), height=60, ink=0, paper=255, shift=(0, 0), bold=False, mode="L"):
    image, font = Image.new(mode, size, paper), FONTS / f"DejaVuSans{'-Bold' if bold else ''}.ttf"
    middle = size[0] / 2 + shift[0], size[1] / 2 + shift[1]
    ImageDraw.Draw(image).text(middle, str(text), ink, ImageFont.truetype(font, height), anchor="mm")
    return image


def album(root, draw, each=1):
    for digit in range(10):
        Path(root, str(digit)).mkdir(parents=True)
        for number in range(each):
            draw(digit).save(f"{root}/{digit}/{number}.png")


def accuracy(line):
    return float(says(line).partition("Accuracy: ")[2].partition("%")[0])


@pytest.fixture(scope="session")
def cnn(tmp_path_factory):
    path = (tmp_path_factory.mktemp("cnn") / "cnn.safetensors").as_posix()
    files = " ".join(f'"{(DATA / name).as_posix()}"' for name in (JOB[5], "TestDigitY.csv.gz"))
    options = "--activation relu --cost cross-entropy --optimizer adam --epochs 4 --zoom 0.1 --shift 1"
    says(f'784 conv12x5,pool2,conv24x5,pool2,64 10 {files} {options} --save-model "{path}"')
    return f'"{path}"'


def test_a_folder_of_drawings_anywhere_on_the_page_learns():
    rng = np.random.default_rng(0)
    for root, each in ("train", 15), ("test", 3):
        album(
            root, lambda digit: printed(digit, height=int(rng.integers(30, 60)), shift=rng.integers(-15, 16, 2)), each
        )
    assert "cropped" in says("784 30 10 train train --save-model m.safetensors --init xavier")
    assert accuracy("evaluate m.safetensors test") >= 90


def test_photos_are_given_the_look_of_a_set_of_tiny_digits():
    def tiny(digit):
        image = printed(digit, ink=255, paper=0, bold=True).rotate(np.random.default_rng(digit).uniform(-8, 8))
        left, top, right, bottom = image.getbbox()
        box = (left + right - bottom + top) / 2, top, (left + right + bottom - top) / 2, bottom
        return np.asarray(image.resize((8, 8), Image.Resampling.BOX, box)).ravel() // 16

    np.savetxt("t.csv", [[*tiny(digit), digit] for digit in range(10)] * 30, "%d", ",")
    says("64 30 10 t.csv t.csv --save-model m.safetensors --init xavier")
    album("photos", lambda digit: printed(digit, ink=40, paper=190, bold=True, shift=(9, -5)))
    assert accuracy("evaluate m.safetensors photos") >= 80


@pytest.mark.parametrize(("name", "option"), [("emnist-digits", ""), ("mine", "--transpose")])
def test_images_stored_column_by_column_are_turned(name, option):
    upright = np.array([printed(digit, (28, 28), 27, 255, 0) for digit in range(10)] * 30)
    Path(f"{name}-x").write_bytes(idx(upright.transpose(0, 2, 1)))
    Path(f"{name}-y").write_bytes(idx(np.arange(300) % 10))
    assert "transposed" in says(f"784 30 10 {name}-x {name}-y {option} --init xavier --save-model m.safetensors")
    album("photos", printed)
    assert accuracy("evaluate m.safetensors photos") >= 80
    assert accuracy(f"evaluate m.safetensors {name}-x {name}-y") == 100


def test_arrays_of_turned_images_are_refused():
    images = np.random.default_rng(0).integers(256, size=(20, 6, 10), dtype=np.uint8)
    for name, array in ("x", images), ("y", np.arange(20) % 2), ("turned", images.transpose(0, 2, 1)):
        np.save(name, array)
    fails("auto 30 auto x.npy y.npy turned.npy Predict.csv", "10x6", "6x10", "--transpose")


@pytest.mark.parametrize(
    "draw",
    [
        lambda digit: printed(digit, height=112, bold=True),
        lambda digit: printed(digit, ink="white", paper=(0, 0, 0, 0), mode="RGBA"),
        lambda digit: printed(digit, (28, 28), 17, 255, 0, shift=(-8, 6)),
    ],
    ids=["filling the page", "white on transparent", "28 x 28 and off centre"],
)
def test_a_cnn_reads_unusual_drawings(cnn, draw):
    album("drawings", draw)
    assert accuracy(f"evaluate {cnn} drawings") >= 80


def test_several_marks_or_none_cost_only_their_own_image(cnn):
    Path("sheet").mkdir()
    images = (
        printed(3),
        printed("2 0 5", (240, 90)),
        Image.new("L", (28, 28)),
        printed(4, ink=240, paper=247),
        printed(0),
    )
    for name, image in zip("abcde", images, strict=True):
        image.save(f"sheet/{name}.png")
    done = fails(f"predict {cnn} sheet", "3 files")
    assert done.stdout.replace(os.sep, "/") == "id,label\nsheet/a.png,3\nsheet/e.png,0\n"
    assert "b.png: it holds several marks" in done.stderr
    assert done.stderr.count("no mark") == 2


def test_a_phones_photos_are_read_alone_and_in_a_folder(cnn):
    from pillow_heif import from_pillow

    Path("phone").mkdir()
    from_pillow(printed(3).convert("RGB")).save("phone/a.HEIC")
    printed(0).save("phone/b.jfif", "JPEG")
    printed(2, (12_000, 9_000), 5_000).save("phone/c.jpg")
    assert [line[-1] for line in run(f"predict {cnn} phone").stdout.split()[1:]] == ["3", "0", "2"]
    assert run(f"predict {cnn} phone/a.HEIC").stdout.endswith(",3\n")


@pytest.mark.parametrize(
    ("name", "stored"),
    [("{label}/{place}.png", np.uint16), ("{label}/{place}.tif", lambda pixels: np.float32(pixels / 255))],
)
def test_deep_images_read_as_bytes_do(name, stored):
    stripes("train", 30)
    says("auto 30 auto train train --save-model m.safetensors")
    stripes("deep", 10, name, stored)
    assert accuracy("evaluate m.safetensors deep") == 100


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow neither")
def test_a_link_back_up_and_a_latin_1_name_do_no_harm():
    stripes("train", 10)
    os.symlink("..", "train/sky/up")
    os.rename("train/sea/0.png", "train/sea/h\udce9.png")
    assert "train: 20 samples" in says("auto 30 auto train train train Predict.csv")
    assert len(pd.read_csv("Predict.csv")) == 20
