"""From the readings of one racer's topics, live or in a bag, to what is drawn."""

import math
from collections.abc import Sequence

import numpy as np

from drone_sim.messages.readers import Status
from drone_sim.scene import RacerFrame, Shape
from drone_sim.units import TICK


def racer_frame(
    name: str,
    wire: Sequence[float],
    status: Status,
    joints: Sequence[float] | None,
    shapes: tuple[Shape, ...] | None,
    image: np.ndarray | None,
    note: str,
) -> RacerFrame:
    x, z, qy, qw, forward, upward, _ = wire
    return RacerFrame(
        name=name,
        pose=(x, z, 2 * math.atan2(qy, qw)),
        speed=math.hypot(forward, upward),
        thrust=(joints[0], joints[1]) if joints else (0.0, 0.0),
        score=status.score,
        crashes=status.crashes,
        respawn_in=status.wait * TICK if status.phase == "waiting" else 0.0,
        shapes=shapes or (),
        note=note,
        image=image,
    )
