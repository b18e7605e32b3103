"""What `offboard` makes of its orders, without ROS."""

import math

import numpy as np
import pytest

from drone_sim.controller import Goal, Velocity
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.resolve import resolve
from drone_sim.simulation.episodes import Episodes

VEHICLES = pytest.mark.parametrize("vehicle", ["planar", "quadrotor", "crazyflie"])


class Flight:
    def __init__(self, vehicle, **options):
        settings = resolve(controller="offboard", vehicle=vehicle, **options)
        self.episodes, self.runner = Episodes(settings, [0]), ControllerRunner(settings.racers[0], settings, 1)
        self.start = self.place

    def fly(self, seconds, order=None, *, repeat=False):
        for tick in range(round(60 * seconds)):
            if order and (repeat or not tick):
                self.runner.controller.order(order)
            self.episodes.step(self.runner.command(self.episodes.observe()))
        assert not self.episodes.task.standings["crashes"][0]
        return self.place

    @property
    def place(self):
        seen = self.episodes.observe()
        return np.array([seen.x[0], getattr(seen, "y", [0.0])[0], seen.z[0]])


@VEHICLES
def test_it_hovers_then_flies_a_velocity_and_holds_its_place_when_they_stop(vehicle):
    flight, order = Flight(vehicle), Velocity((2.0, 0.0, 0.0), 0.0)
    assert flight.fly(1) == pytest.approx(flight.start, abs=1e-6)
    before = flight.fly(3, order, repeat=True)
    assert flight.fly(0.5, order, repeat=True) - before == pytest.approx([1, 0, 0], abs=0.03)
    stopped = flight.fly(4)
    assert stopped[0] < before[0] + 2.5
    assert stopped[2] == pytest.approx(flight.start[2], abs=0.01)
    assert flight.fly(2) == pytest.approx(stopped, abs=0.02)


@VEHICLES
def test_a_goal_is_held_in_rough_air_and_one_with_no_height_keeps_the_height(vehicle):
    flight, y = Flight(vehicle, conditions="rough"), 0 if vehicle == "planar" else -3
    assert flight.fly(7, Goal((4.0, -3.0, 10.0), 0.0)) == pytest.approx([4, y, 10], abs=0.4)
    assert flight.fly(5, Goal((1.0, -3.0, math.nan), 0.0), repeat=True) == pytest.approx([1, y, 10], abs=0.4)


@VEHICLES
@pytest.mark.parametrize("order", [Velocity((1e308, 1e308, -1e308), 1e308), Goal((-1e308, 50.0, -4.0), 2.0)])
def test_no_order_flies_it_into_a_wall(vehicle, order):
    assert Flight(vehicle).fly(10, order, repeat=True)[2] < 7


def test_a_velocity_turns_with_the_drone_unless_it_is_in_the_world():
    flight = Flight("quadrotor")
    flight.fly(1, Velocity((0.0, 0.0, 0.0), math.pi / 2), repeat=True)
    flight.fly(1, Velocity((0.0, 0.0, 0.0), 0.0))
    assert flight.episodes.observe().yaw[0] == pytest.approx(math.pi / 2, abs=0.02)
    assert flight.fly(3, Velocity((1.0, 0.0, 0.0), 0.0), repeat=True)[:2] == pytest.approx([0, 3], abs=0.15)
    assert flight.fly(3, Velocity((1.0, 0.0, 0.0), 0.0, True), repeat=True)[:2] == pytest.approx([3, 3], abs=0.15)
    assert flight.fly(4, Goal((0.0, 0.0, math.nan), -1.0)) == pytest.approx(flight.start, abs=0.1)
    assert flight.episodes.observe().yaw[0] == pytest.approx(-1, abs=0.02)


def test_a_zero_velocity_stops_it_on_its_way_to_a_goal():
    flight = Flight("planar")
    flight.fly(1, Goal((12.0, 0.0, math.nan), 0.0))
    assert flight.fly(4, Velocity((0.0, 0.0, 0.0), 0.0))[0] < 6
