"""The `drone-sim` command. Each subcommand is imported only when it is used."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from drone_sim.errors import EXPLAINED, explain

COMMANDS = {
    "race": "fly a live race over ROS 2",
    "eval": "compare controllers over many episodes, in-process",
    "train": "train or tune a controller",
    "teleop": "fly by keyboard in a race that was started elsewhere",
    "replay": "show a recorded bag, or make a GIF of it",
    "export": "write a recorded bag as a table or a plot",
}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser("drone-sim", description="Compare drone controllers on ROS 2.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(words[:1]).command
    # Unwind, so that workers are ended and the terminal is restored. A hang-up that `nohup` ignores stays ignored.
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, _interrupt)
    try:
        return import_module(f"drone_sim.cli.{command}").main(words[1:]) or 0
    except EXPLAINED as error:
        print(f"drone-sim: error: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    finally:
        for number in numbers:
            if signal.getsignal(number) == _interrupt:
                signal.signal(number, signal.SIG_DFL)


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)
