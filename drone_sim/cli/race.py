"""`drone-sim race`: the same nodes as the launch file, in one process."""

from collections.abc import Sequence

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser
from drone_sim.ros.version import require_ros
from drone_sim.settings.defaults import shipped
from drone_sim.settings.schema import Options


def main(words: Sequence[str]) -> int:
    parser = Parser("race", COMMANDS["race"])
    parser.add_model(Options, shipped())
    arguments = parser.values(words)
    from drone_sim.ros.graph import plan_race

    settings, nodes = plan_race(arguments)
    require_ros()
    from drone_sim.ros.runner import run_nodes, start_ros

    start_ros(settings.options.network)
    return exit_status(run_nodes(nodes))


def exit_status(stopped_by: int) -> int:
    return 128 + stopped_by if stopped_by else 0
