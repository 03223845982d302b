# Each target wraps one line that also works without make; see docs/assignment.md.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
RUN := $(BIN)/python
ARGS ?=

.DEFAULT_GOAL := help
.PHONY: help setup peers run verify-handcalc baseline sweep-lr sweep-batch sweep-best search compare part2 lectures report submission test lint platforms bench

help: ## List the targets. Pass options with ARGS="..."
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

# A .venv that an old Python made, or that is only half made, would be in the way of the next try.
IS_NEW_ENOUGH := -c "import sys; sys.exit(sys.version_info < (3, 11))"

$(RUN):
	@$(PYTHON) $(IS_NEW_ENOUGH) || { echo "This needs Python 3.11 or newer, and $(PYTHON) is $$($(PYTHON) -V 2>&1). Install a newer one, and name it: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/base.done: pyproject.toml | $(RUN)
	@$(RUN) $(IS_NEW_ENOUGH) || { echo "This needs Python 3.11 or newer, and .venv has $$($(RUN) -V 2>&1). Delete .venv, and run make again." >&2; exit 1; }
	$(RUN) -m pip install --quiet --editable .
	@touch $@

.venv/%.done: .venv/base.done
	$(RUN) -m pip install --quiet --editable ".[$*]"
	@touch $@

setup: .venv/base.done ## Make .venv and install what the program needs

peers: .venv/peers.done ## Also install PyTorch and JAX, for the benchmark and the tests that compare with them

run: setup ## Train 784-30-10 and write PredictDigitY.csv.gz
	$(RUN) neural_network.py 784 30 10 data/TrainDigitX.csv.gz data/TrainDigitY.csv.gz data/TestDigitX.csv.gz PredictDigitY.csv.gz $(ARGS)

verify-handcalc: setup ## Part (a): the worked example, checked against the engine
	$(RUN) -m experiments.handcalc $(ARGS)

baseline: setup ## Experiment 1: the defaults, and both prediction files
	$(RUN) -m experiments.baseline $(ARGS)

sweep-lr: setup ## Experiment 2: learning rates
	$(RUN) -m experiments.sweep_lr $(ARGS)

sweep-batch: setup ## Experiment 3: batch sizes
	$(RUN) -m experiments.sweep_batch $(ARGS)

sweep-best: setup ## Experiment 4: a grid of epochs, rate, batch size and width
	$(RUN) -m experiments.sweep_best $(ARGS)

search: .venv/search.done ## Search modern options on a validation split, with Optuna
	$(RUN) -m experiments.search $(ARGS)

compare: setup ## Chart accuracy against time, from the linear baseline to the best CNN
	$(RUN) -m experiments.compare $(ARGS)

part2: setup ## Part II: k-means, a self-organising map and EM
	$(RUN) -m experiments.part2 $(ARGS)

lectures: setup ## The other methods of the lectures, worked step by step
	$(RUN) -m experiments.lectures $(ARGS)

report: setup ## Run what is missing and write results/report.html
	$(RUN) -m experiments.report $(ARGS)

submission: setup ## The same, then zip the code, report, plots and predictions
	$(RUN) -m experiments.submission $(ARGS)

test: .venv/dev.done ## Run the tests
	$(RUN) -m pytest -n 2 $(ARGS)

lint: .venv/dev.done ## Run ruff and mypy
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

EMULATED := click click-default-group hypothesis isal llvmlite matplotlib numpy pandas pillow platformdirs pyarrow pytest tqdm xxhash
ENGINE_TESTS := $(addprefix tests/test_,compiler.py convolutions.py engine.py options.py plugins.py)

.venv/platforms/%/python: | $(RUN)
	PACKAGES="$(EMULATED)" sh tests/platforms/$*.sh .venv/platforms/$*

platforms: test-on-arm test-on-windows ## On Debian: the engine's tests and the command, on emulated Arm and Windows

.PRECIOUS: .venv/platforms/%/python
test-on-%: .venv/platforms/%/python
	$< -m pytest -q $(ENGINE_TESTS)
	for turn in 1 2; do $< neural_network.py 784 30 10 data/TrainDigitX.csv.gz data/TrainDigitY.csv.gz data/TestDigitX.csv.gz .venv/platforms/$*/Predict.csv --epochs 2 || exit; done

bench: peers ## Time the program against NumPy, JAX and PyTorch
	$(RUN) -m experiments.bench $(ARGS)
