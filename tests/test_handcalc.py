import pytest
from conftest import ROOT, python, refused

from experiments import handcalc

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
    result = handcalc.check(handcalc.read(CONFIG))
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
    assert "The engine agrees" in done.stdout
    assert (tmp_path / "handcalc" / "network.png").stat().st_size > 5000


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
