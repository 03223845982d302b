"""Experiment 4: the best test accuracy over a grid of epochs, learning rate, batch size and width."""

from experiments import answers, course
from experiments.course import Finding, Options
from nn.files.guard import Kind

ROWS_SHOWN = 10


def run(options: Options) -> Finding:
    sweep, frame, plots, classes = course.sweep("sweep-best", options)
    rows = answers.settings_of(sweep, frame)
    top = frame.max_test_accuracy.max()
    found = [f"The best test accuracy in {len(frame)} runs is {top:.2%}."]
    at_the_top = frame.max_epoch[frame.max_test_accuracy == top]
    for index, epoch in at_the_top[: answers.MOST_LISTED].items():
        settings = answers.settings_in_words(sweep.outcomes[index].settings)
        found.append(f"It was reached at epoch {epoch}, with these settings: {settings}.")
    if len(at_the_top) > answers.MOST_LISTED:
        found.append(f"In all, {len(at_the_top)} runs reached it; summary.csv lists them.")
    found += answers.verdict(sweep, frame, rows)
    sweep.guard.write_text(sweep.plan.folder / "best.txt", Kind.RESULT, "\n".join([*found, answers.BY_TEST, ""]))
    found += answers.saturated_runs(sweep, classes)
    table = answers.table(answers.ranked(rows)[:ROWS_SHOWN])
    method = [
        f"The table has the best {len(table) - 1} of {len(rows)} settings; the heat map has all.",
        *answers.method(sweep),
    ]
    return Finding("Experiment 4: other settings", found, plots[::-1], table, method)


if __name__ == "__main__":
    course.run_script(run, __doc__, "sweep-best.toml")
