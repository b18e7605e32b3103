"""Controllers to set beside the apprentice."""

import math

import numpy as np

from drone_controllers.autopilot import Autopilot
from drone_controllers.control.attitude import thrusts_for
from drone_controllers.control.velocity import clear_integrals, fly_velocities, loops
from drone_sim.controller import Controller
from drone_sim.settings.defaults import default
from drone_sim.support.jit import kernel
from drone_sim.tasks.aerobatics.manoeuvre import idealise
from drone_sim.units import ticks
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import LEFT, PITCH, PITCH_RATE, RIGHT, VX, VZ, X, Z

# Found by differential evolution on the tuning seeds.
PID = {
    "lead": 0.05,
    "position_p": 1.36,
    "velocity_p": 9.61,
    "flip_rate": 8.92,
    "lift": 1.08,
    "hop_time": 0.24,
    "hop_x": -1.12,
    "hop_z": 3.52,
}


def replaying(commands):
    """Open loop: a recorded flight's commands, whatever the sensors say."""

    class OpenLoop(Controller):
        def act(self, observation):
            return tuple(commands[min(observation.tick, len(commands) - 1)])

    return OpenLoop


def exploring(seed):
    """One drone's rotors each take a new thrust, from their whole range, ten times a second."""
    random = np.random.default_rng(seed)

    class RandomThrust(Controller):
        def act(self, observation):
            if observation.tick % ticks(0.1) == 0:
                drone = self.briefing.drone
                self.thrusts = random.uniform(drone.thrust_min, drone.thrust_max, (1, 2))
            return self.thrusts

    return RandomThrust


class TrackingPid(Autopilot):
    """The race's PID cascade. It chases the ideal position, hops before a flip, then follows the ideal pitch."""

    def __init__(self, briefing, parameters):
        super().__init__(briefing, parameters)
        self.loops = loops(briefing, default("pid") | {"velocity_p": PID["velocity_p"]})
        self.ideal = idealise(briefing.course, briefing.arena, ticks(1.0)).states
        self.flipping = abs(self.ideal[:, PITCH_RATE]) > PID["flip_rate"]

    def reset(self, which):
        super().reset(which)
        clear_integrals(self.loops, which)

    def decide(self, states, observation):
        now = observation.tick + ticks(PID["lead"])
        ideal, soon = self.ideal[now], now + ticks(PID["hop_time"])
        if self.flipping[now]:
            return _turn_all(self.loops, self.models, states, ideal[PITCH], PID["lift"])
        wanted = ideal[[VX, VZ]] + PID["position_p"] * (ideal[[X, Z]] - states[:, [X, Z]])
        if self.flipping[soon]:
            wanted += PID["hop_x"] * np.sign(self.ideal[soon, PITCH_RATE]), PID["hop_z"]
        return fly_velocities(self.loops, self.models, states, wanted)


@kernel
def _turn_all(loops, models, states, pitch, lift):
    thrusts = np.empty((len(states), 2))
    for i in range(len(states)):
        loop, model = loops[i], models[i]
        push = model.gravity * max(0.01, lift * math.cos(states[i, PITCH]))
        ax, az = push * math.sin(pitch), push * math.cos(pitch) - model.gravity
        thrusts[i, LEFT], thrusts[i, RIGHT] = thrusts_for(
            load(states[i]), ax, az, model, loop.attitude_p, loop.rate_p, 0.0
        )
    return thrusts
