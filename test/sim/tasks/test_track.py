"""The tracking task: its camera, traffic and rules, and the controllers that fly it."""

import dataclasses
import math
import subprocess
import sys

import numpy as np
import pytest
from flights import controller_file, flight, fly

from drone_controllers.learned.policy import SHIPPED
from drone_controllers.track.target_filter import OFFSET, SPEED, STEP, initial_estimates, update
from drone_sim.bags.recording import Recording
from drone_sim.errors import InputError
from drone_sim.evaluation.run import Episodes
from drone_sim.policy_file import read_policy, write_policy
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.resolve import resolve
from drone_sim.tasks.track.rules import Track
from drone_sim.tasks.track.textures import tiles

SEEDS = range(2_000_000, 2_000_008)
BUSY = "track: {look_alikes: 2, bridges: 2, textures: test}"


def settings_with(controller="hover", **rules):
    settings = resolve(task="track", controller=controller)
    return settings.model_copy(update={"rules": settings.rules | rules})


def posed(x, z, pitch):
    return np.array([[x, z, pitch, 0.0, 0.0, 0.0]])


def render(task, x, z, pitch):
    task.standings["x"], task.standings["z"], task.standings["pitch"] = x, z, pitch
    task.render(np.arange(1))
    return task.sense()["image"][0].astype(float)


@pytest.mark.parametrize(("x", "z", "pitch"), [(0, 5, 0), (2, 4, 0), (0, 5, 0.4), (-1, 7, -0.5)])
def test_the_target_is_drawn_and_labelled_where_a_pinhole_puts_it(x, z, pitch):
    task = Track(settings_with(), [3], [])
    task.cars["y"], length = 1.0, task.cars["length"][0, 0]
    image, label = render(task, x, z, pitch), task.labels()[0]
    task.cars["x"] = 1e3
    changed = np.abs(image - render(task, x, z, pitch)).sum(2) > 20

    angle = math.atan2(-x, z) + pitch
    depth = math.hypot(x, z) * math.cos(angle)
    assert label == pytest.approx([math.tan(angle), -1 / depth, 5 * length / depth, 1], abs=1e-6)
    rows, columns = np.nonzero(changed)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(32 * (1 + label[:2]), abs=0.75)
    assert np.ptp(rows) + 1 == pytest.approx(0.6 * 32 * length / depth, abs=2)


def test_a_camera_that_looks_up_sees_only_sky():
    image = render(Track(settings_with(), [0], []), 0, 5, math.pi)
    assert (image == image[0, 0]).all() and image[0, 0, 2] > image[0, 0, 0]


def test_a_bridge_hides_the_target_but_leaves_it_in_view():
    task = Track(settings_with(bridges=1, top_speed=0), [0], [])
    x = task.cars["x"] = task.standings["bridge_x"][0, 0]
    hidden = render(task, x, 5, 0)
    for tick in range(1, 121):
        task.judge(tick, posed(x, 5, 0), np.zeros(1))
    assert task.labels()[0, 3] == 0 and not task.standings["finished"][0]
    task.cars["x"] = 1e3
    assert np.array_equal(hidden, render(task, x, 5, 0))


def test_traffic_keeps_its_limits_and_every_vehicle_uses_every_lane():
    task, log = Track(settings_with(look_alikes=2), SEEDS, []), []
    for _ in range(6000):
        task.advance(np.vstack([posed(x, 5, 0) for x in task.cars["x"][:, 0]]))
        log.append(task.cars.copy())
    log = np.array(log)
    assert 2.9 < np.abs(log["speed"]).max() <= 3
    assert np.abs(np.diff(log["speed"], axis=0)).max() == pytest.approx(3 / 60)
    assert 10 < np.abs(log["x"]).max() < 11.5
    assert 0.75 <= log["length"].min() < 0.85 < 1.15 < log["length"].max() <= 1.25
    assert all(np.isclose(log["y"], lane).any(0).all() for lane in (-1, 0, 1))
    waits = np.diff(np.unique(log["next_choice"][:, 0, 0]))
    assert 60 <= waits.min() < 80 and 160 < waits.max() <= 180


@pytest.mark.parametrize(
    ("state", "ticks"), [(posed(0, 2.99, 0), 1), (posed(0, 8.01, 0), 1), (posed(5.1, 5, 0), 60), (posed(0, 5, 0.8), 60)]
)
def test_a_run_ends_outside_the_band_or_after_a_second_out_of_view(state, ticks):
    task = Track(settings_with(top_speed=0), [0], [])
    for tick in range(1, 100):
        task.judge(tick, state, np.zeros(1))
        assert task.standings["finished"][0] == (tick >= ticks)
        assert any(shape.points for shape in task.scene(0, (1, 1, 1, 1)) if shape.name == "target") == (tick < ticks)
    assert (task.standings["score"][0], task.metrics(0)["held"]) == (math.ceil(ticks / 3), 0)


def test_the_errors_are_shares_of_the_half_width_and_of_the_wanted_size():
    task = Track(settings_with(top_speed=0, size_spread=0), [0], [])
    task.judge(1, posed(1, 4, 0), np.zeros(1))
    assert task.metrics(0) == pytest.approx({"held": 1, "centring_error": 0.25, "size_error": 0.25})


def test_no_test_texture_resembles_one_for_training():
    train, test = (tiles(name).reshape(len(tiles(name)), -1) for name in ("train", "test"))
    assert np.abs(np.corrcoef(train, test)[: len(train), len(train) :]).max() < 0.75


def test_hovering_loses_the_target():
    assert fly("hover", range(2_000_000, 2_000_050), task="track").average("held") <= 0.1


@pytest.mark.parametrize(("controller", "error"), [("tracker", 0.2), ("blob", 0.3)])
def test_the_camera_controllers_hold_it(controller, error):
    result = fly(controller, SEEDS[:4], task="track")
    assert result.mean == 1000 and result.average("centring_error") < error


def test_the_tracker_holds_it_among_look_alikes_and_bridges_on_unseen_ground(write):
    assert fly("tracker", SEEDS, task="track", config=write("c.yaml", BUSY)).average("held") >= 0.75


def test_the_tracker_cannot_see_the_targets_true_position():
    """Two worlds that differ only in where the target is under a bridge are flown alike, until it shows."""
    settings, flights = settings_with("tracker", bridges=1, top_speed=0), []
    for shift in (-1.0, 1.0):
        episodes, runner, commands = Episodes(settings, [0]), ControllerRunner(settings.racers[0], settings, 1), []
        episodes.task.standings["bridge_x"], episodes.task.cars["x"] = 0.0, shift
        episodes.task.render(np.arange(1))
        for tick in range(120):
            episodes.task.standings["bridges"] = tick < 90
            assert list(episodes.observe().sensed) == ["image"]
            commands.append(runner.command(episodes.observe())[0, :2])
            episodes.step(commands[-1][None])
        flights.append(np.array(commands))
    assert np.array_equal(flights[0][:90], flights[1][:90])
    assert not np.allclose(flights[0][90:], flights[1][90:], atol=0.01)


def test_the_tracker_does_not_use_its_position_along_the_road():
    settings = settings_with("tracker")
    seen = Episodes(settings, [0]).observe()
    moved = dataclasses.replace(seen, state=seen.state + posed(4, 0, 0))
    np.testing.assert_equal(*(ControllerRunner(settings.racers[0], settings, 1).command(o) for o in (seen, moved)))


def test_the_target_filter_finds_the_speed_despite_tilt_and_ignores_a_stray_sighting():
    estimates = initial_estimates(1)
    for frame in range(41):
        ahead, pitch = -2 + 1.5 * STEP * frame, 0.3 * math.sin(frame)
        u = math.tan(math.atan2(ahead - 3 * (frame == 40), 5) + pitch)
        own = np.array([[5, 0, 0, math.sin(pitch), math.cos(pitch), 0]])
        estimates, _ = update(estimates, np.array([[u, 0, 1, 1]]), own)
    assert estimates[0, [OFFSET, SPEED]] == pytest.approx([1, 1.5], abs=0.12)


@pytest.mark.parametrize("controller", ["tracker", "blob"])
def test_a_drone_flies_alone_as_in_a_batch(controller, write):
    options = {"task": "track", "duration": 5, "conditions": "rough", "config": write("c.yaml", BUSY)}
    assert fly(controller, SEEDS, **options).episodes[5] == fly(controller, SEEDS[5:6], **options).episodes[0]


def test_ros_gives_the_same_flights_and_records_the_images(ros, tmp_path, write):
    stone = write("stone.py", controller_file("return 0, 0"))
    options = {"task": "track", "duration": 3, "conditions": "rough", "config": write("c.yaml", BUSY)}
    sources, bag = {"tracker": "tracker", "blob": "blob", "stone": stone}, tmp_path / "bag"
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    words += ["--speed", 0, "--timeout", 30, "--record", bag, "--json", ros.results_file]
    assert ros.cli("race", "--controller", *sources.values(), *words).finish() == 0
    for name, source in sources.items():
        assert [ros.episodes()[name]] == fly(source, **options).episodes
    assert ros.episodes()["stone"]["held"] == 0
    recording = Recording(bag)
    assert np.array_equal(recording.flight("tracker").states, flight("tracker", **options).states)
    first = Episodes(resolve(**options), [0]).observe().image[0]
    assert np.array_equal(recording.frame(0).racers[0].image, first)


def test_flying_imports_no_torch():
    words = ["eval", "--task", "track", "--episodes", "1", "--duration", "1"]
    code = (
        f"import sys; from drone_sim.cli.main import main; assert not main({words}); assert 'torch' not in sys.modules"
    )
    assert b"tracker" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("track: {look_alikes: 3}", "track.look_alikes"),
        ("track: {textures: new}", "'train' or 'test'"),
        ("track: {bridges: 1, bridge_width: 12}", "its bridges must have 16 m"),
        ("arena: {height: 6}", "flies up to 8 m"),
    ],
)
def test_bad_settings_are_refused(config, cause, write):
    with pytest.raises(InputError, match=cause):
        resolve(task="track", config=write("c.yaml", config))


def test_a_damaged_policy_is_refused(tmp_path):
    policy = read_policy(SHIPPED / "tracker_track.safetensors")
    policy.tensors["conv1"] = policy.tensors["conv1"][:, :3]
    write_policy(tmp_path / "p.safetensors", policy)
    with pytest.raises(InputError, match=r"damaged tracker policy \(conv1 has the shape"):
        fly(tmp_path / "p.safetensors", task="track")
