"""`drone-sim export`."""

from collections.abc import Sequence

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.outputs.checks import FLIGHTS, PLOT, Output, check_outputs
from drone_sim.settings.section import absolute
from drone_sim.support.files import standard_stream, write_atomically

KINDS = {".csv": FLIGHTS, ".png": PLOT}


def main(words: Sequence[str]) -> None:
    parser = Parser("export", COMMANDS["export"])
    parser.add_argument("bag", metavar="BAG", help="the bag's directory, or its .mcap or .db3 file")
    parser.add_argument("file", metavar="FILE", help="a .csv with a row for each racer and tick, or a .png of those")
    bag, file = map(absolute, map(parser.values(words).__getitem__, ("bag", "file")))
    kind = FLIGHTS if standard_stream(file) else KINDS.get(file.suffix.lower())
    if kind is None:
        raise InputError(f"{file}: its name must end in {' or '.join(KINDS)}")
    check_outputs([Output("export", file, kind)], [bag])
    from drone_sim.api import read_bag
    from drone_sim.evaluation.frames import as_csv

    table = read_bag(bag)
    if kind is PLOT:
        from drone_sim.view.time_series import plot_table

        write_atomically(file, plot_table(table))
    else:
        write_atomically(file, as_csv(table))
