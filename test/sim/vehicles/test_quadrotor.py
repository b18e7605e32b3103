"""The quadrotor's physics, against SciPy's integrator, RotorPy and closed forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rotorpy.vehicles import crazyflie_params
from rotorpy.vehicles.multirotor import Multirotor
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from drone_sim.controller import QuadrotorObservation
from drone_sim.settings.resolve import resolve_world
from drone_sim.simulation.world import World
from drone_sim.units import TICK
from drone_sim.vehicles.quadrotor.physics import step
from drone_sim.vehicles.quadrotor.sensing import decode, encode
from drone_sim.vehicles.vehicle import nominal_models

DRONES = {name: resolve_world("race", vehicle=name).drone for name in ("quadrotor", "crazyflie")}
# Where each rotor is, in arms over the root of 2, and the sign of the torque that it puts on the body about z.
PLACES, SPINS = np.array([(1, -1, 0), (-1, 1, 0), (1, 1, 0), (-1, -1, 0)]), np.array([-1, -1, 1, 1])
REST = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0, *[0.0] * 6)


def random_flights(drone, count):
    """States, with thrusts under which the rates stay within 25 rad/s for a tick."""
    random, model = np.random.default_rng(0), nominal_models(drone)[0]
    while count:
        rates = Rotation.random(random_state=random).apply([random.uniform(0, 25), 0, 0])
        attitude = Rotation.random(random_state=random).as_quat()
        state = tuple(np.r_[random.uniform(-9, 9, 3), attitude, random.uniform(-20, 20, 3), rates])
        thrusts = random.uniform(0, drone.thrust_max, 4)
        if np.linalg.norm(step(model, state, thrusts, TICK)[10:]) <= 25:
            count -= 1
            yield state, thrusts


def assert_within_tolerance(state, position, attitude, velocity, rates):
    state = np.array(state)
    assert np.linalg.norm(state[:3] - position) < 1e-4
    assert (Rotation.from_quat(state[3:7]) * Rotation.from_quat(attitude).inv()).magnitude() < 2e-3
    assert np.linalg.norm(state[7:10] - velocity) < 2e-3
    assert np.linalg.norm(state[10:] - rates) < 1e-2


@pytest.mark.parametrize("name", DRONES)
@pytest.mark.parametrize("air", [False, True])
def test_a_tick_agrees_with_scipys_integrator(name, air):
    drone, models = DRONES[name], nominal_models(DRONES[name])
    if air:
        scale = drone.mass / 0.85
        models["air"], models["gains"] = scale * np.array([0.5, -1, 0.3]), (1.02, 0.97, 1.0, 1.01)
        models["drag"], models["rotor_drag"], models["frame_drag"] = scale * np.array([0.05, 0.25, 0.005])
    model, inertia = models[0], np.array(drone.inertia)

    def slopes(_, values, thrusts):
        turn, velocity, rates = values[3:12].reshape(3, 3), values[12:15], values[15:]
        forces = np.outer(thrusts * model["gains"], [0, 0, 1])
        torque = np.cross(PLACES * drone.arm / math.sqrt(2), forces).sum(0) + drone.torque_ratio * SPINS @ forces
        drag = (model["drag"] + model["frame_drag"] * np.linalg.norm(velocity)) * velocity
        drag += model["rotor_drag"] * turn @ np.diag([1, 1, 0]) @ turn.T @ velocity
        acceleration = (turn @ forces.sum(0) + model["air"] - drag) / drone.mass - [0, 0, drone.gravity]
        turning = (torque - np.cross(rates, inertia * rates)) / inertia
        return np.r_[velocity, (turn @ np.cross(np.eye(3), rates)).ravel(), acceleration, turning]

    for state, thrusts in random_flights(drone, 40):
        start = np.r_[state[:3], Rotation.from_quat(state[3:7]).as_matrix().ravel(), state[7:]]
        end = solve_ivp(slopes, (0, TICK), start, "DOP853", args=(thrusts,), rtol=1e-10, atol=1e-12).y[:, -1]
        attitude = Rotation.from_matrix(end[3:12].reshape(3, 3)).as_quat()
        assert_within_tolerance(step(model, state, thrusts, TICK), end[:3], attitude, end[12:15], end[15:])


@pytest.mark.parametrize("name", DRONES)
def test_a_tick_agrees_with_rotorpy_with_its_aerodynamics_off(name):
    drone = DRONES[name]
    theirs = crazyflie_params.quad_params | dict(zip(("Ixx", "Iyy", "Izz"), drone.inertia, strict=True))
    theirs |= {"mass": drone.mass, "k_eta": 1.0, "k_m": drone.torque_ratio, "motor_noise_std": 0}
    theirs |= {"rotor_pos": dict(enumerate(PLACES * drone.arm / math.sqrt(2))), "rotor_directions": SPINS}
    oracle = Multirotor(theirs, aero=False, integrator_kwargs={"rtol": 1e-10, "atol": 1e-12})
    for state, thrusts in random_flights(drone, 20):
        start = dict(zip("xqvw", np.split(np.array(state), [3, 7, 10]), strict=True))
        speeds = np.sqrt(thrusts)  # already at their command, so their lag plays no part
        end = oracle.step(start | {"wind": np.zeros(3), "rotor_speeds": speeds}, {"cmd_motor_speeds": speeds}, TICK)
        assert_within_tolerance(step(nominal_models(drone)[0], state, thrusts, TICK), *(end[key] for key in "xqvw"))


def test_the_crazyflie_has_rotorpys_figures():
    theirs, ours = crazyflie_params.quad_params, DRONES["crazyflie"]
    assert (ours.mass, *ours.inertia) == tuple(theirs[key] for key in ("mass", "Ixx", "Iyy", "Izz"))
    assert ours.thrust_max == pytest.approx(theirs["k_eta"] * theirs["rotor_speed_max"] ** 2)
    assert ours.torque_ratio == pytest.approx(theirs["k_m"] / theirs["k_eta"], rel=1e-3)
    assert ours.arm == pytest.approx(np.linalg.norm(theirs["rotor_pos"]["r1"]))


@pytest.mark.parametrize("rates", [(3.0, -2.0, 4.0), (0.1, 10.0, 0.1), (12.0, 9.0, -5.0)])
def test_free_flight_keeps_its_angular_momentum_and_falls_on_a_parabola(rates):
    models = nominal_models(DRONES["quadrotor"])
    models["inertia"] = inertia = np.array([1e-3, 1.4e-3, 2e-3])  # so that it tumbles about the middle axis
    state = (*REST[:7], 2.0, 0.0, 0.0, *rates)
    for _ in range(300):
        state = step(models[0], state, np.zeros(4), TICK)
    momentum = Rotation.from_quat(state[3:7]).apply(inertia * state[10:])
    assert np.linalg.norm(momentum - inertia * rates) < 1e-3 * np.linalg.norm(inertia * rates)
    assert state[:3] == pytest.approx((2 * 5, 0, 10 - 9.81 * 5**2 / 2))


@pytest.mark.parametrize("name", DRONES)
def test_hover_thrust_holds_it_still(name):
    state = step(nominal_models(DRONES[name])[0], REST, np.full(4, DRONES[name].hover_thrust), TICK)
    assert state == pytest.approx(REST, abs=1e-15)


@given(st.lists(st.lists(st.floats(), min_size=4, max_size=4), min_size=1, max_size=4), st.sampled_from([1, 1e-4]))
def test_no_thrust_however_wild_gives_a_nan(commands, inertia):
    models = nominal_models(DRONES["quadrotor"])
    models["inertia"] *= inertia
    models["rotor_drag"], models["frame_drag"] = 0.25, 0.005
    state = REST
    for thrusts in np.repeat(commands, 100, axis=0):
        state = step(models[0], state, thrusts, TICK)
    assert np.isfinite(state).all() and np.linalg.norm(state[3:7]) == pytest.approx(1)


def test_odometry_has_the_velocity_in_the_bodys_frame_and_observations_have_zyx_angles():
    for state, _ in random_flights(DRONES["quadrotor"], 20):
        attitude, seen = Rotation.from_quat(state[3:7]), QuadrotorObservation(0, np.array([state]), np.ones(1, bool))
        assert encode(state)[7:10] == pytest.approx(attitude.apply(state[7:10], inverse=True))
        assert decode(encode(state)) == pytest.approx(state)
        assert np.r_[seen.yaw, seen.pitch, seen.roll] == pytest.approx(attitude.as_euler("ZYX"))
        assert np.r_[seen.y, seen.qw, seen.vz, seen.pitch_rate].tolist() == [state[k] for k in (1, 6, 9, 11)]


def test_forces_and_noise_act_alike_on_every_axis():
    settings = resolve_world("race", vehicle="quadrotor", conditions="rough")
    world = World(settings, range(4000), REST[:3])
    bodies, measured = world.bodies, world.measure()
    assert bodies["steady"].std(0) == pytest.approx([1 / 3] * 3, rel=0.05)  # uniform to 1 N, in any direction
    assert bodies["gusting"].std(0) == pytest.approx([0.5] * 3, rel=0.05)
    angles = Rotation.from_quat(measured[:, 3:7]).as_rotvec(degrees=True)
    noise = np.c_[measured[:, :3], angles, measured[:, 7:10], np.degrees(measured[:, 10:])]
    assert noise.std(0) == pytest.approx(np.repeat([0.02, 1, 0.05, 2], 3), rel=0.05)
    draws = np.c_[
        noise, bodies["gusting"], bodies["steady"], bodies["gains"], bodies["mass"], abs(bodies["steady"]).sum(1)
    ]
    assert np.abs(np.corrcoef(draws.T) - np.eye(draws.shape[1])).max() < 0.07


def test_a_preset_shrinks_with_the_crazyflie_and_a_users_values_do_not(write):
    def conditions(vehicle, **options):
        return resolve_world("race", vehicle=vehicle, **{"conditions": "rough"} | options).conditions

    big, small, planar = conditions("quadrotor"), conditions("crazyflie"), conditions("planar")
    assert (big.wind, big.rotor_drag, big.frame_drag, planar.rotor_drag) == (1, 0.25, 0.005, 0)
    for name in ("wind", "gust", "drag", "rotor_drag", "frame_drag"):
        assert getattr(small, name) == pytest.approx(getattr(big, name) * 0.03 / 0.85)
    assert small.position_noise == big.position_noise
    assert conditions("crazyflie", conditions=write("w.yaml", "wind: 0.2")).wind == 0.2
    assert conditions("crazyflie", config=write("c.yaml", "conditions: {gust: 0.1}")).gust == 0.1
