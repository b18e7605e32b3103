"""A hash of whole flights, for a change that must not alter any: python benchmarks/hashes.py > before.txt

Scores do not notice a change in the last bit, and these do. They compare only on one machine.
"""

import hashlib

import gymnasium
import numpy as np

import drone_rl  # noqa: F401
from drone_sim.evaluation.run import trace
from drone_sim.settings.resolve import resolve

CONTROLLERS = {
    "race": ["pid", "dqn", "sac", "mpc", "teleop"],
    "forage": ["dqn", "follower", "random", "teleop"],
    "aerobatics": ["apprentice", "synthetic", "teleop"],
    "track": ["tracker", "blob", "hover", "teleop"],
}
ENVIRONMENTS = [
    ("DroneRace-v0", {}),
    ("DroneRace-v0", {"estimator": True, "folded": True, "varied": 0.3, "random_start": True}),
    ("DroneRaceDiscrete-v0", {"observation": "classic"}),
    ("DroneForage-v0", {"memory": True, "progress_reward": 0.05}),
    ("DroneTrack-v0", {"privileged": True, "varied": True}),
    ("DroneRace-v0", {"vehicle": "quadrotor"}),
    (
        "DroneRace-v0",
        {"vehicle": "crazyflie", "drive": "rates", "estimator": True, "varied": 0.3, "random_start": True},
    ),
]


def digest(arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def flights(task, controller, conditions, **options):
    settings = resolve(task=task, controller=controller, conditions=conditions, **options)
    for seed in range(3):
        flight = trace(settings, settings.racers[0], seed, limit=3000)
        yield from (flight.states, flight.thrusts, flight.scores)


def steps(name, options, conditions):
    envs = gymnasium.make_vec(name, 4, conditions=conditions, duration=10, **options)
    envs.action_space.seed(0)
    yield envs.reset(seed=0)[0]
    for _ in range(400):
        yield from envs.step(envs.action_space.sample())[:4]


if __name__ == "__main__":
    for conditions in ("calm", "rough"):
        for task, controllers in CONTROLLERS.items():
            for controller in controllers:
                print(digest(flights(task, controller, conditions)), task, controller, conditions, flush=True)
        for controller in ("pid", "sac"):
            flown = flights("race", controller, conditions, vehicle="quadrotor")
            print(digest(flown), "race", controller, "quadrotor", conditions, flush=True)
        for name, options in ENVIRONMENTS:
            print(digest(steps(name, options, conditions)), name, *options, conditions, flush=True)
