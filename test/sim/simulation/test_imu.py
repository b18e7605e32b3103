"""The IMU against the flight that it watches, with SciPy's rotations."""

import runpy

import numpy as np
import pytest
from flights import EXAMPLES, flight
from scipy.spatial.transform import Rotation

from drone_sim.errors import InputError
from drone_sim.evaluation.terms import check_comparable, describe_world
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import IMU_ERRORS, Settings
from drone_sim.simulation.imu import Imu
from drone_sim.simulation.simulator import Simulator, Verdicts
from drone_sim.tasks.race.rules import Race

VEHICLES, HOVER = ["planar", "quadrotor"], [0, 0, 0, 0, 0, 9.81]
ERRORS = {"gyro_noise_deg": 2, "gyro_bias_deg": 3, "accelerometer_noise": 0.2, "accelerometer_bias": 0.3}


def watch(thrusts=None, waits=(), seed=0, **options):
    """The true wires and the readings of each tick. Without `thrusts`, the drone hovers for as long as `waits`."""
    settings, verdicts = resolve(controller="external:me", **options), Verdicts(np.zeros(1, int), np.zeros(1, int))
    simulator, imu = Simulator(settings, Race, [seed], [], verdicts), Imu(settings, seed)
    if thrusts is None:
        thrusts = np.full((len(waits), settings.drone.rotors), settings.drone.hover_thrust)
    wires, readings = [], []
    for tick in range(len(thrusts) + 1):
        if tick:
            verdicts.waits[0] = waits[tick - 1] if len(waits) else 0
            simulator.step(thrusts[tick - 1][None])
        wires.append(simulator.truth.wires[0].tolist())
        imu.follow(wires[-1], verdicts.waits[0])
        readings.append(imu.read())
    return np.array(wires), np.array(readings)


@pytest.mark.parametrize("vehicle", [*VEHICLES, "crazyflie"])
def test_it_reads_g_on_z_in_a_hover(vehicle):
    assert np.allclose(watch(waits=[0] * 5, vehicle=vehicle)[1], HOVER, atol=1e-12)


@pytest.mark.parametrize(("vehicle", "metres", "radians"), [("planar", 1e-9, 1e-9), ("quadrotor", 0.1, 0.005)])
def test_in_calm_air_it_integrates_back_to_the_flight(vehicle, metres, radians):
    thrusts = flight("pid", vehicle=vehicle, duration=5).thrusts[:300]
    wires, readings = watch(thrusts, vehicle=vehicle)
    # The planar drone moves by the rates at a tick's end. The quadrotor's are continuous, and take the trapezoid rule.
    late = 1.0 if vehicle == "planar" else 0.5
    position, attitude, velocity = wires[0, :3], Rotation.identity(), np.zeros(3)
    for wire, before, reading in zip(wires[1:], readings, readings[1:], strict=False):
        coning = np.cross(before[:3], reading[:3]) / 12 / 60**2
        attitude *= Rotation.from_rotvec((late * reading[:3] + (1 - late) * before[:3]) / 60 + coning)
        change = (attitude.apply(reading[3:]) - [0, 0, 9.81]) / 60
        position, velocity = position + (velocity + late * change) / 60, velocity + change
        assert np.linalg.norm(position - wire[:3]) < metres
        assert (attitude.inv() * Rotation.from_quat(wire[3:7])).magnitude() < radians
    assert np.ptp(wires[:, :3], axis=0).max() > 3 and np.array_equal(readings[:, :3], wires[:, 10:])


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_it_reads_nothing_in_a_fall_lies_still_after_a_crash_and_is_as_late_as_odom(vehicle):
    thrusts = np.zeros((12, 2 if vehicle == "planar" else 4))
    thrusts[4:, 0] = 3
    waits = [0] * 7 + [4, 3, 2, 1, 0]
    wires, prompt = watch(thrusts, waits, vehicle=vehicle)
    assert np.allclose(prompt[1:5], 0) and prompt[7, :3].any()
    assert np.allclose(prompt[8:11], [0, 0, 0, *Rotation.from_quat(wires[7, 3:7]).inv().apply([0, 0, 9.81])])
    _, late = watch(thrusts, waits, vehicle=vehicle, conditions={"observation_delay": 2})
    assert np.array_equal(late[2:11], prompt[:9]) and np.allclose(late[[0, 1, 11, 12]], HOVER)


@pytest.mark.parametrize(("vehicle", "free"), [("planar", [0, 1, 0, 1, 0, 1]), ("quadrotor", [1] * 6)])
def test_its_noise_and_bias_are_as_set_and_come_from_the_seed(vehicle, free):
    wires, readings = watch(waits=[0] * 2000, vehicle=vehicle, conditions=ERRORS)
    assert readings.std(0) == pytest.approx(np.repeat([np.radians(2), 0.2], 3) * free, rel=0.06)
    assert np.allclose(wires, wires[0])
    settings = resolve(controller="external:me", vehicle=vehicle, conditions={k: ERRORS[k] for k in IMU_ERRORS[1::2]})
    assert settings.conditions.calm  # so no controller flies differently
    biases = []
    for seed in range(1000):
        (imu := Imu(settings, seed)).follow(wires[0], 0)
        biases.append(imu.read() - HOVER)
    assert np.std(biases, 0) == pytest.approx(np.repeat([np.radians(3), 0.3], 3) * free, rel=0.1)
    assert readings.mean(0) - HOVER == pytest.approx(biases[0], abs=0.02)


def test_the_example_filter_follows_a_whole_race_and_finds_the_biases():
    pytest.importorskip("rclpy")
    options = {"vehicle": "quadrotor", "conditions": dict(zip(IMU_ERRORS, (0.3, 0.5, 0.1, 0.1), strict=True))}
    wires, readings = watch(flight("pid", vehicle="quadrotor", duration=50).thrusts, **options)
    estimate = runpy.run_path(str(EXAMPLES / "stack" / "estimator.py"))["Filter"](wires[0, :3])
    for wire, reading in zip(wires[1:], readings[1:], strict=True):
        estimate.predict(reading[:3], reading[3:], 1 / 60)
        estimate.correct(wire[:3], np.zeros((3, 3)))
        assert (estimate.attitude.inv() * Rotation.from_quat(wire[3:7])).magnitude() < 0.05
    assert estimate.gyro_bias == pytest.approx((readings[:, :3] - wires[:, 10:]).mean(0), abs=0.002)


def test_a_rough_flight_from_before_the_imu_compares_with_rough_flights_and_other_errors_do_not():
    now = resolve(controller="pid", conditions="rough")
    stored = now.model_dump(mode="json")
    for key in IMU_ERRORS:
        assert stored["conditions"].pop(key) > 0
    old = Settings.model_validate(stored)
    check_comparable(old, now, "old")
    check_comparable(now, old, "new")
    assert describe_world(stored) == describe_world(old.model_dump(mode="json")) == "rough"
    other = resolve(controller="pid", conditions="rough", config={"conditions": {"gyro_bias_deg": 0}})
    with pytest.raises(InputError, match="gyro_bias_deg 0"):
        check_comparable(other, now, "other")
    with pytest.raises(InputError, match=r"gyro_noise_deg.*greater than or equal to 0"):
        resolve(controller="pid", conditions={"gyro_noise_deg": -1})
