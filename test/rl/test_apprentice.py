"""The apprentice's parts against known answers: its prior knowledge, its fit, its planner and its inverse RL."""

import sys
from dataclasses import fields, replace

import numpy as np
import pytest
from flights import ROOT, STORED
from scipy.linalg import solve_discrete_are

from drone_controllers.aerobatics.apprentice import Apprentice, LearnedModelAndCost
from drone_controllers.aerobatics.cost import FEATURES
from drone_controllers.aerobatics.model import STATES, VARIABLES, PriorKnowledge, advance, differentiate
from drone_controllers.aerobatics.plan import Planner
from drone_controllers.aerobatics.synthetic import STYLES
from drone_rl.apprentice.fit import fit_lagged, fit_model, fit_one_step
from drone_rl.apprentice.flight_logs import FlightLog
from drone_rl.apprentice.model_rollouts import draw_winds, roll_out_in_model
from drone_rl.apprentice.reward import max_margin_step
from drone_rl.apprentice.segments import FlightSegment, cut_segments
from drone_sim.errors import InputError
from drone_sim.policy_file import write_policy
from drone_sim.units import TICK

sys.path.append(str(ROOT / "benchmarks" / "aerobatics"))
import ablations
from experiment import controller_from, layout_of, measure, pilot_settings, record, train, training_data, true_model_of
from solver import casadi_solver, planner_for, transcribe

SEEDS = range(1_000_100, 1_000_120)


@pytest.fixture(scope="module")
def trained():
    """For each of the pilot's styles: the settings, and what an apprentice learns from it."""
    styles = {style: pilot_settings(pilot={"style": style}) for style in STYLES}
    return {style: (each, train(each, *training_data(each), rounds=10)) for style, each in styles.items()}


def test_this_is_all_of_the_learners_prior_knowledge():
    prior = PriorKnowledge.of(pilot_settings())
    assert [field.name for field in fields(prior)] == ["gravity", "thrust_min", "thrust_max", "arena", "conditions"]
    everything = pilot_settings(**dict.fromkeys(type(prior.conditions).model_fields, 1))
    assert {name for name, value in PriorKnowledge.of(everything).conditions if value} == {
        *("wind", "gust", "gust_time", "observation_delay", "command_delay"),
        *("position_noise", "velocity_noise", "pitch_noise_deg", "pitch_rate_noise_deg"),
        *("gyro_noise_deg", "gyro_bias_deg", "accelerometer_noise", "accelerometer_bias"),
    }


def test_the_apprentice_flies_the_same_when_its_briefing_lies_about_the_drone():
    class Misled(Apprentice):
        def __init__(self, briefing, parameters):
            drone = briefing.drone.model_copy(update=dict.fromkeys(["mass", "arm", "inertia"], np.nan))
            hidden = dict.fromkeys(["drag", "motor_lag", "mass_error", "gain_error"], np.nan)
            conditions = briefing.conditions.model_copy(update=hidden)
            super().__init__(replace(briefing, drone=drone, conditions=conditions, rules={}), parameters)

    honest, misled = (record(pilot_settings("flip"), SEEDS[0], kind)[0] for kind in (Apprentice, Misled))
    assert np.array_equal(honest.commands, misled.commands)


def test_a_log_is_cut_at_crashes_and_its_delays_are_taken_out():
    prior, clock = PriorKnowledge.of(pilot_settings(observation_delay=2, command_delay=1)), np.arange(30.0)
    flying = (clock < 10) | (clock >= 20)
    pieces = cut_segments(prior, np.tile(clock - 2, (6, 1)).T, np.tile((clock[:-1] + 1) / 10, (2, 1)).T, flying)
    assert [(piece.start, len(piece.states)) for piece in pieces] == [(1, 7), (21, 7)]
    for piece in pieces:  # each row was made to hold the tick that it is about
        assert piece.states[0, 0] == piece.start
        assert 10 * piece.commands[:, 0] == pytest.approx(piece.states[:-1, 0])


def test_the_fit_recovers_another_drone_exactly_when_nothing_is_noisy():
    quiet = dict.fromkeys(("wind", "gust", *ablations.SENSORS[1:]), 0.0)
    settings = pilot_settings("swings", drag=0.2, motor_lag=0.05, command_delay=1, **quiet)
    drone = settings.drone.model_copy(update={"mass": 0.8, "inertia": 0.012})
    settings = settings.model_copy(update={"drone": drone})
    prior, segments = PriorKnowledge.of(settings), record(settings, SEEDS[0])
    guess = fit_one_step(prior, segments)
    assert guess == pytest.approx(tuple(true_model_of(settings)), rel=0.02, abs=0.02)
    assert fit_lagged(prior, segments, guess) == pytest.approx(tuple(true_model_of(settings)), rel=1e-3, abs=1e-3)


def test_the_fit_recovers_the_drone_in_rough_air(trained):
    settings, learned = trained["tight"]
    true, model = true_model_of(settings), learned.model_and_cost.model
    assert (model.mass, model.turn, model.lag) == pytest.approx((true.mass, true.turn, true.lag), rel=0.01)
    assert model.imbalance == pytest.approx(true.imbalance, abs=1e-3)
    assert (model.drag, model.offset) == pytest.approx((true.drag, 0.0), abs=0.03)
    assert len(learned.models) == 4 and len(learned.segments) == 9


@pytest.mark.parametrize(("ticks", "cause"), [(60, "needs 2 s of flight"), (600, "never turns")])
def test_flights_that_say_nothing_are_refused(ticks, cause):
    with pytest.raises(InputError, match=cause):
        fit_model(
            PriorKnowledge.of(pilot_settings()), [FlightSegment(np.zeros((ticks + 1, 6)), np.full((ticks, 2), 4.9), 0)]
        )


def test_a_demonstration_needs_one_whole_repetition():
    settings = pilot_settings()
    (whole,) = record(settings, SEEDS[0])

    def cut(ticks):
        return FlightLog(
            ROOT, "synthetic", settings, [FlightSegment(whole.states[: ticks + 1], whole.commands[:ticks], 0)]
        )

    assert cut(180).demonstration().layout == layout_of(settings)
    with pytest.raises(InputError, match="before one whole repetition"):
        cut(150).demonstration()


def test_the_derivatives_match_finite_differences():
    planner, random = planner_for("flip"), np.random.default_rng(0)
    knot = planner.knots[0]

    def following(variables):
        knot["trial_state"], knot["trial_input"], result = variables[:STATES], variables[STATES:], np.empty(STATES)
        advance(knot, result, planner.record, planner.thrust_kept)
        return result

    for variables in random.uniform(0.5, 9.0, (20, VARIABLES)):
        knot["state"], knot["input"] = variables[:STATES], variables[STATES:]
        differentiate(knot, planner.record, planner.thrust_kept)
        slopes = [
            (following(variables + nudge) - following(variables - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(VARIABLES)
        ]
        assert knot["jacobian"] == pytest.approx(np.transpose(slopes), abs=1e-7)


def test_the_gains_of_a_long_hover_are_those_of_lqr():
    settings = pilot_settings()
    planner = Planner(
        PriorKnowledge.of(settings),
        true_model_of(settings),
        {"keyframes": [{"time": 0}, {"time": 20}]},
        STYLES["tight"],
    )
    planner.solve()
    (a, b), hessian = np.hsplit(planner.knots["jacobian"][0], [STATES]), planner.knots["hessian"][0]
    q, cross, r = hessian[:STATES, :STATES], hessian[:STATES, STATES:], hessian[STATES:, STATES:]
    riccati = solve_discrete_are(a, b, q, r, s=cross)
    gain = -np.linalg.solve(r + b.T @ riccati @ b, b.T @ riccati @ a + cross.T)
    assert planner.tracking_gains()[0, :, :STATES] == pytest.approx(gain, abs=1e-6)


def test_the_planned_flip_is_casadis_optimum_within_the_thrust_limits():
    planner = planner_for("flip")
    problem, arguments = transcribe(planner)
    optimum = float(casadi_solver("ipopt", problem, 1e-6)(**arguments)["f"])
    planner.solve()
    assert planner.solver["cost"] == pytest.approx(optimum, rel=1e-3)
    assert planner.knots["input"][:-1].min() == planner.knots["low"].min() > planner.record["thrust_min"]


def test_the_wind_of_a_flight_is_recovered():
    settings = pilot_settings("circle")
    prior, model = PriorKnowledge.of(settings), true_model_of(settings)
    blown = np.sin(np.arange(600)[:, None, None] * TICK * np.array([1.0, 2.0]))
    (segment,) = roll_out_in_model(
        prior, LearnedModelAndCost(model, STYLES["tight"]), layout_of(settings), blown, SEEDS[:1]
    )
    drawn = draw_winds(prior, model, segment, 600, 50, np.random.default_rng(0))
    assert np.std(drawn.mean(axis=1) - blown[:, 0]) < 0.12
    assert np.diff(drawn, axis=0).std() == pytest.approx(0.5 * np.sqrt(2 * TICK), rel=0.15)  # as gusty as `rough`


def test_the_max_margin_step_weighs_what_the_pilot_does_better_against_every_controller():
    shares = np.full(3, 1 / 3)
    stepped = max_margin_step(shares, np.array([[0.1, 0.0, -0.1]]))
    assert stepped[0] > stepped[1] > stepped[2] and stepped.sum() == pytest.approx(1)
    assert max_margin_step(shares, np.array([[0.1, 0.0, -0.1], [-0.1, 0.0, 0.1]])) == pytest.approx(shares, abs=1e-4)


def test_apprentices_match_their_pilots_hidden_costs_and_differ_as_they_do(trained):
    pilots, apprentices = {}, {}
    for style, (settings, learned) in trained.items():
        pilot = pilots[style] = measure(settings, seeds=SEEDS)
        apprentice = apprentices[style] = measure(settings, controller_from(learned.model_and_cost.regulator), SEEDS)
        assert apprentice.cost(style) == pytest.approx(pilot.cost(style), rel=0.1)
        assert apprentice.counted >= 0.97 and apprentice.error <= 1.1 * pilot.error
    telling = [FEATURES.index(name) for name in ("x", "z", "thrust_change", "torque_change")]
    wanted, got = ((pair["smooth"].features / pair["tight"].features)[telling] for pair in (pilots, apprentices))
    assert min(wanted[:2]) > 1.5 and max(wanted[2:]) < 0.5
    assert got == pytest.approx(wanted, rel=0.2)


def test_the_ablations_run_and_those_that_matter_show():
    rows = ablations.rows(pilot_settings("flip"), SEEDS[:4], rounds=2, refits=1)
    errors = {row["variant"]: float(row["RMS error (m)"]) for row in rows}
    for variant in ("no gravity subtraction", "uniform weights", "open-loop replay", "PID"):
        assert errors[variant] > 1.5 * errors["apprentice"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"tensors": {"weights": np.ones(12)}}, "needs a tensor model"),
        ({"tensors": {"model": -np.ones(7), "weights": np.ones(12)}}, "out of range"),
        ({"features": "apprentice/0"}, "train it again"),
    ],
)
def test_a_damaged_policy_is_refused(cli, tmp_path, damage, cause):
    path = tmp_path / "policy.safetensors"
    write_policy(
        path, replace(LearnedModelAndCost(true_model_of(pilot_settings()), STYLES["tight"]).policy({}), **damage)
    )
    status, output = cli("eval", "--task", "aerobatics", "--controller", path, "--episodes", 1)
    assert status == 1 and cause in output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "demos: field required"),
        (["--demos", "nowhere"], "no such bag"),
        (["--demos", "nowhere", "--task", "race"], "learns aerobatics, not race"),
        (["--demos", STORED / "bag", "--racer", "pid"], "shows no manoeuvre"),
    ],
)
def test_training_refuses_what_it_cannot_learn_from(cli, tmp_path, words, cause):
    status, output = cli("train", "apprentice", "--out", tmp_path / "run", *words)
    assert status == 1 and cause in output
    assert not (tmp_path / "run").exists()
