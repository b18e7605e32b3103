"""The aerobatics task: its manoeuvres, its referee, and the shipped flyers, in-process and over ROS."""

import json

import numpy as np
import pytest
from flights import STORED, total

from drone_rl.apprentice.flight_logs import fly_logged, read_log
from drone_sim.errors import InputError
from drone_sim.evaluation.run import Episodes, evaluate
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.resolve import resolve
from drone_sim.tasks.aerobatics.manoeuvre import idealise
from drone_sim.tasks.aerobatics.rules import Aerobatics
from drone_sim.vehicles.planar.sensing import decode, encode
from drone_sim.vehicles.planar.state import PITCH, X, Z

SEEDS = list(range(1_000_100, 1_000_110))


def as_received(states):
    return np.array([decode(encode(tuple(state))) for state in states])


def settings_for(course=None, controller="apprentice", **options):
    return resolve(task="aerobatics", controller=str(controller), course=course, **options)


def ideal_of(course):
    settings = settings_for(course)
    return idealise(settings.courses[0].layout, settings.arena)


def flown(controller, course=None, seeds=SEEDS, **options):
    settings = settings_for(course, controller, **options)
    return evaluate(settings, settings.racers[0], seeds, settings.courses * len(seeds))


def judged(course, states):
    settings = settings_for(course)
    task = Aerobatics(settings, [0], settings.courses)
    for tick, state in enumerate(as_received(states)):
        assert not task.standings["finished"][0]
        task.judge(tick, state[None], np.zeros(1))
    assert task.standings["finished"][0]
    return task


def test_the_shipped_manoeuvres_are_as_described():
    flips, circle, swings = map(ideal_of, ("flips", "circle", "swings"))
    assert list(np.diff(flips.bounds)) == [120] * 10
    assert np.diff(flips.states[flips.bounds, PITCH]) == pytest.approx(2 * np.pi)
    assert not np.ptp(flips.states[:, :2], axis=0).any()
    assert [ideal_of(name).states[-1, PITCH] for name in ("flip", "backflip")] == pytest.approx([2 * np.pi, -2 * np.pi])
    laps = circle.states[circle.bounds[0] :]
    assert np.hypot(*(laps[:, :2] - circle.states[0, :2]).T) == pytest.approx(3, abs=0.005)
    assert np.hypot(*laps[:, 3:5].T) == pytest.approx(4, abs=0.02)
    assert np.degrees(swings.states[swings.checks, PITCH]) == pytest.approx([-50, 50] * 10)
    assert settings_for().options.duration == 21 and settings_for().options.conditions == "rough"


@pytest.mark.parametrize(
    ("ticks", "column", "change", "score"),
    [
        (slice(200, 201), X, 0.99, 10),
        (slice(200, 201), X, 1.01, 9),
        (slice(181, 301), Z, 0.34, 10),
        (slice(181, 301), Z, 0.36, 9),
        (slice(300, 301), PITCH, np.radians(9.9), 10),
        (slice(300, 301), PITCH, np.radians(-10.1), 9),
        (slice(0, 61), X, 5.0, 10),  # the lead-in is not judged
        (slice(200, 201), Z, -20.0, 8),  # a crash, and a wait that runs into the next flip
    ],
)
def test_each_limit_of_a_flip(ticks, column, change, score):
    states = ideal_of("flips").states
    states[ticks, column] += change
    assert judged("flips", states).standings["score"] == score


@pytest.mark.parametrize("turns", [0, -1, 2])
def test_only_the_one_whole_turn_counts_and_the_next_flip_starts_afresh(turns):
    states = ideal_of("flips").states
    states[:181, PITCH] *= turns
    assert judged("flips", states).standings["score"] == 9


def test_a_swing_must_reach_both_ends_and_errors_are_reported():
    states = ideal_of("swings").states
    states[:, X] += 0.25
    task = judged("swings", states)
    assert task.standings["score"] == 10
    assert task.metrics(0) == pytest.approx({"repetitions": 10, "rms_error": 0.25, "max_error": 0.25})
    states[:, PITCH] = states[:, PITCH].clip(np.radians(-35))
    assert judged("swings", states).standings["score"] == 0


def test_episodes_of_one_batch_may_fly_different_manoeuvres():
    settings = settings_for(["flip", "circle"])
    task = Aerobatics(settings, [0, 0], settings.courses)
    paths = [ideal_of(name).states for name in ("flip", "circle")]
    for tick in range(settings.ticks + 1):
        task.judge(tick, np.array([path[min(tick, len(path) - 1)] for path in paths]), np.zeros(2))
    assert list(task.standings["score"]) == [1, 4]
    shapes = {shape.name: shape.points for shape in task.scene(1, (1, 1, 1, 1))}
    assert shapes["allowance"] == (tuple(paths[1][-1, :2]),)
    assert np.ptp(shapes["path"], axis=0) == pytest.approx(6, abs=0.02)


def test_the_drone_is_the_same_for_every_seed_but_the_wind_is_not():
    bodies = Episodes(settings_for(), SEEDS).world.bodies
    assert len({(body["mass"], *body["gains"]) for body in bodies}) == 1 and bodies["mass"][0] != 1
    assert len(set(bodies["steady"][:, 0])) == len(SEEDS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("keyframes: [{time: 0}]", "at least 2"),
        ("keyframes: [{time: 1}, {time: 2}]", "must be at time 0"),
        ("keyframes: [{time: 0}, {time: 2}, {time: 1}]", "keyframe 3, at 1 s"),
        ("keyframes: [{time: 0}, {time: 0.05}]", "at least 0.1 s"),
        ("keyframes: [{time: 0}, {time: 2, pitch: 360}]", "did you mean 'pitch_deg'"),
        ("keyframes: [{time: 0}, {time: 2, x: .nan}]", "entry 2.x"),
        ("keyframes: [{time: 0}, {time: 2,5}]", "decimal point"),
        ("keyframes: [{time: 0}, {time: 2, z: 20}]", "leaves the field"),
        ("keyframes: [{time: 0}, {time: 0.1, pitch_deg: 720}]", "turns faster"),
        ("repetitions: 2\nkeyframes: [{time: 0}, {time: 2, pitch_deg: 180}]", "multiple of 360"),
        ("repetitions: 200\nkeyframes: [{time: 0}, {time: 2}]", "the limit is 300 s"),
        ("waypoints: [[1, 2]]", "unknown key 'waypoints'"),
    ],
)
def test_a_bad_manoeuvre_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{cause}"):
        settings_for(write("mine.yaml", content))


def test_a_misspelt_manoeuvre_gets_the_choices():
    with pytest.raises(InputError, match="did you mean 'circle'"):
        settings_for("cirle")


@pytest.mark.parametrize("course", [None, "flip", "backflip", "circle", "swings", STORED / "manoeuvre.yaml"])
def test_the_shipped_apprentice_flies_as_well_as_its_pilot(course):
    apprentice, runner = flown("apprentice", course), flown("synthetic", course)
    assert total(apprentice, "score") >= 0.97 * total(apprentice, "repetitions")
    assert total(apprentice, "crashes") == 0
    assert apprentice.average("rms_error") <= 1.1 * runner.average("rms_error")


@pytest.mark.parametrize("conditions", ["calm", {"command_delay": 3, "observation_delay": 3, "motor_lag": 0.03}])
def test_it_flips_in_conditions_that_it_did_not_learn_in(conditions):
    assert flown("apprentice", seeds=SEEDS[:1], conditions=conditions).mean == 10


def test_it_rejoins_the_manoeuvre_after_a_crash():
    settings = settings_for("circle")
    episodes, runner = (
        Episodes(settings, SEEDS, settings.courses * 10),
        ControllerRunner(settings.racers[0], settings, 10),
    )
    while not episodes.over:
        if episodes.tick == 200:
            episodes.world.states[:, Z] = -1.0
        episodes.step(runner.command(episodes.observe()))
    assert (episodes.task.standings["crashes"] == 1).all() and (episodes.task.standings["score"] == 2).all()


@pytest.mark.parametrize("controller", ["apprentice", "synthetic"])
def test_a_drone_flies_alone_as_in_a_batch(controller):
    assert flown(controller, "flip", SEEDS[3:4]).episodes == flown(controller, "flip").episodes[3:4]


def test_the_synthetic_pilot_takes_a_new_style_in_flight(write):
    tight, smooth = (
        ControllerRunner(each.racers[0], each, 1).controller
        for each in (
            settings_for("flip", "synthetic", config=write("style.yaml", f"synthetic: {{style: {style}}}"))
            for style in ("tight", "smooth")
        )
    )
    assert not np.allclose(tight.regulator.plan.inputs, smooth.regulator.plan.inputs)
    tight.retune(smooth.parameters)
    assert np.array_equal(tight.regulator.plan.inputs, smooth.regulator.plan.inputs)


def test_ros_gives_the_same_flights_and_its_bag_trains_an_apprentice(ros, cli, tmp_path):
    bag, course, seed = tmp_path / "bag", STORED / "manoeuvre.yaml", SEEDS[0]
    options = f"--task aerobatics --controller apprentice,synthetic --speed 0 --no-view --timeout 30 --seed {seed}"
    race = ros.cli("race", *options.split(), "--course", course, "--record", bag, "--json", ros.results_file)
    assert race.finish() == 0
    for name, episode in ros.episodes().items():
        assert [episode] == flown(name, course, [seed]).episodes
        # What the learner reads from a bag is what the controller saw and sent, and so not the ground truth.
        settings = settings_for(course, name)
        runner = ControllerRunner(settings.racers[0], settings, 1)
        (wanted,) = fly_logged(settings, settings.courses[0].layout, seed, runner.command)
        (read,) = read_log(bag, name).flights
        assert np.array_equal(read.states, wanted.states) and np.array_equal(read.commands, wanted.commands)

    fit = ("train", "model", "--bag", bag, "--out", tmp_path / "model")
    assert "choose one with --racer" in cli(*fit)[1]
    assert cli(*fit, "--racer", "synthetic")[0] == 0
    assert json.loads((tmp_path / "model/model.json").read_text())["lagged"]["lag"] == pytest.approx(0.03, rel=0.05)
    assert (tmp_path / "model/model.png").read_bytes().startswith(b"\x89PNG")

    train = ("train", "apprentice", "--demos", bag, "--racer", "synthetic", "--rounds", 4, "--out", tmp_path / "run")
    assert cli(*train)[0] == 0
    assert flown(tmp_path / "run/policy.safetensors").mean >= 9.7
    assert "exists; give another --out" in cli(*train)[1]
    assert "one drone in the same conditions" in cli(*train[:-1], tmp_path / "new", "--bag", STORED / "bag")[1]
