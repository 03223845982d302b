import io
import os
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]
DATA = ROOT / "data"
os.environ["NN_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "nn")
os.environ["NN_STATE_DIR"] = str(ROOT / ".pytest_cache" / "nn-state")
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

JOB = ["784", "12", "10", "TrainDigitX.csv.gz", "TrainDigitY.csv.gz", "TestDigitX.csv.gz"]


def python(*arguments, cwd=None, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )


def program(*arguments, **environment):
    return python(ROOT / "neural_network.py", *arguments, **environment)


def succeeds(*arguments, **environment):
    done = program(*arguments, **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(line):
    """The command line in this process, which is quicker. An error's message is left in `stderr`."""
    from nn.cli.group import group
    from nn.errors import Error

    done = subprocess.CompletedProcess(line, 0)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            group.main(shlex.split(line), standalone_mode=False)
        except Error as problem:
            done.returncode = 1
            print(problem, file=sys.stderr)
    done.stdout, done.stderr = out.getvalue(), err.getvalue()
    return done


def says(line):
    done = run(line)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def fails(line, *words):
    done = run(line)
    assert done.returncode, done.stdout
    assert all(word in done.stderr.splitlines()[-1] for word in words), done.stderr
    return done


def flowers(count, seed=0, kinds=(0, 1, 2)):
    """A table of four measurements, which tell the classes apart beyond doubt."""
    rng = np.random.default_rng(seed)
    which = rng.permutation(count) % len(kinds)
    centres = np.random.default_rng(7).permuted(np.tile(3.0 + 2 * np.arange(len(kinds)), (4, 1)), axis=1).T
    sizes = (centres[which] + rng.normal(0, 0.2, (count, 4))).round(2)
    return pd.DataFrame(sizes, columns=["stem", "leaf", "petal", "root"]).assign(label=np.array(kinds)[which])


def save(table, name, **options):
    table.to_csv(name, **{"index": False} | options)


def refused(done, *words):
    lines = done.stderr.splitlines()
    assert done.returncode != 0
    assert len(lines) == 1, done.stderr
    assert all(word in lines[0] for word in words), lines[0]


@pytest.fixture(scope="session")
def digits():
    """1,000 digits as bytes, and their labels."""
    x = np.loadtxt(DATA / "TestDigitX.csv.gz", delimiter=",", max_rows=1000)
    return np.rint(x * 256).astype(np.uint8), np.loadtxt(DATA / "TestDigitY.csv.gz", int)[:1000]


@pytest.fixture(scope="session")
def small_course_files(digits, tmp_path_factory):
    folder, (x, y) = tmp_path_factory.mktemp("course"), digits
    for name, part in ("TrainDigit{}", slice(300)), ("TestDigit{}", slice(300, 400)):
        np.savetxt(folder / f"{name.format('X')}.csv.gz", x[part] / 256, "%g", ",")
        np.savetxt(folder / f"{name.format('Y')}.csv.gz", y[part], "%d")
    np.savetxt(folder / "TestDigitX2.csv.gz", x[300:400:2] / 256, "%g", ",")
    return folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def garden(folder):
    """The working folder, holding train.csv and test.csv of flowers, and the model m.safetensors."""
    save(flowers(150), "train.csv")
    save(flowers(60, 1), "test.csv")
    says("auto 30 auto train.csv train.csv --save-model m.safetensors")
    return folder


@pytest.fixture
def course(small_course_files, tmp_path, monkeypatch):
    """The working folder, holding a small version of the course's five files."""
    for path in small_course_files.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    monkeypatch.chdir(tmp_path)
    return tmp_path
