"""Each state and thrust of some flights, against time."""

import io
import math

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from drone_sim.view.plots import STYLE

NOT_PLOTTED = ("racer", "time", "flying")
UNITS = {"score": "", "pitch": "rad", "x": "m", "y": "m", "z": "m"}


def _label(column: str) -> str:
    by_form = "rad/s" if column.endswith("_rate") else {"v": "m/s", "q": ""}.get(column[0], "N")
    unit = UNITS.get(column, by_form)
    return f"{column} ({unit})" if unit else column


@rc_context(STYLE)
def plot_table(table: pd.DataFrame) -> bytes:
    """A PNG of a table from `read_bag`: a panel for each column, and a line for each racer. A cross is a crash."""
    if "seed" in table:  # a line for each episode too
        table = table.assign(racer=table["racer"] + ", seed " + table["seed"].astype(str)).drop(columns="seed")
    columns = [name for name in table if name not in NOT_PLOTTED]
    if "qw" in columns:  # it goes last, so that position, velocity and rates each have a row
        columns = [name for name in columns if name not in ("qw", "score")]
        columns += ["qw", "score"]
    rows = math.ceil(len(columns) / 3)
    figure = Figure(figsize=(15, 1 + 2.1 * rows))
    grid = figure.subplots(rows, 3, sharex=True).ravel()
    names, lines = [], []
    for number, (racer, flight) in enumerate(table.groupby("racer", sort=False)):
        style = {"color": f"C{number % 10}", "linestyle": ("-", "--", ":", "-.")[number // 10 % 4], "linewidth": 0.9}
        flying = flight["flying"].to_numpy()
        crashed = np.r_[False, flying[:-1] > flying[1:]]
        for axes, column in zip(grid, columns, strict=False):
            shown = flight[column] if column == "score" else flight[column].where(flying | crashed)
            (line,) = axes.plot(flight["time"], shown, **style)
            axes.plot(flight["time"][crashed], shown[crashed], "x", color=style["color"])
            axes.set_ylabel(_label(column))
        names.append(racer)
        lines.append(line)
    for axes in grid[-3:]:
        axes.set_xlabel("time (s)")
    figure.legend(lines, names, loc="outside upper center", ncols=8, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110, metadata={"Software": "drone_sim"})  # by which we know our own
    return buffer.getvalue()
