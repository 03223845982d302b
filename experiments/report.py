"""Run whichever experiments are missing or stale, and write them up on one page."""

from experiments import CONFIGS, baseline, course, handcalc, sweep_batch, sweep_best, sweep_lr
from experiments.course import Finding, Options
from experiments.page import page
from experiments.part2 import questions
from nn.files.guard import Guard, Kind


def run(options: Options) -> Finding:
    path, guard = options.results_dir / "report.html", Guard(force=options.force)
    guard.claim(path, Kind.RESULT)
    findings = [handcalc.run(CONFIGS / "handcalc.toml", options.results_dir, guard)]
    findings += [experiment.run(options) for experiment in (baseline, sweep_lr, sweep_batch, sweep_best)]
    findings += course.kept(options.results_dir / "search") + course.kept(options.results_dir / "compare")
    findings += questions.findings(options.results_dir, guard)
    guard.write_text(path, Kind.RESULT, page("A neural network for handwritten digits", findings))
    plots = [plot for finding in findings for plot in finding.plots]
    return Finding("The report", [f"Wrote {path}. Open it in a browser, and print it for a PDF."], plots)


if __name__ == "__main__":
    course.run_script(run, __doc__, None)
