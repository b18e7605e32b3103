"""From the readings of one racer's topics, live or in a bag, to what is drawn."""

import math
from collections.abc import Sequence

import numpy as np

from drone_sim.messages.readers import Joints, Status
from drone_sim.scene import RacerFrame, Shape
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import pitch_of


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
    x, z, qy, qw, forward, upward, _ = wire
    return RacerFrame(
        name=name,
        pose=(x, z, pitch_of(qy, qw)),
        speed=math.hypot(forward, upward),
        thrust=(joints.left, joints.right) if joints else (0.0, 0.0),
        score=status.score,
        crashes=status.crashes,
        respawn_in=status.wait * TICK if status.phase == "waiting" else 0.0,
        shapes=shapes or (),
        note=note,
        image=image,
    )
