"""`drone-sim replay`."""

import sys
from collections.abc import Sequence

from pydantic import Field

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.outputs.checks import GIF, Output, check_outputs
from drone_sim.settings.section import Section, UserPath, validate
from drone_sim.support.files import STDOUT, standard_stream

MAX_GIF_SECONDS = 300


class ReplayOptions(Section):
    bag: UserPath = Field(description="the bag's directory, or its .mcap or .db3 file")
    speed: float = Field(1, ge=0, description="1 is real time, 0 goes straight to the result")
    start: float = Field(0, ge=0, description="begin this many seconds in")
    duration: float | None = Field(None, gt=0, description="show only this many simulated seconds")
    gif: UserPath | None = Field(None, description="write this GIF, in place of showing the bag")
    camera: str | None = Field(None, description="a quadrotor's camera: orbit, chase or top")
    follow: str | None = Field(None, description="the racer to follow, whose scene alone is shown")
    view: bool = Field(True, description="show the bag, in a window or else in the terminal")


def main(words: Sequence[str]) -> None:
    parser = Parser("replay", COMMANDS["replay"])
    parser.add_argument("bag", metavar="BAG", help=ReplayOptions.model_fields["bag"].description)
    parser.add_model(ReplayOptions, skip=["bag"])
    options = validate(ReplayOptions, parser.values(words), "")
    check_outputs([Output("gif", options.gif, GIF)], [options.bag])
    stream = sys.stderr if options.gif and standard_stream(options.gif) == STDOUT else sys.stdout
    from drone_sim.bags.recording import Recording
    from drone_sim.evaluation.results import results_document
    from drone_sim.view.cameras import check_choice
    from drone_sim.view.replay import Playhead, export_gif, play
    from drone_sim.view.table import print_ranking

    recording = Recording(options.bag)
    print(f"{options.bag}: {recording.seconds:.2f} s recorded", file=stream, flush=True)
    if options.start > recording.seconds:
        raise InputError(f"start: {options.start:g} s is past the end of the bag")
    check_choice(recording.settings, options.camera, options.follow)
    end = min(recording.seconds, options.start + (options.duration or recording.seconds))
    if options.gif:
        if (end - options.start) / (options.speed or 1) > MAX_GIF_SECONDS:
            raise InputError(f"gif: longer than the limit of {MAX_GIF_SECONDS} s; use --duration or --speed")
        export_gif(recording, options.gif, options.start, end, options.speed or 1, options.camera, options.follow)
        print(f"wrote {options.gif}", file=stream)
    elif options.view and options.speed:
        play(recording, Playhead(end, options.speed, options.start), options.camera, options.follow)
    print_ranking(results_document(recording.settings, recording.results()), stream)
