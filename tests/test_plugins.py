"""A student's own activation, layer, cost or optimizer."""

import copy
from pathlib import Path

import numpy as np
import pytest
from conftest import fails, says
from safetensors.numpy import load_file

from nn.network import registry

TRAIN = "auto 9 auto train.csv train.csv test.csv Predict.csv --plugin mine.py --precision float64"
SILU = """
@nn.activation("silu")
class SiLU:
    def forward(self, z):
        self.z, self.s = z, 1 / (1 + np.exp(-z))
        return z * self.s

    def backward(self, delta):
        return delta * self.s * (1 + self.z * (1 - self.s))
"""
OTHERS = """
@nn.layer("gain{start}")
class Gain:
    learns = ("g",)

    def __init__(self, shape, start):
        self.g = np.full(shape[-1], start / 10)

    def forward(self, x):
        self.x = x
        return x * self.g

    def backward(self, delta):
        self.dg = (delta * self.x).sum(0)
        return delta * self.g

@nn.cost("plain")
class Plain:
    def output(self, z):
        return z

    def forward(self, z, y):
        self.miss = z - y
        return (self.miss**2).sum(1) / 2

    def backward(self):
        return self.miss

@nn.optimizer("fading")
class Fading:
    def __init__(self, w):
        self.t = np.zeros(())

    def update(self, w, gradient, rate):
        self.t += 1
        w -= rate * np.sign(gradient) / np.sqrt(self.t)
"""
ALL = TRAIN.replace(" 9 ", " 9,gain12 ") + " --activation silu --cost plain --optimizer fading --learning-rate 0.1"


@pytest.fixture(autouse=True)
def forget_plugins(garden, monkeypatch):
    monkeypatch.setattr(registry, "CLASSES", copy.deepcopy(registry.CLASSES))


def write(source):
    Path("mine.py").write_text("import numpy as np\nimport nn\n" + source)


def test_plugins_train_alike_on_both_engines_and_resume():
    write(SILU + OTHERS)
    assert "accuracy 100.00%" in says(f"{ALL} --epochs 8 --save-model a.safetensors")
    says(f"{ALL} --epochs 3 --save-model b.safetensors --engine numpy")
    says(f"{ALL} --epochs 8 --save-model b.safetensors --resume b.safetensors")
    whole, resumed = load_file("a.safetensors"), load_file("b.safetensors")
    assert whole["2.g"].std() > 0
    for name, tensor in whole.items():
        np.testing.assert_allclose(resumed[name], tensor, atol=1e-9)


def test_a_model_names_its_plugin_and_never_loads_it():
    write(SILU)
    says(f"{TRAIN} --activation silu --save-model own.safetensors")
    del registry.CLASSES["activation"]["silu"]
    fails("predict own.safetensors test.csv", "'silu'", "--plugin", "mine.py")
    assert "100.00%" in says("evaluate own.safetensors test.csv --plugin mine.py")


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        (" * (1 + self.z * (1 - self.s))", "", ["SiLU", "not the derivative"]),
        ("(delta * self.x).sum(0)", "delta.sum(0)", ["Gain", "self.dg is not the derivative"]),
        ("(delta * self.x).sum(0)", "delta * self.x", ["Gain", "self.dg must have the shape"]),
        ("return self.miss\n", "return 2 * self.miss\n", ["Plain", "not the derivative"]),
        ("np.zeros(())", "0", ["Fading", "self.t changes"]),
        ("np.zeros(())\n", "np.zeros(())\n        self.s = {'t': self.t}\n", ["Fading", "self.s['t'] changes"]),
        ("self.dg = (", "self.dg = getattr(self, 'dg', 0) + (", ["Gain", "self.dg is not the derivative"]),
        ('learns = ("g",)', "", ["Gain", "never trained"]),
        ('learns = ("g",)', 'learns = ("g")', ["Gain", "learns must name arrays"]),
        ("start / 10)", "start / 10)\n        self.x = np.zeros(shape)", ["Gain", "self.x must keep its shape"]),
        ("return x * self.g", "assert len(x) < 9\n        return x * self.g", ["Gain.forward", "AssertionError"]),
        ("return z * self.s", "z * self.s", ["SiLU", "must return an array"]),
        ("w -= rate", "w = w - rate", ["Fading", "in place"]),
        ("np.sign(gradient)", "np.arctan(gradient)", ["Fading", "line 47", "np.arctan cannot be compiled"]),
        ("np.sign(gradient)", "np.random.rand() * gradient", ["Fading", "other results"]),
        ("return z * self.s", "return z * s", ["SiLU", "line 8", "NameError"]),
        ("class SiLU:", "class SiLU", ["mine.py", "SyntaxError"]),
        ('"silu"', '"relu"', ["mine.py", "built-in"]),
    ],
)
def test_a_fault_gets_one_line_with_the_class_and_the_cause(right, wrong, words):
    write((SILU + OTHERS).replace(right, wrong))
    assert "Epoch" not in fails(ALL, *words).stdout


def test_arrays_of_indices_defaults_and_any_numpy_survive_saving():
    write("""
@nn.layer("turn")
class Turn:
    def __init__(self, shape, size=1.0):
        self.order, self.size = np.random.permutation(shape[0]), size

    def forward(self, x):
        self.x = x
        return self.size * np.sin(x)[:, self.order]

    def backward(self, delta):
        return self.size * delta[:, np.argsort(self.order)] * np.cos(self.x)
""")
    line = TRAIN.replace(" 9 ", " 9,turn ")
    fails(line, "Turn", "np.sin", "--engine numpy")
    for name in "ab":
        says(f"{line} --engine numpy --epochs 60 --save-model {name}.safetensors")
    np.testing.assert_equal(load_file("a.safetensors"), load_file("b.safetensors"))
    assert "100.00%" in says("evaluate a.safetensors test.csv --plugin mine.py --engine numpy")


def test_an_activations_own_default_is_left_alone():
    write(
        SILU.replace(
            "    def forward", "    def __init__(self, alpha=1):\n        assert alpha == 1\n\n    def forward"
        )
    )
    assert "Epoch" in says(f"{TRAIN} --activation silu --epochs 1")


def test_print_shows_values_uncompiled_and_does_no_harm_compiled():
    write(SILU.replace("return z * self.s", "print('z is', z[0, 0])\n        return z * self.s"))
    assert "--engine numpy shows its values" in says(f"{TRAIN} --activation silu --epochs 1")
    assert says(f"{TRAIN} --activation silu --epochs 1 --engine numpy").count("z is ") > 150 / 20
