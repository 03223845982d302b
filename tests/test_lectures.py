import itertools
import math

import numpy as np
import pytest
from conftest import ROOT, python
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_blobs
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from experiments import lectures
from experiments.lectures import bayesian_network, clustering, grid_world, hidden_markov, recommender
from experiments.lectures.network_tables import Variable
from nn.errors import Error
from nn.files.guard import Guard

seeds = given(st.integers(0, 9999))


def test_the_known_results_are_printed(tmp_path):
    out = python("-m", "experiments.lectures", "--results-dir", tmp_path).stdout
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "right 0.812 right 0.868 right 0.918 exit 1.000" in lines
    assert "up 0.705 left 0.655 left 0.611 left 0.388" in lines
    assert "a best action in 9 of the 9" in out
    assert "P(Burglary = true | JohnCalls = true, MaryCalls = true) = 0.284" in lines
    assert "P(rain on day 2 | the observations up to it) = 0.883" in lines
    assert "on made-up ratings" in out
    assert len(list((tmp_path / "lectures").glob("*.png"))) == 5


def small_world(seed):
    rng = np.random.default_rng(seed)
    cells = [".", ".", ".", "#", 1, rng.uniform(-2, 0)]
    grid = [[cells[n] for n in row] for row in rng.permutation(6).reshape(2, 3)]
    return grid, rng.uniform(-0.5, 0.1), rng.uniform(0.5, 1), rng.uniform(0.5, 0.9)


@seeds
def test_value_iteration_gives_the_best_of_all_policies(seed):
    grid, reward, success, discount = small_world(seed)
    squares = [complex(j, i) for i in range(2) for j in range(3) if grid[i][j] != "#"]
    cells = [grid[int(square.imag)][int(square.real)] for square in squares]
    free, utilities = [s for s, cell in enumerate(cells) if cell == "."], []
    for policy in itertools.product([1, -1, 1j, -1j], repeat=3):
        moves = np.zeros((5, 5))
        for s, step in zip(free, policy, strict=True):
            for turn, chance in (1, success), (1j, (1 - success) / 2), (-1j, (1 - success) / 2):
                reached = squares[s] + step * turn
                moves[s, squares.index(reached) if reached in squares else s] += chance
        utilities.append(np.linalg.solve(np.eye(5) - discount * moves, [reward if c == "." else c for c in cells]))
    found = grid_world.value_iteration(grid_world.World.of(grid, reward, success, discount))[-1]
    np.testing.assert_allclose(found, np.max(utilities, axis=0), atol=1e-7)


@settings(max_examples=5)
@seeds
def test_q_learning_comes_near_the_true_values(seed):
    world = grid_world.World.of(*small_world(seed))
    exact = world.action_values(grid_world.value_iteration(world)[-1])
    np.testing.assert_allclose(grid_world.q_learning(world, 60_000, seed)[0], exact, atol=0.1)


def small_network(rng):
    """And its whole joint distribution, with an axis for each variable."""
    sizes, network, operands = rng.integers(2, 4, 5), {}, []
    for n, name in enumerate("abcde"):
        parents = [j for j in range(n) if rng.random() < 0.45]
        table = rng.dirichlet(np.ones(sizes[n]), sizes[parents])
        network[name] = Variable(list("xyz"[: sizes[n]]), ["abcde"[j] for j in parents], table)
        operands += [table, [*parents, n]]
    return network, np.einsum(*operands, range(5))


@seeds
def test_a_query_and_d_separation_agree_with_the_whole_joint_distribution(seed):
    network, joint = small_network(rng := np.random.default_rng(seed))
    order, count = rng.permutation(5), rng.integers(3)
    a, b, *rest = ("abcde"[n] for n in order)
    known = joint.transpose(order)[:, :, *[1] * count]
    pair = known.reshape(*known.shape[:2], -1).sum(2) / known.sum()
    posterior = bayesian_network.enumerated(network, a, dict.fromkeys(rest[:count], 1))[1]
    np.testing.assert_allclose(posterior, pair.sum(1))
    are_independent = np.allclose(pair, np.outer(pair.sum(1), pair.sum(0)), rtol=0, atol=1e-13)
    assert (bayesian_network.separation(network, a, b, rest[:count])[1] is None) == are_independent


@seeds
def test_the_markov_tables_agree_with_trying_every_path(seed):
    rng = np.random.default_rng(seed)
    start, transitions, emitted = rng.dirichlet([1] * 3), rng.dirichlet([1] * 3, 3), rng.random((4, 3))
    paths = np.array(list(itertools.product(range(3), repeat=4)))
    chances = start[paths[:, 0]] * transitions[paths[:, :-1], paths[:, 1:]].prod(1) * emitted[range(4), paths].prod(1)
    logs = [np.log(each) for each in (start, transitions, emitted)]
    both = np.exp(hidden_markov.forward(*logs) + hidden_markov.backward(*logs[1:]))
    np.testing.assert_allclose(both, [np.bincount(day, chances) for day in paths.T])
    best, _, path = hidden_markov.viterbi(*logs)
    assert (path, np.exp(best[-1].max())) == (paths[chances.argmax()].tolist(), pytest.approx(chances.max()))


def changed(program, folder, *pairs):
    text = (ROOT / "configs" / program.CONFIG).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.toml").write_text(text)
    return program.run(folder / "mine.toml", folder, Guard())


def test_a_long_sequence_does_not_underflow(tmp_path):
    days = ("observations = [", "observations = [" + '"none", ' * 9995)
    finding = changed(hidden_markov, tmp_path, days, ("[[0.9, 0.1], [0.2, 0.8]]", "[[0.9, 0.1], [0.9, 0.1]]"))
    assert f"the probability {0.9**4 * 10:.3f}e-9997" in finding.answers[1]
    assert "nan" not in "".join(finding.working)
    assert lectures.from_log(-math.inf) == "0"


@seeds
def test_correlations_and_factors_are_numpys_and_scikit_learns_and_the_cost_never_rises(seed):
    rng = np.random.default_rng(seed)
    ratings = np.where(rng.random((6, 7)) < 0.3, np.nan, rng.normal(3, 1, (6, 7)))
    ratings[:, :2], start = rng.normal(3, 1, (6, 2)), rng.random((7, 2))
    both, rated = ~np.isnan(ratings[0] + ratings[1]), ~np.isnan(ratings[0])
    assert recommender.correlation(*ratings[:2]) == pytest.approx(np.corrcoef(ratings[:2, both])[0, 1])
    steps = recommender.alternating_least_squares(ratings, start, 0.3, 8)
    np.testing.assert_allclose(
        steps[0][0][0], Ridge(0.3, fit_intercept=False).fit(start[rated], ratings[0, rated]).coef_
    )
    assert all(new[2] <= old[2] + 1e-10 for old, new in itertools.pairwise(steps))


def test_a_guess_comes_from_users_of_like_taste():
    ratings = np.array([[1, 2, 3, np.nan], [2, 3, 4, 7], [3, 2, 1, 0], [2, 2, 2, 9]])
    assert recommender.by_neighbours(ratings, 0, 3, list("abcd"), list("wxyz"))[0][3] == pytest.approx(2 + (7 - 4))


@settings(max_examples=10)
@seeds
def test_em_and_spectral_clustering_agree_with_scikit_learn(seed):
    points, truth = make_blobs(60, centers=[[0, 0], [5, 0], [0, 5]], cluster_std=0.7, random_state=seed)
    steps = clustering.em(points, np.where(np.arange(60) % 4, truth, 0), 3)
    assert all(new.log_likelihood >= old.log_likelihood - 1e-6 for old, new in itertools.pairwise(steps))
    start = {
        "weights_init": steps[0].weights,
        "means_init": steps[0].means,
        "precisions_init": np.linalg.inv(steps[0].covariances),
    }
    theirs = GaussianMixture(3, tol=1e-9, reg_covar=0, max_iter=999, **start).fit(points)
    assert steps[-1].log_likelihood == pytest.approx(60 * theirs.score(points))
    graph = SpectralClustering(3, gamma=0.5, random_state=0).fit_predict(points)
    assert adjusted_rand_score(clustering.spectral(points, 3, width=1)[0], graph) == 1
    assert clustering.spectral(clustering.two_rings(seed), 2, None)[0].tolist() == [0] * 120 + [1] * 120


MANY_CAUSES = "".join(f"V{n} = {{ parents = ['V{n + 1}'], table = [0.5, 0.5] }}\n" for n in range(40))


@pytest.mark.parametrize(
    ("program", "changes", "cause"),
    [
        (grid_world, [("-0.04", "0.04")], "never settle"),
        (grid_world, [('"#", ".", -1', '"x", ".", -1')], "not x"),
        (hidden_markov, [("[0.3, 0.7]]", "[0.3, 0.6]]")], "row 2 of transitions sum to 0.9"),
        (hidden_markov, [("[[0.9, 0.1], [0.2, 0.8]]", "[[1, 0], [1, 0]]")], "day 3, 'none', is impossible"),
        (bayesian_network, [("{ table = 0.001 }", '{ parents = ["MaryCalls"], table = [0.1, 0.2] }')], "cycle"),
        (bayesian_network, [("table = 0.002", "table = [0.2, 0.7]")], "Earthquake sum to 0.9"),
        (bayesian_network, [("[0.7, 0.01]", "[0, 0]")], "impossible"),
        (
            bayesian_network,
            [('query = "Burglary"', 'query = "V0"'), ("[variables]", f"[variables]\nV40.table = 0.5\n{MANY_CAUSES}")],
            "too large",
        ),
        (recommender, [('user = "A"', 'user = "Z"')], "user must be"),
        (clustering, [("k = 2", "k = 999")], "only 240 rows"),
    ],
)
def test_a_problem_that_cannot_be_worked_is_named(program, changes, cause, tmp_path):
    with pytest.raises(Error, match=f"mine.toml: .*{cause}"):
        changed(program, tmp_path, *changes)
