"""`drone-sim eval`."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

from pydantic import Field

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser, take
from drone_sim.evaluation.options import ComparisonOptions
from drone_sim.outputs.checks import GRADES, LOG, REPORT, RESULTS, Output, check_outputs, inputs_of
from drone_sim.settings.defaults import shipped
from drone_sim.settings.schema import Options
from drone_sim.settings.section import UserPath, absolute, validate
from drone_sim.support.files import STDOUT, standard_stream, write_atomically
from drone_sim.support.parallel import Workers

LIVE_ONLY = ("speed", "sync", "view", "record", "network")
LOG_TITLE = "What each controller printed, and why any failed.\n"


class EvalOptions(ComparisonOptions):
    report: UserPath | None = Field(None, description="write a page with plots into this directory")
    csv: UserPath | None = Field(None, description="write a row for each controller to this file, for a grade book")
    log: UserPath | None = Field(
        None, description="keep what controllers print in this file [for a folder, a temporary one]"
    )


def main(words: Sequence[str]) -> int:
    parser = Parser("eval", COMMANDS["eval"])
    parser.add_model(Options, shipped(), skip=(*LIVE_ONLY, *EvalOptions.described()))
    parser.add_model(EvalOptions)
    parser.add_model(Workers)
    arguments = parser.values(words)
    options = validate(EvalOptions, take(arguments, EvalOptions), "")
    grading = _names_a_folder(arguments.get("controller", ()))
    cores = {"jobs": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()}
    workers = validate(Workers, (cores if grading else {}) | take(arguments, Workers), "")
    from drone_sim.evaluation.comparison import Comparison
    from drone_sim.evaluation.results import PAGE
    from drone_sim.support.progress import progress_bar

    capture = grading or bool(options.log)
    comparison = Comparison(arguments, options.episodes, options.bag, options.sweep, capture=capture)
    outputs = [
        Output("json", comparison.settings.options.json_file, RESULTS),
        Output("report", options.report / PAGE if options.report else None, REPORT),
        Output("csv", options.csv, GRADES),
        Output("log", options.log, LOG),
    ]
    check_outputs(outputs, [*inputs_of(comparison.settings), *options.bag])
    with progress_bar("flying", comparison.size) as update:
        document = comparison.run(workers, update)
    taken = any(output.path and standard_stream(output.path) == STDOUT for output in outputs)
    stream = sys.stderr if taken else sys.stdout
    _deliver(comparison, document, options, capture, stream)
    if options.report:  # last, since it flies again
        from drone_sim.evaluation.reporting import write_report

        print(f"wrote {write_report(comparison, options.report, document, workers)}", file=stream)
    return 1 if comparison.failures else 0


def _names_a_folder(controllers: Sequence[str]) -> bool:
    from drone_sim.registry import CONTROLLERS

    sources = (source.strip() for listed in controllers for source in listed.split(","))
    return any(source and source.lower() not in CONTROLLERS.names() and absolute(source).is_dir() for source in sources)


def _deliver(comparison: Any, document: dict[str, Any], options: EvalOptions, captured: bool, stream: TextIO) -> None:
    """Show the results, and write them, the grade book and the log."""
    from drone_sim.evaluation.results import write_results
    from drone_sim.view.table import print_ranking, print_table

    for failure in () if captured else comparison.failures.values():
        print(f"drone-sim: error: {failure.message}", file=sys.stderr)
    print_ranking(document, stream)
    if comparison.sweep and document["results"]:
        print_table(f"\nscore against {comparison.sweep.setting}", comparison.sweep_rows(), stream)
    if destination := comparison.settings.options.json_file:
        write_results(destination, document)
    if options.csv:
        from drone_sim.evaluation.frames import as_csv, grade_table

        write_atomically(options.csv, as_csv(grade_table(document)))
    if captured and (options.log or comparison.printed or comparison.failures):
        log = options.log or Path(tempfile.mkdtemp(prefix="drone_sim_")) / "log.txt"
        write_atomically(log, _log(comparison).encode(errors="replace"))
        print(f"what they printed, and each traceback, is in {log}", file=stream)


def _log(comparison: Any) -> str:
    text = LOG_TITLE
    for racer in comparison.settings.racers:
        failure = comparison.failures.get(racer.name)
        if parts := list(filter(None, [comparison.printed.get(racer.name), failure and failure.message])):
            text += f"\n===== {racer.name} ({racer.source}) =====\n" + "".join(
                part.rstrip("\n") + "\n" for part in parts
            )
    return text
