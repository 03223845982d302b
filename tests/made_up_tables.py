"""Tables and prediction files whose truth is known, written in random ordinary ways.

`python tests/made_up_tables.py 5000` reads that many of each, and lists the ones that are misread or refused.
"""

import csv
import io
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from nn.data import reader
from nn.data.preparation import Preparation
from nn.errors import Error
from nn.evaluation import hand_ins, marking
from nn.settings import Job, Settings

VOCABULARIES = [
    [0, 1],
    [1, 2],
    [-1, 1],
    [2, 4],
    [0, 1, 2],
    [1, 2, 3, 5],
    list(range(10)),
    list(range(1, 27)),
    ["Y", "N"],
    ["y", "n"],
    ["Yes", "No"],
    ["True", "False"],
    ["+", "-"],
    ["M", "B"],
    ["Target", "Other"],
    ["cat", "dog", "bird"],
    ["None", "Mild", "Severe"],
    ["Iris setosa", "Iris versicolor", "Iris virginica"],
    ["<=50K", ">50K"],
    ["Adélie", "Gentoo", "Chinstrap"],
    ["class_0", "class_1", "class_2"],
    list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
]
LABEL_NAMES = ["label", "Label", "class", "target", "y", "Species", "Outcome"]
OTHER_LABEL_NAMES = ["kind", "result", "quality", "Ergebnis", "is_fraud"]
ID_NAMES = ["id", "ID", "Id", "sample_id", "PassengerId", "index", "No."]
FEATURE_NAMES = ["length", "width", "mass (g)", "age", "depth", "pH", "income", "x1", "x2", "Temp", "score", "dose"]
MIXED_TABLES = 0.4
REMARKS = ["", "", "", "", "checked twice", "wet, maybe", "see the photo", "new scale"]


def pick(rng, options):
    return options[rng.integers(len(options))]


def labels_for(rng, vocabulary, count):
    """Every class comes at least once. They may be sorted, and one may be rare."""
    weights = np.ones(len(vocabulary))
    if rng.random() < 0.25:
        weights[rng.integers(len(weights))] = 0.03
    numbers = np.r_[
        np.arange(len(vocabulary)), rng.choice(len(weights), count - len(weights), p=weights / sum(weights))
    ]
    numbers = pick(rng, [rng.permutation, rng.permutation, np.sort, lambda a: np.sort(a)[::-1]])(numbers)
    return [vocabulary[number] for number in numbers]


def ids_for(rng, count):
    numbers = pick(
        rng,
        [
            np.arange(count),
            np.arange(1, count + 1),
            np.arange(1001, 1001 + count),
            rng.permutation(count) + 1,
            rng.choice(90_000_000, count, replace=False) + 10_000_000,
        ],
    )
    return [pick(np.random.default_rng(count), ["{}", "{}", "{}", "S{:03}", "img_{}.png"]).format(n) for n in numbers]


def feature_maker(rng, mixed):
    """Measurements, or in a mixed table also counts and categories, which look just like labels."""
    kind, centre, digits = rng.random() if mixed else 0, pick(rng, [0, 0.5, 5, 40, 2500]), pick(rng, [1, 2, 3, 6])
    if kind < 0.7:
        return lambda count: (centre + rng.normal(0, 1 + centre / 4, count)).round(digits).tolist()
    top = pick(rng, [2, 5, 17, 90])
    if kind < 0.9:
        return lambda count: rng.permutation(np.r_[0, 0, 1, 1, rng.integers(top, size=count - 4)]).tolist()
    words = pick(rng, [["north", "south", "east"], ["F", "M"], ["very low", "low", "high"]])
    return lambda count: rng.permutation([*words, *words, *rng.choice(words, count - 2 * len(words))]).tolist()


class Style:
    """How one person saves their files."""

    def __init__(self, rng):
        self.rng, self.has_header = rng, rng.random() < 0.7
        self.separator = pick(rng, [",", ",", ",", ",", ";", "\t"])
        self.decimal = "," if self.separator == ";" and rng.random() < 0.7 else "."
        self.line_end = pick(rng, ["\n", "\r\n"])
        self.encoding = pick(rng, ["utf-8"] * 4 + ["utf-8-sig", "utf-16"])
        self.quoting = pick(rng, [csv.QUOTE_MINIMAL] * 4 + [csv.QUOTE_ALL])
        self.has_index = self.has_header and rng.random() < 0.15
        self.trailing = [""] if rng.random() < 0.05 else []

    def write(self, path, columns):
        """`columns` is a list of (name, values)."""
        rng, count = self.rng, len(columns[0][1])
        columns = [("", range(count)), *columns] if self.has_index else columns
        rows = [[name for name, _ in columns]] if self.has_header else []
        rows += [[self.cell(value) for value in row] for row in zip(*(values for _, values in columns), strict=True)]
        lines = [self.line(row + self.trailing) for row in rows]
        for _ in range(pick(rng, [0, 0, 0, 0, 1, 3])):
            lines.insert(rng.integers(len(lines) + 1), pick(rng, ["", "# checked on Monday", "# batch 2, lab B"]))
        if len(columns) > 1 and rng.random() < 0.15:
            padding = self.separator * (len(columns) - 1) if rng.random() < 0.5 else ""
            lines = ["Field survey 2026" + padding, padding, *lines]
        lines = [f"# note {n}" for n in range(pick(rng, [0] * 6 + [2, 14]))] + lines
        path.write_bytes((self.line_end.join(lines) + pick(rng, [self.line_end, ""])).encode(self.encoding))
        return path

    def cell(self, value):
        return repr(value).replace(".", self.decimal) if isinstance(value, float) else str(value)

    def line(self, row):
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, quoting=self.quoting, lineterminator="").writerow(row)
        return text.getvalue()


@dataclass
class Truth:
    features: list
    labels: list
    ids: list | None

    def difference(self, samples):
        inputs = []
        for column in self.features:
            words = sorted(set(column)) if isinstance(column[0], str) else None
            inputs += [[value == word for value in column] for word in words] if words else [column]
        expected = np.array(inputs, float).T
        if samples.rows.dense().shape != expected.shape or not np.array_equal(samples.rows.dense(), expected):
            return f"inputs {samples.rows.dense().shape} for {expected.shape}"
        if samples.labels is None or list(map(str, samples.labels)) != list(map(str, self.labels)):
            return "labels"
        if self.ids and (samples.ids is None or samples.ids.values != self.ids):
            return "ids"
        return "ids where there are none" if samples.names and not self.ids else None


def try_table(seed, folder):
    """Write a training set and a test set, and read them. Returns "right", "refused" or "misread", and why."""
    rng = np.random.default_rng(seed)
    style, vocabulary = Style(rng), pick(rng, VOCABULARIES)
    width = pick(rng, [2, 3, 4, 4, 6, 9, 12])
    mixed = rng.random() < MIXED_TABLES
    makers, names = [feature_maker(rng, mixed) for _ in range(width)], list(rng.permutation(FEATURE_NAMES)[:width])
    has_ids, has_remarks, separate = rng.random() < 0.4, style.has_header and rng.random() < 0.1, rng.random() < 0.3
    label_name, id_name = pick(rng, LABEL_NAMES * 2 + OTHER_LABEL_NAMES), pick(rng, ID_NAMES)
    label_place = pick(rng, [0, width, width])
    if style.has_header and label_name in LABEL_NAMES and rng.random() < 0.3:
        label_place = rng.integers(width + 1)

    def write(name, count, is_test):
        truth = Truth([make(count) for make in makers], labels_for(rng, vocabulary, count), None)
        truth.ids = ids_for(rng, count) if has_ids else None
        columns, answers = list(zip(names, truth.features, strict=True)), [(label_name, truth.labels)]
        if not separate:
            columns.insert(label_place, answers[0])
        if has_ids:
            columns.insert(0, (id_name, truth.ids))
            order = rng.permutation(count) if rng.random() < 0.5 else range(count)
            answers = [(title, [values[i] for i in order]) for title, values in [columns[0], *answers]]
        if has_remarks:
            columns.append(
                (pick(rng, ["remarks", "Notes", "Bemerkung"]), [pick(rng, REMARKS[:-2]) for _ in range(count)])
            )
        if is_test and style.has_header and rng.random() < 0.3:
            columns = [columns[j] for j in rng.permutation(len(columns))]
        x = style.write(folder / f"{name}.csv", columns)
        return truth, x, style.write(folder / f"{name}-answers.csv", answers) if separate else x

    count = pick(rng, [12, 30, 60, 150]) + 2 * len(vocabulary)
    (truth, x, y), (test_truth, test_x, test_y) = write("train", count, False), write("test", count, True)
    sizes = (width, len(vocabulary)) if rng.random() < 0.6 else (None, None)
    job = Job(*sizes, x, y)
    outcome, why = read_both(job, truth, test_x, test_y, test_truth)
    if outcome == "refused" and "the labels could be in" in why:  # the option that it offers must settle it
        answered = replace(job, label_column=str(1 + style.has_index + has_ids + label_place))
        again = read_both(answered, truth, test_x, test_y, test_truth)
        return again if again[0] == "misread" else (outcome, why)
    return outcome, why


def read_both(job, truth, test_x, test_y, test_truth):
    settings = Settings(precision="float64")
    try:
        samples = reader.read_training(job, settings, cached=False)
        if difference := truth.difference(samples):
            return "misread", f"{difference}: {samples.summary()}"
        preparation = Preparation.fit(samples, settings, job.outputs)
        samples = reader.read_later(test_x, test_y, preparation, Job(), settings, cached=False)
    except Error as problem:
        return "refused", str(problem)
    difference = test_truth.difference(samples)
    return ("misread", f"{difference}: {samples.summary()}") if difference else ("right", "")


def try_score(seed, folder):
    """Write the answers and a student's predictions, each in its own way, and mark them."""
    rng = np.random.default_rng(seed)
    vocabulary = sorted(pick(rng, VOCABULARIES))
    count = pick(rng, [20, 50, 200]) + 2 * len(vocabulary)
    truth = labels_for(rng, vocabulary, count)
    guesses = [label if rng.random() < 0.7 else pick(rng, vocabulary) for label in truth]
    ids = ids_for(rng, count) if rng.random() < 0.5 else None
    key = [(pick(rng, LABEL_NAMES + OTHER_LABEL_NAMES), truth)]
    key = Style(rng).write(folder / "answers.csv", [(pick(rng, ID_NAMES), ids), *key] if ids else key)

    style, form = Style(rng), pick(rng, ["labels"] * 6 + ["beside the truth", "confidence", "scores", "one-hot"])
    columns = [(pick(rng, ["label", "Label", "pred", "prediction", "y_pred", "Predicted", "0"]), guesses)]
    if form == "beside the truth" and style.has_header:
        columns = [(pick(rng, ["label", "y", "actual"]), truth), (pick(rng, ["pred", "y_pred", "predicted"]), guesses)]
        columns = columns[:: pick(rng, [1, -1])]
    elif form == "confidence":
        columns.append(("confidence", rng.uniform(0.3, 0.99, count).round(2).tolist()))
    elif form in ("scores", "one-hot"):
        hot = np.equal.outer(np.array(guesses), np.array(vocabulary))
        values = hot.astype(int) if form == "one-hot" else (0.6 * hot + 0.4 * rng.dirichlet(hot[0] * 0 + 1, count))
        prefix = pick(rng, ["", "p_", "score_"])
        columns = [(f"{prefix}{label}", values[:, j].round(4).tolist()) for j, label in enumerate(vocabulary)]
        columns = columns[::-1] if style.has_header and prefix and rng.random() < 0.3 else columns
    if ids:
        order = rng.permutation(count) if rng.random() < 0.5 else range(count)
        columns = [(name, [values[i] for i in order]) for name, values in [(pick(rng, ID_NAMES), ids), *columns]]
    elif rng.random() < 0.2 and style.has_header:
        columns = [("ImageId", range(1, count + 1)), *columns]
    try:
        handed_in = hand_ins.found_in(style.write(folder / "predictions.csv", columns), key, [])
        (marked,) = marking.Key.read(key, Job()).marks(handed_in)
        mark, note = marked.accuracy, "; ".join(marked.notes)
    except Error as problem:
        return "refused", str(problem)
    if mark is None:
        return "refused", note
    expected = np.mean([a == b for a, b in zip(truth, guesses, strict=True)])
    return ("right", "") if mark == expected else ("misread", f"{form}: {mark:.3f} for {expected:.3f}; {note}")


if __name__ == "__main__":
    first, last = ([0, *map(int, sys.argv[1:])])[-2:]
    with tempfile.TemporaryDirectory() as scratch:
        for attempt in try_table, try_score:
            outcomes = Counter()
            for seed in range(first, last):
                outcome, why = attempt(seed, Path(scratch))
                outcomes[outcome] += 1
                if why:
                    print(attempt.__name__, seed, outcome, why.replace(scratch, "."))
            print(attempt.__name__, dict(outcomes))
