"""`drone-sim eval`."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser, take
from drone_sim.outputs.checks import REPORT, RESULTS, Output, check_outputs, inputs_of
from drone_sim.settings.defaults import shipped
from drone_sim.settings.schema import Options
from drone_sim.settings.section import OneOrMany, Section, UserPath, Whole, validate
from drone_sim.support.parallel import Workers

LIVE_ONLY = ("speed", "sync", "view", "record", "network")


class EvalOptions(Section):
    episodes: Whole | None = Field(
        None,
        ge=1,
        le=1_000_000,
        description="how many seeds to fly, from --seed upward [100, or 1 for each course]",
    )
    bag: Annotated[list[UserPath], OneOrMany] = Field([], description="recorded races to compare as well")
    sweep: str | None = Field(None, description="vary one condition, as in wind=0,1,2,4")
    report: UserPath | None = Field(None, description="write a page with plots into this directory")


def main(words: Sequence[str]) -> None:
    parser = Parser("eval", COMMANDS["eval"])
    parser.add_model(Options, shipped(), skip=LIVE_ONLY)
    parser.add_model(EvalOptions)
    parser.add_model(Workers)
    arguments = parser.values(words)
    options = validate(EvalOptions, take(arguments, EvalOptions), "")
    workers = validate(Workers, take(arguments, Workers), "")
    from drone_sim.evaluation.comparison import Comparison
    from drone_sim.evaluation.results import PAGE, write_results
    from drone_sim.support.progress import progress_bar
    from drone_sim.view.table import print_ranking, print_table, stream_for

    comparison = Comparison(arguments, options.episodes, options.bag, options.sweep)
    destination = comparison.settings.options.json_file
    page = options.report / PAGE if options.report else None
    outputs = Output("json", destination, RESULTS), Output("report", page, REPORT)
    check_outputs(outputs, [*inputs_of(comparison.settings), *options.bag])
    with progress_bar("flying", comparison.size) as update:
        document = comparison.run(workers, update)
    print_ranking(document)
    if comparison.sweep:
        print_table(f"\nscore against {comparison.sweep.setting}", comparison.sweep_rows(), stream_for(document))
    if destination:
        write_results(destination, document)
    if options.report:
        print(f"wrote {comparison.write_report(options.report, document)}", file=stream_for(document))
