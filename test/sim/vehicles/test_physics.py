import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from drone_sim.settings.resolve import resolve
from drone_sim.support import rng
from drone_sim.support.maths import wrap
from drone_sim.units import TICK, nanoseconds_to_tick, tick_to_nanoseconds
from drone_sim.vehicles.planar.physics import step
from drone_sim.vehicles.planar.sensing import decode, encode
from drone_sim.vehicles.vehicle import nominal_models

MODEL = nominal_models(resolve(controller="pid").drone)[0]
REST = (0.0, 13.625, 0.0, 0.0, 0.0, 0.0)
states = st.tuples(*[st.floats(-20, 20)] * 6)
thrusts = st.floats(-5, 15)


def hold(state, left, right, count, dt=TICK):
    for _ in range(count):
        state = step(state, left, right, MODEL, dt)
    return state


def test_hover_stays_put():
    assert hold(REST, 4.905, 4.905, 6000) == pytest.approx(REST, abs=1e-9)


def test_free_fall_follows_the_closed_form_of_semi_implicit_euler():
    _, z, _, _, vz, _ = hold(REST, 0.0, 0.0, 60)
    assert vz == pytest.approx(-9.81)
    assert z == pytest.approx(13.625 - 9.81 * TICK**2 * 60 * 61 / 2)


def test_more_left_thrust_tilts_and_carries_the_drone_right():
    x, _, pitch, *_ = hold(REST, 5.0, 4.81, 20)
    assert pitch == pytest.approx(0.19 * 0.25 / 0.0195163749 * TICK**2 * 20 * 21 / 2)
    assert x > 0


def test_it_is_the_original_games_physics_in_pixels_and_frames():
    pixel, unit = 9.81 / 288, 122.625
    x, y, degrees, speed_x, speed_y, spin = 400.0, 400.0, 0.0, 0.0, 0.0, 0.0
    state = REST
    for left, right in np.random.default_rng(0).uniform(-0.003, 0.083, (240, 2)):
        speed_x += (left + right) * math.sin(math.radians(degrees))
        speed_y += (left + right) * math.cos(math.radians(degrees)) - 0.08
        spin += 25 * (left - right)
        x, y, degrees = x + speed_x, y + speed_y, degrees + spin
        state = step(state, left * unit, right * unit, MODEL, TICK)
    assert state[:3] == pytest.approx(((x - 400) * pixel, y * pixel, math.radians(degrees)), abs=1e-6)


def test_small_steps_converge_on_scipys_solution():
    def slope(_, s):
        return [*s[3:], 11 * math.sin(s[2]), 11 * math.cos(s[2]) - 9.81, 0.2 * 0.25 / 0.0195163749]

    exact = solve_ivp(slope, (0, 1), REST, rtol=1e-10, atol=1e-10).y[:, -1]
    assert hold(REST, 5.6, 5.4, 10_000, 1e-4) == pytest.approx(exact, abs=2e-3)


@given(states, thrusts, thrusts)
def test_mirror_symmetry(state, left, right):
    mirror = np.array([-1, 1, -1, -1, 1, -1])
    mirrored = step(tuple(mirror * state), right, left, MODEL, TICK)
    assert np.array_equal(mirror * mirrored, step(state, left, right, MODEL, TICK))


@given(states)
def test_thrust_is_clipped(state):
    assert step(state, 1e9, -1e9, MODEL, TICK) == step(state, 10.177875, -0.367875, MODEL, TICK)


@given(states)
def test_odometry_follows_rep_103_and_comes_back(state):
    x, z, pitch, vx, vz, rate = state
    wire, turn = encode(state), Rotation.from_euler("y", pitch)
    assert (Rotation.from_quat(wire[3:7]) * turn.inv()).magnitude() < 1e-12
    assert turn.apply(wire[7:10]) == pytest.approx([vx, 0, vz], abs=1e-12)
    back = decode(wire)
    assert (*back[:2], wrap(back[2] - pitch), *back[3:]) == pytest.approx((x, z, 0, vx, vz, rate), abs=1e-12)


@given(st.integers(0, 10**9))
def test_stamps_are_the_nearest_nanosecond(tick):
    assert abs(tick_to_nanoseconds(tick) * 60 - tick * 10**9) <= 30
    assert nanoseconds_to_tick(tick_to_nanoseconds(tick)) == tick


def test_random_streams_have_their_distributions_and_are_independent():
    by_index = [rng.uniform(3, 1, index) for index in range(4000)]
    by_seed = [rng.uniform(seed, 1, 3) for seed in range(4000)]
    normals = np.array([rng.normal_pair(3, 2, index) for index in range(4000)])
    assert min(stats.kstest(draws, "uniform").pvalue for draws in (by_index, by_seed)) > 0.01
    assert stats.kstest(normals.ravel(), stats.norm.cdf).pvalue > 0.01
    assert np.abs(np.corrcoef([by_index, by_seed, *normals.T]) - np.eye(4)).max() < 0.05
