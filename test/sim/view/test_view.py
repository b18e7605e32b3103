import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drone_sim.scene import Frame, RacerFrame, Shape
from drone_sim.settings.resolve import resolve
from drone_sim.view.painter import SIZE, Painter, picture

SETTINGS = resolve(controller="pid")
HOVERING = RacerFrame("pid", (0.0, 0.0, 13.625))


def changed_pixels(*racers):
    empty, drawn = (picture(Painter(SETTINGS), Frame(0, each), SIZE)[:, :765] for each in ([HOVERING], list(racers)))
    return np.argwhere((empty != drawn).any(2))


def test_a_disc_is_drawn_where_it_is_and_as_large():
    disc = Shape("disc", "dots", ((-5.0, 20.0),), 2.0, (1.0, 0.0, 0.0, 1.0))
    pixels = changed_pixels(RacerFrame("pid", HOVERING.position, shapes=(disc,)))
    scale = 740 / 27.25
    assert pixels.mean(0) == pytest.approx([760 - 20 * scale, 390 - 5 * scale], abs=1.5)
    assert len(pixels) == pytest.approx(np.pi * (2 * scale) ** 2, rel=0.04)


def test_left_thrust_shows_below_the_left_rotor():
    row, column = changed_pixels(RacerFrame("pid", HOVERING.position, thrust=(10.0, 0.0))).mean(0)
    assert row > 392 and column < 380


@given(st.integers(1, 1500), st.integers(1, 1000), st.integers(0, 32), st.sampled_from(["", "3", "finished"]))
def test_any_window_size_and_any_field_of_racers_can_be_drawn(width, height, count, banner):
    racers = [
        RacerFrame(
            f"racer_{k}" * 4,
            (k - 16.0, 0.0, 2.0 * k),
            (0, math.sin(k / 2), 0, math.cos(k / 2)),
            respawn_in=k % 2,
            score=k,
        )
        for k in range(count)
    ]
    assert picture(Painter(SETTINGS), Frame(1, racers, banner), (width, height)).shape == (height, width, 3)
