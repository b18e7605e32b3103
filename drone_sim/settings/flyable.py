"""Refusals of settings that are valid, but under which a score would mean nothing.

They apply to what a user gives now. A bag or a checkpoint that holds such settings must still open.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from drone_sim.errors import InputError
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Conditions, Drone, Settings
from drone_sim.vehicles.vehicle import QUADROTOR, options_for, vehicle_of

_stored = ContextVar("stored", default=False)


@contextmanager
def as_stored() -> Iterator[None]:
    """Within this, settings are those of an earlier run, and are taken as they are."""
    token = _stored.set(True)
    try:
        yield
    finally:
        _stored.reset(token)


def check_flyable(settings: Settings) -> None:
    """Raise `InputError` if the drone cannot hover, or if the task refuses these settings."""
    if not _stored.get():
        check_world(settings, settings.options.config or settings.options.conditions)
        TASKS.load(settings.options.task).check_challenge(settings)


def check_world(settings: Settings, source: object) -> None:
    """Refuse conditions that the vehicle cannot feel, and a drone that cannot hover. Errors name `source`."""
    for name in QUADROTOR.drags:
        if getattr(settings.conditions, name) and name not in vehicle_of(settings.drone).drags:
            raise InputError(f"{source}: {name} is only for the vehicles {options_for([QUADROTOR.name])}")
    _check_hover(settings, source)


def _check_hover(settings: Settings, source: object) -> None:
    """Refuse the drone as specified, or the one build that `airframe` fixes.

    Where each episode draws its own build, the weak ones are a part of the test, and the same for every controller.
    """
    drone, conditions = settings.drone, settings.conditions
    builds = {"the drone": [drone.hover_thrust]}
    if conditions.airframe is not None and some_builds_cannot_hover(drone, conditions):
        from drone_sim.simulation.world import World

        body = World(settings, [0], vehicle_of(drone).centre(settings.arena)).bodies[0]
        name = f"airframe {conditions.airframe}, with its mass_error and gain_error,"
        builds[name] = list(body["mass"] * drone.gravity / drone.rotors / body["gains"])
    for name, thrusts in builds.items():
        for thrust in thrusts:
            if not _within_reach(thrust, drone):
                limit = "thrust_min" if thrust < drone.thrust_min else "thrust_max"
                raise InputError(
                    f"{source}: {name} cannot hover: that takes {thrust:g} N from a rotor, "
                    f"and drone.{limit} is {getattr(drone, limit):g} N"
                )


def some_builds_cannot_hover(drone: Drone, conditions: Conditions) -> bool:
    """Whether `mass_error` and `gain_error` at their extremes put hovering beyond a rotor's range."""
    hover, mass, gain = drone.hover_thrust, conditions.mass_error, conditions.gain_error
    return not all(_within_reach(hover * (1 + sign * mass) / (1 - sign * gain), drone) for sign in (-1, 1))


def _within_reach(thrust: float, drone: Drone) -> bool:
    return drone.thrust_min <= thrust < drone.thrust_max
