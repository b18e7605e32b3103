"""What a race policy sees and does, for any vehicle. The environment and the adapter know no more of it than this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from drone_controllers.race import features as planar
from drone_controllers.race import quadrotor_features as quadrotor
from drone_sim.vehicles.kernels import by_vehicle

# How one drone's policy is wired, and what it keeps from a decision for the ticks that follow.
PILOT_FIELDS = [
    ("classic", int),  # 1 for the seven classic observations
    ("folded", int),  # 1 to mirror a planar drone's world whenever the balloon is to the left
    ("rates", int),  # 1 if an action is collective thrust and body rates
    ("rate_gain", float),  # 1/s; of the loop that flies those
    ("visible", int),  # how many waypoints an observation shows
    ("side", float),  # -1 while the latest observation is mirrored, and otherwise 1
]


@dataclass(frozen=True)
class Interface:
    features: str  # the name and version that policy files carry
    observations: Mapping[str, int]  # the size of each kind
    drives: tuple[str, ...]  # what an action may set. Action sets are for the last.
    action_sets: Mapping[str, Sequence[Sequence[float]]]
    folds: bool  # whether it can be `folded`
    longest_leg: float  # m; longer ones are too rare in training to be flown well


INTERFACES = {  # by the vehicle's name
    "planar": Interface(
        features=planar.FEATURES,
        observations={"features": planar.SIZE, "classic": planar.CLASSIC_SIZE},
        drives=("rotors",),
        action_sets=planar.ACTION_SETS,
        folds=True,
        longest_leg=planar.LONGEST_LEG,
    ),
    "quadrotor": Interface(
        features=quadrotor.FEATURES,
        observations={"features": quadrotor.SIZE},
        drives=("rotors", "rates"),
        action_sets=quadrotor.ACTION_SETS,
        folds=False,
        longest_leg=quadrotor.LONGEST_LEG,
    ),
}

# observe(model, pilot, out, state, waypoints, arena): fill `out`. The `model` is the drone as its controller knows it,
# and `arena` is a record with `half_width`, `height` and `capture_radius`, in m.
observe = by_vehicle(planar=planar.observe, quadrotor=quadrotor.observe)
# to_thrusts(model, pilot, action, state): this tick's thrusts in N, for an action chosen on the latest observation.
to_thrusts = by_vehicle(planar=planar.to_thrusts, quadrotor=quadrotor.to_thrusts)
