import json
import math
import shutil
from collections import defaultdict

import numpy as np
import psutil
import pytest
from flights import fly
from PIL import Image, ImageSequence
from rewriting import BAG, rewrite, without
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin

from drone_sim.bags.recording import Recording
from drone_sim.view.gif import write_gif
from drone_sim.view.replay import Playhead, export_gif


def test_another_library_reads_a_flight_that_obeys_the_physics_and_recounts(ros, tmp_path):
    bag = tmp_path / "my bag"
    assert ros.cli("race", "--speed", 0, "--duration", 10, "--record", bag, "--json", ros.results_file).finish() == 0
    heard = defaultdict(list)
    with AnyReader([bag]) as reader:
        for connection, time, serialised in reader.messages():
            heard[connection.topic].append((time, reader.deserialize(serialised, connection.msgtype)))
    for topic, count in (
        ("/clock", 601),
        ("/sac/ground_truth", 601),
        ("/sac/waypoints", 601),
        ("/sac/thrust", 600),
    ):
        assert [time for time, _ in heard[topic]] == [round(tick * 1e9 / 60) for tick in range(count)], topic
    drone = json.loads(heard["/race/settings"][0][1].data)["settings"]["drone"]
    x, z, pitch, vx, vz, rate, score = 0, 13.625, 0, 0, 0, 0, 0
    steps = zip(heard["/sac/thrust"], heard["/sac/waypoints"], heard["/sac/ground_truth"][1:], strict=False)
    for (_, thrust), (_, path), (_, truth) in steps:
        left, right = np.clip(thrust.effort, drone["thrust_min"], drone["thrust_max"])
        vx, vz = (
            vx + (left + right) * math.sin(pitch) / 60,
            vz + ((left + right) * math.cos(pitch) - 9.81) / 60,
        )
        rate += (left - right) * drone["arm"] / drone["inertia"] / 60
        x, z, pitch = x + vx / 60, z + vz / 60, pitch + rate / 60
        assert (truth.pose.pose.position.x, truth.pose.pose.position.z) == pytest.approx((x, z), abs=1e-6)
        score += math.dist((x, z), (path.poses[0].pose.position.x, path.poses[0].pose.position.z)) < 1.703125
    assert score == ros.episodes()["sac"]["score"] == heard["/sac/score"][-1][1].data > 5


def test_after_kill_9_at_most_a_second_is_lost(ros, tmp_path, cli):
    from rosgraph_msgs.msg import Clock

    race, clock = (
        ros.cli("race", "--record", tmp_path / "bag", "--speed", 2),
        ros.probe.collect(Clock, "/clock"),
    )
    ros.probe.reach("sac", 200)
    race.kill()
    ros.probe.idle(0.5)
    assert Recording(tmp_path / "bag").seconds >= clock[-1].clock.sec + clock[-1].clock.nanosec / 1e9 - 1
    status, output = cli("replay", tmp_path / "bag", "--no-view")
    assert status == 0 and "stopped early" in output


def test_a_bag_is_never_overwritten(cli, tmp_path):
    shutil.copytree(BAG, tmp_path / "bag")
    status, output = cli("race", "--record", tmp_path / "bag")
    assert status == 1 and "never overwritten" in output
    assert Recording(tmp_path / "bag").seconds == 3


def test_the_stored_bag_opens():
    recording = Recording(BAG)
    (result,) = recording.results()
    assert (result.controller, recording.settings.options.seed, len(recording.ticks)) == ("pid", 1, 181)
    assert recording.frame(0).racers[0].pose == (0, 13.625, 0)
    assert recording.frame(3).racers[0].score == result.mean == recording.flight("pid").scores[-1] > 0
    assert [len(shape.points) for shape in recording.frame(1).racers[0].shapes] == [5, 4, 1]


@pytest.mark.parametrize("plugin", list(StoragePlugin))
def test_a_plain_recording_that_joined_late_is_usable(tmp_path, plugin):
    late = Recording(rewrite(tmp_path / "late", without(range(7), "ground_truth"), plugin))
    assert late.results() == Recording(BAG).results()
    assert np.array_equal(late.flight("pid").states[7:], Recording(BAG).flight("pid").states[7:])


@pytest.mark.parametrize("plugin", list(StoragePlugin))
def test_a_bag_with_no_drone_says_so(cli, tmp_path, plugin):
    status, output = cli("replay", rewrite(tmp_path / "other", lambda topic, _: topic == "/clock", plugin))
    assert status == 1 and "other: no drone flies in this bag; it has /clock" in output


@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.8])
def test_a_cut_bag_gives_what_it_has_or_says_why_not(cli, write, share):
    whole = next(BAG.glob("*.mcap")).read_bytes()
    status, output = cli("replay", write("cut.mcap", whole[: int(share * len(whole))]), "--speed", 0)
    assert "cut.mcap" in output and status == (share < 0.1)


def test_a_recorded_flight_joins_eval_on_its_own_terms(cli, tmp_path):
    words = ("eval", "--controller", "sac", "--bag", BAG, "--episodes", 3)
    assert cli(*words, "--json", tmp_path / "r.json", "--report", tmp_path)[0] == 0
    sac, recorded = json.loads((tmp_path / "r.json").read_text())["results"]
    assert sac["episodes"] == fly("sac", [1, 2, 3], duration=3).episodes
    assert recorded["controller"] == "pid (bag)" and "pid (bag)" in (tmp_path / "index.html").read_text()
    status, output = cli(*words, "--duration", 100)
    assert status == 1 and "other duration" in output


def test_a_gif_has_a_moving_frame_for_each_twentieth_of_a_second(cli, tmp_path):
    assert cli("replay", BAG, "--gif", tmp_path / "a.gif", "--start", 1, "--duration", 1)[0] == 0
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (21, 50)


def test_a_gif_shows_exactly_the_frames_that_it_was_given(tmp_path):
    generator = np.random.default_rng(0)
    colours, frames = generator.integers(256, size=(254, 3)), np.zeros((5, 20, 30), np.uint8)
    frames[1:3, 4:9, 7:20] = generator.integers(254, size=(5, 13))
    frames[4, -1, -1] = 253
    images = [Image.fromarray(frame) for frame in frames]
    for image in images:
        image.putpalette(colours.ravel().tolist())
    with (tmp_path / "a.gif").open("wb") as file:
        write_gif(file, iter(images), 50)
    with Image.open(tmp_path / "a.gif") as gif:
        assert np.array_equal(
            [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)], colours[frames]
        )


def test_a_longer_gif_takes_no_more_memory(tmp_path):
    class Weighed(Recording):
        def frame(self, seconds):
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
            return super().frame(seconds)

    megabytes = []
    export_gif(Weighed(BAG), tmp_path / "a.gif", 0, 3, 0.3)
    assert megabytes[-1] - megabytes[-150] < 15  # these frames take 45 MB, if they are kept


def test_replay_plays_to_the_end_in_a_window(cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    status, output = cli("replay", BAG, "--speed", 10)
    assert status == 0 and "pid" in output


def test_pause_seek_and_speed():
    head = Playhead(end=20, speed=1)
    for key, seconds, wanted in [
        ("right", 1, 6),
        ("up", 1, 8),
        ("space", 1, 8),
        ("n", 1, 8 + 1 / 60),
        ("home", 1, 0),
        ("space", 99, 20),
    ]:
        head.press(key)
        head.run(seconds)
        assert head.time == pytest.approx(wanted)
    assert head.paused and not head.quit
