"""Each column gets one role, on the training file, and later files are held against it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import fails, flowers, run, save, says
from made_up_tables import try_score, try_table

import nn
from nn.data import reader, text
from nn.models import saved
from nn.settings import Job, Settings

pytestmark = pytest.mark.usefixtures("folder")
TRAIN = "auto 30 auto train.csv train.csv test.csv Predict.csv"
SIZES = ["stem", "leaf", "petal", "root"]


def read(inputs=None, outputs=None, missing="refuse", **options):
    job = Job(inputs, outputs, "t.csv", "t.csv", **options)
    return reader.read_training(job, Settings(missing=missing, precision="float64"), cached=False)


def assert_reads_as(table, samples):
    np.testing.assert_array_equal(samples.rows.dense(), table[SIZES])
    assert samples.labels.tolist() == table.label.tolist()


@pytest.mark.parametrize("attempt", [try_table, try_score])
def test_made_up_files_are_never_misread_and_seldom_refused(attempt, folder):
    outcomes = {seed: attempt(seed, folder) for seed in range(300)}
    assert {seed: why for seed, (outcome, why) in outcomes.items() if outcome == "misread"} == {}
    assert sum(outcome == "refused" for outcome, _ in outcomes.values()) < 0.05 * len(outcomes)


@pytest.mark.parametrize("attempt", [try_table, try_score])
def test_pyarrow_reads_them_as_the_line_by_line_parser_does(attempt, folder, monkeypatch):
    monkeypatch.setattr(text, "WORTH_PYARROW", 10**9)
    line_by_line = [attempt(seed, folder) for seed in range(300, 380)]
    monkeypatch.setattr(text, "WORTH_PYARROW", 0)
    assert [attempt(seed, folder) for seed in range(300, 380)] == line_by_line


@pytest.mark.parametrize("kinds", [("Y", "N"), ("Target", "Decoy"), ("label", "other")])
@pytest.mark.parametrize("header", [True, False])
def test_a_row_whose_label_sounds_like_a_heading_is_kept(kinds, header):
    table = flowers(40, kinds=kinds).sort_values("label", key=lambda labels: labels != kinds[0])
    save(table, "t.csv", header=header)
    assert_reads_as(table, read())


def test_many_lines_of_notes_cost_no_sample():
    table = flowers(90)
    Path("t.csv").write_text("# a note\n" * 25 + table.to_csv(index=False, header=False))
    assert_reads_as(table, read(4, 3))
    assert "25 lines above the samples skipped" in read().summary()


def test_pandas_numbered_header_over_whole_numbers_is_no_sample():
    for name, table in ("x.csv", flowers(90)), ("new.csv", flowers(21, 1)):
        save(pd.DataFrame((table[SIZES].to_numpy() * 10).astype(int)), name)
    save(pd.DataFrame(flowers(90).label.to_numpy()), "y.csv")
    assert "Wrote 21 " in says("4 30 3 x.csv y.csv new.csv Predict.csv")


def test_a_first_label_of_zero_is_not_dropped_to_make_the_counts_agree():
    table = flowers(61).sort_values("label")
    save(table[SIZES][:60], "x.csv")
    save(table.label, "y.csv", header=False)
    fails("auto 30 auto x.csv y.csv --save-model m.safetensors", "61 labels", "60 samples")


def test_an_unnamed_last_column_does_not_shift_the_names():
    save(flowers(60).rename(columns={"label": ""}), "t.csv")
    assert_reads_as(flowers(60), read())


def test_a_column_of_remarks_is_ignored_and_named():
    table = flowers(60)
    save(table.assign(remarks=["wilted, re-measured", "", "", "ok", "see p. 4", ""] * 10), "t.csv")
    assert_reads_as(table, read(4))
    assert 'column "remarks" ignored' in read().summary()


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [*lines, "", "Source: the school garden, in May"],
        lambda lines: [*lines[:20], lines[0], *lines[20:]],
        lambda lines: [*lines[:9], f"{lines[9]},measured again", *lines[10:]],
        lambda lines: [f"{lines[0]},,", *(f"{line},,{3 if n < 2 else ''}" for n, line in enumerate(lines[1:]))],
    ],
    ids=["a footer", "the header again", "one remark", "a tally at the side"],
)
def test_what_people_type_around_a_table_changes_nothing(change):
    table = flowers(40, kinds=["rose", "iris"])
    Path("t.csv").write_text("\n".join(change(table.to_csv(index=False).splitlines())))
    assert_reads_as(table, read())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.astype(object).replace({"stem": {table.stem[0]: "4cm"}}), "line 2, column 1"),
        (lambda table: pd.concat([table, table.sum().to_frame().T]), "sums up the others"),
        (lambda table: table.assign(label=["yes", "no", "y", "n"] * 10), "spell yes and no"),
        (lambda table: table.astype(int).assign(stem=["950", "2.624"] * 20), "decimals or thousands"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(change, cause):
    save(change(flowers(40)), "t.csv", sep=";", decimal=",")
    fails("auto 30 auto t.csv t.csv --save-model m.safetensors", cause)


def test_a_first_row_of_words_that_come_again_is_a_sample():
    Path("t.csv").write_text("doors,seats,label\n" + "many,many,van\n2,2,car\n3,many,car\n4,4,van\nmany,2,van\n" * 6)
    assert len(read().rows) == 30


def test_a_class_may_be_a_comment_mark():
    table = flowers(60, kinds=["1", "2", "3", "*", "#"]).sort_values("label", ascending=False)
    save(table[["label", *SIZES]], "t.csv")
    assert_reads_as(table, read())


def test_a_copy_of_the_labels_is_no_feature():
    table = flowers(60)
    save(table.assign(species=table.label.map(dict(enumerate(["rose", "iris", "lily"])))), "t.csv")
    assert_reads_as(table, read())


def test_dates_are_not_labels_and_ticks_are_features():
    table = flowers(60, kinds=["rose", "iris"]).rename(columns={"label": "plant"})
    table.insert(0, "thorns", ["x", "", ""] * 20)
    save(table.assign(seen=["2026-05-01", "2026-05-02"] * 30), "t.csv")
    assert read().labels.tolist() == table.plant.tolist()
    assert read().rows.dense()[:3, 0].tolist() == [1, 0, 0]


def test_numbered_names_in_another_order_are_put_back():
    save(flowers(90).set_axis(["V1", "V2", "V3", "V4", "V5"], axis=1), "train.csv")
    save(flowers(30, 1).set_axis(["V1", "V2", "V3", "V4", "V5"], axis=1).iloc[:, ::-1], "test.csv")
    assert "accuracy 100.00%" in says(TRAIN)


def test_a_file_in_cp1252_may_start_with_an_accent():
    save(flowers(60).rename(columns={"stem": "Épaisseur"}), "t.csv", encoding="cp1252")
    assert_reads_as(flowers(60), read())


def test_one_hot_columns_are_the_labels_and_no_feature():
    table = flowers(60)
    save(pd.concat([table[SIZES], pd.get_dummies(table.label, dtype=int)], axis=1), "t.csv", header=False)
    assert_reads_as(table, read())
    assert_reads_as(table, read(4, 3))


def test_one_hot_letters_give_letters():
    letters = list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    table = flowers(104, kinds=letters)
    save(table[SIZES], "x.csv")
    save(pd.get_dummies(table.label, dtype=int), "y.csv")
    assert_reads_as(table, reader.read_training(Job(None, None, "x.csv", "y.csv"), Settings(precision="float64")))


@pytest.mark.parametrize("common", [20, 2])
def test_classes_at_both_ends_are_settled_by_noutput_or_asked_about(common):
    table = flowers(120).assign(stem=np.arange(120) % 11, label=(np.arange(120) % common == 0).astype(int))
    save(table, "t.csv", header=False)
    with pytest.raises(nn.Error, match=r"--label-column 1\).*--label-column 5\)"):
        read()
    assert_reads_as(table, read(4, 2))


@pytest.mark.parametrize("gap", ["?", "", "NA"])
def test_a_gap_is_refused_or_filled_with_the_training_median(gap):
    table = flowers(61).astype({"leaf": object})
    median = table.leaf.drop([4, 9]).median()
    table.loc[[4, 9], "leaf"] = gap
    save(table, "t.csv", header=False)
    with pytest.raises(nn.Error, match=r"line 5, column 2: .*--missing fill"):
        read()
    table.loc[[4, 9], "leaf"] = median
    assert_reads_as(table, read(missing="fill"))


def test_categories_are_one_hot_and_their_gaps_get_the_commonest():
    table = flowers(30, kinds=["rose", "iris"]).assign(soil=["clay", "sand", "clay", "", "peat"] * 6)
    save(table, "t.csv")
    with pytest.raises(nn.Error, match=r'line 5, column 6 \("soil"\).*--missing fill'):
        read()
    assert read(missing="fill").rows.dense()[:5, 4:].tolist() == np.eye(3)[[0, 2, 0, 0, 1]].tolist()


def test_a_passenger_list_with_names_codes_categories_and_gaps_trains():
    rng = np.random.default_rng(0)
    for name, count in ("train.csv", 300), ("test.csv", 80):
        sex, numbers = rng.choice(["male", "female"], count), np.arange(count) + count
        table = pd.DataFrame({"PassengerId": numbers, "Survived": (sex == "female").astype(int)}).assign(
            Pclass=rng.integers(1, 4, count),
            Name=[f'Made, Mr. Up "{number}"' for number in numbers],
            Sex=sex,
            Age=np.where(rng.random(count) < 0.2, np.nan, rng.integers(1, 80, count)),
            Ticket=[f"A/5 {number}" if number % 4 == 0 else number * 37 for number in numbers],
            Cabin=[f"C{number}" if number % 5 == 0 else "" for number in numbers],
        )
        save(table, name)
    said = says(f"{TRAIN} --missing fill")
    assert 'columns "Name", "Ticket", "Cabin" ignored' in said
    assert "accuracy 100.00%" in said
    assert pd.read_csv("Predict.csv").id.tolist() == list(range(80, 160))


def test_names_in_the_first_column_are_ids():
    table = flowers(30, kinds=["up", "down"])
    save(table.set_axis([f"plot_{number}" for number in range(30)]), "t.csv", index=True, header=False, sep=" ")
    assert_reads_as(table, read(4, 2))
    assert read().names[:2] == ["plot_0", "plot_1"]


def test_an_id_never_becomes_a_feature():
    table = flowers(60).sort_values("label").assign(plant_id=range(60)).sample(frac=1, random_state=1)
    save(table, "t.csv")
    assert_reads_as(table, read())


def test_options_name_the_ids_and_the_columns_to_leave_out():
    table = flowers(60).assign(tag=np.arange(60) * 1.5, day=np.arange(60) % 7)
    save(table, "t.csv")
    samples = read(id_column="tag", ignore_column="day")
    assert_reads_as(table, samples)
    assert samples.names[:2] == ["0", "1.5"]


def test_four_named_columns_are_no_image(garden):
    assert saved.load(Path("m.safetensors")).preparation.shape == (1, 1, 4)


@pytest.mark.parametrize("others", [["label"], ["id"], ["seed", "label"]])
def test_a_later_file_that_lacks_a_column_is_refused_whatever_it_has_instead(garden, others):
    table = flowers(60, 1).assign(id=range(60), seed=1.5)[[*SIZES[1:], *others]]
    save(table, "later.csv")
    fails("predict m.safetensors later.csv", "lacks 1 column", "stem")
    with pytest.raises(nn.Error, match="stem"):
        nn.Classifier.load("m.safetensors").predict(table)


def test_a_model_remembers_where_its_labels_were():
    save(flowers(90).assign(stem=np.arange(90) % 3)[["stem", "leaf", "label", "petal", "root"]], "t.csv", header=False)
    says("auto 30 auto t.csv t.csv --label-column 3 --save-model m.safetensors")
    assert re.search(r"labels in column 3\n.*100.00%", says("evaluate m.safetensors t.csv"))


def test_a_file_in_other_units_is_refused_but_one_outlier_is_not(garden):
    table = flowers(60, 1)
    table.loc[7, "leaf"] = 900
    save(table, "outlier.csv")
    assert run("evaluate m.safetensors outlier.csv").returncode == 0
    table[SIZES] *= 10
    save(table, "millimetres.csv")
    fails("evaluate m.safetensors millimetres.csv", "training set's in")


def test_flags_beside_percentages_are_not_scaled_as_pixels():
    rng = np.random.default_rng(0)
    for name in "train.csv", "test.csv":
        flags = rng.integers(2, size=(500, 4))
        save(
            pd.DataFrame(np.c_[rng.integers(101, size=(500, 12)), flags]).add_prefix("q").assign(label=flags[:, 0]),
            name,
        )
    assert "accuracy 100.00%" in says(TRAIN)


def test_a_constant_column_does_not_swamp_the_others():
    save(flowers(150).assign(stem=0.3), "train.csv")
    save(flowers(60, 1).assign(stem=0.31), "test.csv")
    assert "accuracy 100.00%" in says(f"{TRAIN} --precision float64")


def test_a_pipeline_that_scales_its_folds_is_not_refused():
    from sklearn import datasets, model_selection, pipeline, preprocessing

    steps = pipeline.make_pipeline(preprocessing.MinMaxScaler(), nn.Classifier())
    scores = model_selection.cross_val_score(steps, *datasets.load_breast_cancer(return_X_y=True), error_score="raise")
    assert scores.min() > 0.9


def test_an_edited_model_that_does_not_add_up_gets_a_message(garden):
    import json

    from safetensors.numpy import load_file, save_file
    from test_models import facts

    edited = facts("m.safetensors") | {"checksum": "none"}
    edited["preparation"]["scaling"]["offset"] = [3, 4]
    save_file(load_file("m.safetensors"), "edited.safetensors", {"neural_network": json.dumps(edited)})
    fails("predict edited.safetensors test.csv", "scaling", "4 inputs")
