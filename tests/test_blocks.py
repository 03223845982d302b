"""Residual, recurrent and attention networks, their files, and export."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, fails, flowers, save, says
from safetensors.numpy import load_file, save_file
from test_models import facts
from test_options import assert_resumes_exactly, assert_threads_change_nothing

import nn
from nn.files.config import read_config
from nn.models import architecture, saved
from nn.network.backpropagation import Dense
from nn.settings import SETTINGS, pick
from nn.training import checks

NETWORKS = {
    "conv5x3,res5,res18s2,gap": "relu",
    "inception7,denseblock3x2,pool2": "leaky-relu",
    "rnn5,gru17,lstm9": "tanh",
    "lstm6,gru3,gap,5": "sigmoid",
    "conv2x3,avgpool3s2p1,rnn7": "relu",
    "patches3x10,transformer2,transformer5,gap": "gelu",
}
each_network = pytest.mark.parametrize("hidden", NETWORKS)


def images(count=14):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, 7, 10, 2)), np.arange(count) % 3


def options(hidden):
    return {"hidden": hidden, "activation": NETWORKS[hidden], "cost": "cross-entropy", "batch_size": 7}


@each_network
def test_each_follows_pytorch(hidden, tmp_path):
    from torch_oracle import assert_follows_pytorch

    assert_follows_pytorch(*images(), tmp_path, **options(hidden), optimizer="momentum", learning_rate=0.05, clip=0.9)


@each_network
def test_each_derivative_matches_finite_differences(hidden):
    for module in architecture.design(nn.Settings(**options(hidden)), (7, 10, 2), 3):
        checks.check_layer(module, nn.Settings(engine="numpy"))


def test_they_resume_exactly_on_any_number_of_threads(tmp_path, monkeypatch):
    hidden = "res4s2,inception4,denseblock2x2,patches2x6,transformer3,gru4,lstm3"
    chosen = {"hidden": hidden, "optimizer": "momentum", "batch_size": 6, "clip": 1}
    assert_resumes_exactly(tmp_path, *images(12), **chosen)
    assert_threads_change_nothing(
        monkeypatch, *images(12), **chosen | {"hidden": "res4s2,patches2x6,transformer3,gru4"}
    )


def test_clipping_limits_the_length_of_a_step():
    settings = {"hidden": 5, "batch_size": 14, "learning_rate": 2, "precision": "float64", "engine": "numpy"}
    start, free, clipped = (
        np.concatenate([*map(np.ravel, nn.train(*images(), nn.Settings(**settings, **more)).network.tensors.values())])
        for more in ({"epochs": 0}, {"epochs": 1}, {"epochs": 1, "clip": 0.01})
    )
    np.testing.assert_allclose(clipped - start, 0.02 * (free - start) / np.linalg.norm(free - start), rtol=1e-4)


def test_the_file_says_what_the_network_is_whatever_the_parser_says(folder, monkeypatch):
    x, y = images()
    model = nn.train(x, y, nn.Settings(hidden="res4s2,patches2x6,transformer2,lstm3", epochs=0, engine="numpy"))
    saved.save(model, Path("m.safetensors"))
    monkeypatch.setattr(architecture, "LAYER", None)
    assert saved.load(Path("m.safetensors")).network.modules == model.network.modules
    edited = facts("m.safetensors") | {"checksum": "none"}
    edited["modules"][0]["modules"].pop()
    save_file(load_file("m.safetensors"), "edited.safetensors", {"neural_network": json.dumps(edited)})
    fails("describe edited.safetensors", "damaged", "BasicBlock")


def test_a_model_of_format_2_gives_the_scores_that_it_gave():
    model = saved.load_to_resume(ROOT / "tests" / "models" / "format-2.safetensors")
    scores = np.concatenate(list(model.scores(model.scale(images()[0]))))
    np.testing.assert_allclose(scores, np.loadtxt(ROOT / "tests" / "models" / "format-2-scores.csv"), atol=1e-9)


@pytest.mark.parametrize(
    ("hidden", "cause"),
    [
        ("transformer4", "patches7x64"),
        ("patches7x30,transformer4", "4 heads"),
        ("30,lstm9", "only one"),
        ("30,gap", "only one"),
        ("lstm", "like lstm{size}"),
        ("lstm9,res8", "needs an image"),
        ("lstm9,denseblock2x2", "needs an image"),
        ("inception3", "at least 4"),
        ("res8,bn", "bn follows"),
        ("denseblock1x99999999", "at most"),
        ("lstm99999999", "limit"),
    ],
)
def test_a_block_that_does_not_fit_is_named(hidden, cause):
    fails(f"describe {hidden}", hidden.removesuffix(",bn").split(",")[-1], cause)


@pytest.mark.parametrize("hidden", ["res8", "lstm8", "gap"])
def test_rows_that_are_no_image_are_not_taken_for_one_pixel(hidden):
    fails(f"describe 560 {hidden} 10", "--image-shape")


@pytest.mark.parametrize("hidden", ["conv8x5,pool2,bn", "patches7x32", "res8s2", "patches7x16,transformer2"])
def test_each_learns_with_the_defaults(hidden, digits):
    assert nn.train(*digits, nn.Settings(hidden=hidden, epochs=4)).history[-1].train_accuracy > 0.5


def test_a_plugins_layers_are_found_wherever_it_keeps_them_and_its_activation_gets_a_shape():
    @nn.activation("scaled")
    class Scaled:
        def __init__(self, shape):
            self.by = np.full(shape[-1], 0.5)

        def forward(self, z):
            return self.by * z

        def backward(self, delta):
            return self.by * delta

    @nn.layer("hoard")
    class Hoard:
        def __init__(self, shape):
            self.held = {"pairs": [(Dense(shape, 2),)]}

        def forward(self, x):
            return self.held["pairs"][0][0].forward(x)

        def backward(self, delta):
            return self.held["pairs"][0][0].backward(delta)

    settings = nn.Settings(hidden="res3,4,hoard", activation="scaled", epochs=1, engine="numpy")
    assert nn.train(*images(), settings).network.tensors["4.held.pairs.0.0.bias"].all()


def test_describe_shows_the_tree_and_counts_each_weight_once():
    lines = says("describe res8s2,gap").splitlines()
    assert [line.split()[:3] for line in lines[2:5]] == [
        ["0", "BasicBlock", "res8s2"],
        ["Residual", "14x14x8", "704"],
        ["Chain", "14x14x8", "680"],
    ]
    assert lines[-1].split() == ["total", f"{9 * 8 + 9 * 64 + 8 + 3 * 16 + 90}", f"{196 * (72 + 576 + 8) + 80:,}"]


@pytest.mark.parametrize(
    ("hidden", "plots"),
    [("patches7x8,transformer2,gap", "attention"), ("res4,gap", "feature-maps"), ("gru4", "weights")],
)
def test_evaluate_draws_the_inside(course, hidden, plots):
    says(f"784 {hidden} 10 TestDigitX.csv.gz TestDigitY.csv.gz --epochs 0 --save-model m.safetensors")
    says("evaluate m.safetensors TestDigitX.csv.gz --plots plots --engine numpy")
    assert Path(f"plots/{plots}.png").stat().st_size > 5000


def exported(path):
    runtime = pytest.importorskip("onnxruntime")
    says(f"export {path} m.onnx")
    pytest.importorskip("onnx").checker.check_model("m.onnx", full_check=True)
    return runtime.InferenceSession("m.onnx")


def assert_exports(x, y, **settings):
    model = nn.train(x, y, nn.Settings(**settings | {"epochs": 1, "engine": "numpy"}))
    saved.save(model, Path("m.safetensors"))
    session, expected = exported("m.safetensors"), np.concatenate(list(model.scores(model.scale(x))))
    for rows in 1, len(x):
        (scores,) = session.run(["scores"], {"input": x[:rows].reshape(rows, -1).astype(np.float32)})
        np.testing.assert_allclose(scores, expected[:rows], atol=1e-5)


@each_network
def test_onnx_runtime_gives_the_same_scores(hidden, folder):
    x, y = images()
    assert_exports(40 * x + 100, y, **options(hidden))


@pytest.mark.parametrize(
    "name",
    ["linear", "quick", "mlp_best", "lenet5", "cnn_fast", "cnn_good", "cnn_best", "fashion", "resnet", "lstm", "vit"],
)
def test_every_shipped_network_exports(name, digits, folder):
    config = ROOT / "configs" / f"{name}.toml"
    assert_exports(digits[0][:20], digits[1][:20], **pick(read_config(config), SETTINGS))


def test_an_exported_table_takes_its_own_units_and_names_its_classes(folder):
    table = flowers(60, kinds=("oak", "élm", "ash"))
    table.insert(0, "soil", np.resize(["clay", "sand"], 60))
    save(table.assign(stem=table.stem * 1000), "t.csv")
    says("auto 9 auto t.csv t.csv --save-model m.safetensors")
    says("predict m.safetensors t.csv --format scores -o scores.csv")
    session = exported("m.safetensors")
    about = {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}
    rows = pd.get_dummies(pd.read_csv("t.csv"), columns=["soil"], prefix_sep="=")[about["columns"]]
    (scores,) = session.run(["scores"], {"input": rows.to_numpy(np.float32)})
    np.testing.assert_allclose(
        scores, pd.read_csv("scores.csv")[[f"score_{each}" for each in about["classes"]]], atol=1e-4
    )
    Path("mine.onnx").write_text("mine")
    fails("export m.safetensors mine.onnx", "--force")
    fails("export m.safetensors m.txt", ".onnx")
