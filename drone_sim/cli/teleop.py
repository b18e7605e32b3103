"""`drone-sim teleop`: the keyboard node alone."""

from collections.abc import Sequence

from pydantic import Field

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser, take
from drone_sim.cli.race import exit_status
from drone_sim.ros.version import require_ros
from drone_sim.settings.schema import Options
from drone_sim.settings.section import Section, validate


class TeleopOptions(Section):
    name: str = Field("teleop", description="the NAME in the race's controller:=external:NAME")
    mode: str | None = Field(None, description="auto, assisted, or taps for raw flight in any terminal")
    network: bool = Field(False, description=Options.model_fields["network"].description)


def main(words: Sequence[str]) -> int:
    parser = Parser("teleop", COMMANDS["teleop"])
    parser.add_model(TeleopOptions)
    options = validate(TeleopOptions, take(parser.values(words), TeleopOptions), "")
    require_ros()
    from drone_sim.racers.names import name_racers
    from drone_sim.ros.graph import NodeSpec
    from drone_sim.ros.runner import run_nodes, start_ros

    (racer,) = name_racers([f"external:{options.name}"])
    parameters = {"controller": "teleop", "network": options.network} | ({"mode": options.mode} if options.mode else {})
    start_ros(options.network)
    return exit_status(run_nodes([NodeSpec("controller", parameters, f"/{racer.name}")]))
