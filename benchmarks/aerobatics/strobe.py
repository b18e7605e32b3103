"""Draws the manual's strobe picture of a flip by the shipped apprentice: strobe.py PICTURE.png"""

import sys
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from drone_sim.evaluation.run import trace
from drone_sim.settings.resolve import resolve
from drone_sim.support.files import write_atomically
from drone_sim.tasks.aerobatics.manoeuvre import idealise
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.planar.state import PITCH, X, Z
from drone_sim.view.plots import STYLE, png

FLASH = 5  # ticks between exposures
SHOWN = 0.5, 1.5  # s into the repetition
SPREAD = 7.0  # m/s at which the film moves, so that the exposures do not cover each other
FLAME = 0.03  # m for each newton


@rc_context(STYLE)
def strobe():
    settings = resolve(task="aerobatics")
    flight, arm = trace(settings, settings.racers[0], 0), settings.drone.arm
    start = idealise(None, settings.arena).bounds[2]
    first, last = (start + ticks(time) for time in SHOWN)
    places = flight.states[first : last + 1, [X, Z]] - settings.arena.centre
    times = SHOWN[0] + np.arange(len(places)) * TICK
    figure = Figure(figsize=(10, 2.1))
    spread, true = figure.subplots(1, 2, width_ratios=(7.8, 1.2), sharey=True)
    for k in range(0, len(places), FLASH):
        pitch, colour = flight.states[first + k, PITCH], colormaps["viridis"](0.85 * k / len(places))
        along, up = np.array([np.cos(pitch), -np.sin(pitch)]), np.array([np.sin(pitch), np.cos(pitch)])
        for axes, centre in ((spread, np.array([SPREAD * times[k], places[k, Z]])), (true, places[k])):
            rotors = centre + arm * np.array([-along, along])
            axes.plot(*rotors.T, color=colour, linewidth=2.5, solid_capstyle="round")
            axes.plot(*np.c_[centre, centre + 0.15 * up], color=colour, linewidth=1.5)
            for rotor, thrust in zip(rotors, flight.thrusts[first + k], strict=True):
                if axes is spread:
                    axes.plot(*np.c_[rotor, rotor - FLAME * thrust * up], color="darkorange", linewidth=1.2)
    true.plot(*places.T, color="0.5", linewidth=0.6, zorder=0)
    marks = np.linspace(*SHOWN, 5)
    spread.set_xticks(SPREAD * marks, [f"{mark:g}" for mark in marks])
    spread.set(
        xlabel="time (s)", ylabel="z (m)", aspect="equal", ylim=(-0.6, 0.7), xlim=SPREAD * np.array(SHOWN) + [-0.4, 0.4]
    )
    true.set(xlabel="x (m)", aspect="equal", xlim=(-0.6, 0.6))
    return png(figure)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_atomically(Path(sys.argv[1]), strobe())
