import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import JOB, ROOT, program, refused, succeeds

from nn.errors import Error
from nn.files import cache
from nn.sweep import records, summary
from nn.sweep.plan import Plan
from nn.sweep.running import Sweep

FILES = 'train_x = "TrainDigitX.csv.gz"\ntrain_y = "TrainDigitY.csv.gz"\ntest_x = "TestDigitX.csv.gz"\n'
LONG = FILES + "epochs = 400\n[grid]\nlearning_rate = [1, 3]\nbatch_size = [5, 10, 20, 50]\n"


def plan(text, folder="out", seeds=None):
    Path("grid.toml").write_text(text)
    return Plan.read(Path("grid.toml"), seeds, Path(folder))


def run(text, folder="out", jobs=2, **options):
    sweep = Sweep(plan(text, folder), **options)
    trained = [name for name, _ in sweep.run(jobs)]
    return trained, summary.table(sweep.plan, sweep.outcomes).drop(columns="seconds")


def written(folder):
    return pd.read_csv(f"{folder}/summary.csv").drop(columns="seconds")


def test_each_run_is_what_train_gives(course):
    plan(FILES + "hidden = 12\nepochs = 4\n[grid]\nlearning_rate = [1, 3]")
    succeeds("sweep", "grid.toml", "--seeds", 2)
    succeeds(*JOB, "p.csv.gz", "--epochs", 4, "--learning-rate", 1, "--seed", 1, "--history", "h.csv")
    assert (
        Path("results/grid/runs/learning_rate=1.0,seed=1/PredictDigitY.csv.gz").read_bytes()
        == Path("p.csv.gz").read_bytes()
    )
    table, history = written("results/grid"), pd.read_csv("h.csv")
    assert table[["learning_rate", "seed"]].to_numpy().tolist() == [[1, 0], [1, 1], [3, 0], [3, 1]]
    assert (table.max_test_accuracy[1], table.max_epoch[1]) == (
        history.test_accuracy.max(),
        history.test_accuracy.idxmax() + 1,
    )


def test_a_killed_sweep_resumes_to_the_same_summary_with_any_number_of_jobs(course):
    plan(LONG)
    process = subprocess.Popen(
        [sys.executable, ROOT / "neural_network.py", "sweep", "grid.toml", "-o", "killed", "--jobs", "1", "-q"]
    )
    while not list(Path("killed").glob("runs/*/run.json")) and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert "already finished" in succeeds("sweep", "grid.toml", "-o", "killed", "--jobs", 1)
    succeeds("sweep", "grid.toml", "-o", "whole", "--jobs", 2)
    pd.testing.assert_frame_equal(written("killed"), written("whole"))


def test_only_what_changed_is_redone(course, monkeypatch):
    text = FILES + "epochs = 2\n[grid]\nlearning_rate = [1, 2]"
    assert [len(run(text)[0]), len(run(text)[0]), len(run(text, fresh=True)[0])] == [2, 0, 2]
    assert run(text.replace("2]", "2, 3]"))[0] == ["learning_rate=3.0,seed=0"]
    Path("out/runs/learning_rate=1.0,seed=0/run.json").unlink()
    assert len(run(text)[0]) == 1
    np.savetxt("TestDigitY.csv.gz", np.loadtxt("TestDigitY.csv.gz")[::-1])
    assert len(run(text)[0]) == 2
    monkeypatch.setattr(records, "code_key", lambda: "another engine")
    assert len(run(text)[0]) == 2
    assert len(run(text.replace("epochs = 2", "epochs = 3"))[0]) == 2


@pytest.mark.parametrize("more", ["", "batch_size = [5, 7]"])
def test_a_diverged_run_is_recorded_and_the_others_go_on(course, more):
    plan(FILES + "epochs = 2\n[grid]\nlearning_rate = [1e300, 1]\n" + more)
    succeeds("sweep", "grid.toml", "-o", "out")
    assert written("out").groupby("learning_rate").status.first().tolist() == ["finished", "diverged"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[grid]\nlerning_rate = [1]", "lerning_rate.*learning_rate"),
        ("epoch = 3", "epoch"),
        ("epochs = '3'", "epochs must be a whole number"),
        ("[grid]\nbatch_size = [1, 2.5]", "batch_size"),
        ("[grid]\nbatch_size = 5", "batch_size must be a list"),
        ("seeds = 1000000", "limit"),
        ("[grid]\nhidden = [30, 'wide']", "wide"),
    ],
)
def test_a_fault_in_a_config_is_named_before_anything_runs(course, text, words):
    with pytest.raises(Error, match=words):
        run(FILES + text)
    assert not Path("out").exists()


def test_a_cluster_gives_the_same_summary_though_a_worker_is_killed(course):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        sweep = Sweep(plan(LONG, "cluster"))
        for count, _ in enumerate(sweep.run(scheduler=cluster.scheduler_address)):
            if count == 0:
                os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
        assert victim not in client.run(os.getpid).values()

        shutil.copytree(ROOT / "nn", "other/nn")
        shutil.copy(ROOT / "neural_network.py", "other")
        Path("other/nn/network/changed.py").write_text("# another version")
        command = [
            sys.executable,
            "other/neural_network.py",
            "sweep",
            "grid.toml",
            "--scheduler",
            cluster.scheduler_address,
        ]
        refused(subprocess.run(command, capture_output=True, text=True), "another version")
    pd.testing.assert_frame_equal(summary.table(sweep.plan, sweep.outcomes).drop(columns="seconds"), run(LONG)[1])


@pytest.mark.parametrize("lost", ["scheduler", "workers"])
def test_a_cluster_that_goes_away_ends_the_sweep_with_a_message(course, monkeypatch, lost):
    from distributed import LocalCluster

    from nn.sweep import cluster

    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 1)
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as machines:
        runs = Sweep(plan(LONG)).run(scheduler=machines.scheduler_address)
        next(runs)
        machines.close() if lost == "scheduler" else machines.scale(0)
        with pytest.raises(Error, match="finished runs are kept"):
            list(runs)


def test_a_jupyter_checkpoint_is_no_other_version(tmp_path):
    (tmp_path / "model.py").write_text("x = 1")
    before = cache.source_key(tmp_path)
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / ".ipynb_checkpoints" / "model-checkpoint.py").write_text("x = 0")
    assert cache.source_key(tmp_path) == before


def test_a_missing_config_gets_one_line(course):
    refused(program("sweep", "absent.toml"), "absent.toml")
