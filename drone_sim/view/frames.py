"""From the readings of one racer's topics, live or in a bag, to what is drawn."""

import math
from collections.abc import Sequence

import numpy as np

from drone_sim.messages.readers import Joints, Status
from drone_sim.scene import RacerFrame, Shape
from drone_sim.units import TICK


def racer_frame(
    name: str,
    wire: Sequence[float],
    status: Status,
    joints: Joints | None,
    shapes: tuple[Shape, ...] | None,
    image: np.ndarray | None,
    note: str,
) -> RacerFrame:
    """The arguments are as `messages.readers` gives them, or None where a topic has had no message yet."""
    x, y, z, qx, qy, qz, qw, forward, left, upward, *_ = wire
    return RacerFrame(
        name=name,
        position=(x, y, z),
        attitude=(qx, qy, qz, qw),
        speed=math.hypot(forward, left, upward),
        thrust=joints.thrusts if joints else (),
        score=status.score,
        crashes=status.crashes,
        respawn_in=status.wait * TICK if status.phase == "waiting" else 0.0,
        shapes=shapes or (),
        note=note,
        image=image,
    )
