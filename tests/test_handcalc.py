import numpy as np
import pytest
from conftest import ROOT, python, refused
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments import handcalc, longhand, worked_example

CONFIG = ROOT / "configs" / "handcalc.toml"
# w1 to w12 after each epoch, from PyTorch's autograd in float64.
EXPECTED = """
0.099992876082 0.099985872454 0.099978987065
0.199988916763 0.199977990032 0.199967217464
0.099989215578 0.099978592934 0.099968129118
0.099998568981 0.099997358954 0.099996366440
0.099308861974 0.098624152243 0.097945814688
0.099171378860 0.098350492149 0.097537277398
0.099305705210 0.098617879339 0.097936465655
0.199167413991 0.198342615078 0.197525540094
0.099928760823 0.099858724544 0.099789870654
0.099889167631 0.099779900321 0.099672174637
0.098727927075 0.097467914908 0.096219859335
0.098411317559 0.096837134634 0.095277335650
"""


def test_longhand_and_engine_match_the_published_table():
    result = handcalc.check(worked_example.read(CONFIG))
    for number, line in enumerate(EXPECTED.strip().splitlines(), 1):
        for epochs in result.by_hand, result.by_numpy, result.by_engine:
            assert [weights[f"w{number}"] for weights in epochs] == pytest.approx(
                list(map(float, line.split())), abs=1e-12, rel=0
            )


def test_a_students_own_numbers_are_worked_and_drawn(tmp_path):
    config = tmp_path / "mine.toml"
    config.write_text(CONFIG.read_text().replace("w3 = 0.1", "w3 = -2").replace("[0.1, 0.2]]", "[5, -3]]"))
    done = python("-m", "experiments.handcalc", "--config", config, "--results-dir", tmp_path)
    assert "(-2)*(-3)" in done.stdout
    assert "The program agrees" in done.stdout
    assert (tmp_path / "handcalc" / "network.png").stat().st_size > 5000


def test_a_3_4_2_tanh_network_agrees_with_its_working_and_with_numpys_own_slopes():
    example = worked_example.read(ROOT / "configs" / "handcalc-tanh.toml")
    result, x, y = handcalc.check(example), np.array(example.samples[:2]), np.array(example.targets[:2])
    assert result.difference < 1e-12

    def cost(w):
        a = np.tanh(np.tanh(x @ w[:12].reshape(3, 4) + w[20:24]) @ w[12:20].reshape(4, 2) + w[24:])
        return ((a - y) ** 2).sum() / 4

    start = np.array(list(example.weights.values()))
    slopes = np.array([cost(start + 1e-20j * nudge).imag / 1e-20 for nudge in np.eye(26)])  # exact, by a complex step
    after, _ = longhand.update(example.network, example.weights, list(zip(x, y, strict=True)), example.rate)
    np.testing.assert_allclose(list(after.values()), start - 0.5 * slopes, atol=1e-14)


@settings(max_examples=12)
@given(
    st.lists(st.integers(1, 4), min_size=2, max_size=4),
    st.sampled_from(list(longhand.ACTIVATIONS)),
    st.sampled_from(["softmax", *longhand.ACTIVATIONS]),
    st.integers(1, 3),
)
def test_any_small_network_agrees(sizes, activation, output, batch_size):
    network, rng = longhand.Network(sizes, activation, output), np.random.default_rng(sum(sizes))
    weights = {name: rng.normal() / 2 for name in network.links}
    x, y = rng.normal(size=(3, sizes[0])).tolist(), rng.dirichlet(np.ones(sizes[-1]), 3).tolist()
    assert handcalc.check(worked_example.Example(network, weights, x, y, 0.1, 2, batch_size)).difference < 1e-12


def test_a_matrix_the_other_way_round_is_refused(tmp_path):
    text = (ROOT / "configs" / "handcalc-tanh.toml").read_text()
    (tmp_path / "mine.toml").write_text(text.replace("[3, 4, 2]", "[3, 2, 2]"))
    with pytest.raises(
        handcalc.Error, match=r"layer 1 of the weights, with a row for each of its inputs.* 3 lists of 2"
    ):
        worked_example.read(tmp_path / "mine.toml")


def test_a_missing_weight_is_named(tmp_path):
    config = tmp_path / "mine.toml"
    config.write_text(CONFIG.read_text().replace("w7 = 0.1", ""))
    refused(python("-m", "experiments.handcalc", "--config", config), "mine.toml", "w7")


@pytest.mark.parametrize("wrong", handcalc.ENGINES)
def test_a_disagreement_fails(monkeypatch, tmp_path, wrong):
    real = handcalc.run_engine

    def nudged(example, engine):
        return [w | {"w5": w["w5"] + 1e-11 * (engine == wrong)} for w in real(example, engine)]

    monkeypatch.setattr(handcalc, "run_engine", nudged)
    with pytest.raises(handcalc.Error, match="differ"):
        handcalc.main.callback(CONFIG, tmp_path, force=False)
