"""`drone-sim train`: hands over to a trainer from the `drone_sim.trainers` entry points."""

import argparse
from collections.abc import Sequence

from drone_sim.cli.main import COMMANDS
from drone_sim.registry import TRAINERS


def main(words: Sequence[str]) -> int | None:
    parser = argparse.ArgumentParser("drone-sim train", description=COMMANDS["train"])
    parser.add_argument("trainer", type=str.lower, choices=TRAINERS.names(), help="each has a --help of its own")
    return TRAINERS.load(parser.parse_args(words[:1]).trainer)(words[1:])
