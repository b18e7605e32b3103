"""Bags as rosbag2 leaves them: compressed, split, trimmed, with gaps, and among other robots' topics."""

import json
import shutil

import numpy as np
import pytest
import zstandard
from flights import STORED
from rewriting import BAG, TYPES, rewrite, without
from rosbags.rosbag2 import CompressionMode, StoragePlugin, Writer

from drone_rl.apprentice.flight_logs import read_log
from drone_sim.bags.contents import Contents
from drone_sim.bags.recording import Recording
from drone_sim.bags.timeline import Gap

STRING = "std_msgs/msg/String"
REAL = STORED / "rosbag2"  # three-second races of pid, written by Jazzy's `ros2 bag record -a`


@pytest.mark.parametrize(
    ("name", "whole"), [("race_zstd_split", True), ("race_zstd_message", False), ("race_sim_time", False)]
)
def test_a_bag_of_the_real_recorder_opens(cli, name, whole):
    status, output = cli("replay", REAL / name, "--no-view")
    assert status == 0 and "3.00 s recorded" in output and "stopped early" not in output
    assert ("lacks ticks at 0.00" in output) != whole and ("warning" in output) != whole
    recording = Recording(REAL / name)
    assert recording.results()[0].mean == recording.frame(3).racers[0].score == 2
    assert [recording.frame(tick / 60).time * 60 for tick in range(181)] == pytest.approx(range(181))


@pytest.mark.parametrize("plugin", list(StoragePlugin))
@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_each_storage_opens_under_each_compression(tmp_path, plugin, mode):
    bag = rewrite(tmp_path / "bag", plugin=plugin, compression=mode)
    before = sorted(bag.iterdir())
    assert Recording(bag).frame(2) == Recording(BAG).frame(2) and not Recording(bag).gaps
    assert sorted(bag.iterdir()) == before


@pytest.mark.parametrize(("unpacked", "packed"), [(1, 1), (0.5, 1), (0, 1), (1, 0.5), (1, 0)])
def test_an_interrupted_player_or_recorder_leaves_the_whole_race(tmp_path, capsys, unpacked, packed):
    bag = shutil.copytree(REAL / "race_zstd_split", tmp_path / "bag")
    first = bag / "race_zstd_split_0.mcap.zstd"
    with zstandard.open(first) as file:
        plain, compressed = file.read(), first.read_bytes()
    first.with_suffix("").write_bytes(plain[: int(unpacked * len(plain))])
    first.write_bytes(compressed[: int(packed * len(compressed))])
    assert Recording(bag).ticks.tolist() == list(range(181)) and not capsys.readouterr().err


@pytest.mark.parametrize("content", [b"", b"nothing like zstd"])
def test_a_ruined_split_is_named_and_the_rest_is_read(cli, tmp_path, content):
    bag = shutil.copytree(REAL / "race_zstd_split", tmp_path / "bag")
    (bag / "race_zstd_split_1.mcap.zstd").write_bytes(content)
    status, output = cli("replay", bag, "--no-view")
    assert status == 0 and "split_1.mcap is cut" in output and "s to the end" in output


def test_what_macos_leaves_beside_a_file_is_ignored(tmp_path, capsys):
    bag = shutil.copytree(BAG, tmp_path / "bag")
    (bag / "._bag_0.mcap").write_bytes(b"\0\5\26\7Mac OS X")
    assert Recording(bag).seconds == 3 and not capsys.readouterr().err


@pytest.mark.parametrize("topic", ["", "ground_truth", "status", "joint_states", "odom"])
def test_a_gap_keeps_its_time_and_is_named(tmp_path, capsys, topic):
    recording, whole = Recording(rewrite(tmp_path / "bag", without(range(30, 121), topic))), Recording(BAG)
    assert (recording.seconds, recording.gaps) == (3, [Gap(0, 30, 120)])
    assert "lacks ticks at 0.50 to 2.00 s" in capsys.readouterr().err
    assert recording.frame(2.5).racers[0].pose == whole.frame(2.5).racers[0].pose
    assert recording.frame(1).time == 1
    assert recording.frame(1).banner == ("" if topic in ("joint_states", "odom") else "not recorded")


def test_a_lost_start_and_end_are_named(tmp_path, capsys):
    recording = Recording(rewrite(tmp_path / "bag", without([*range(60), *range(121, 181)])))
    assert "0.00 to 0.98 s, 2.02 s to the end" in capsys.readouterr().err
    assert (recording.seconds, recording.frame(0).time, recording.frame(1).time) == (1, 1, 2)
    assert recording.results() == Recording(BAG).results()


def test_without_the_results_a_gap_changes_no_score(tmp_path):
    lossy = without(range(170, 181), "ground_truth")
    (result,) = Recording(rewrite(tmp_path / "bag", lambda t, tick: "results" not in t and lossy(t, tick))).results()
    assert result.episodes == Recording(BAG).results()[0].episodes


def test_without_the_results_faults_and_changes_of_parameters_are_kept(tmp_path):
    bag = rewrite(tmp_path / "bag", lambda topic, tick: tick < 100 and "results" not in topic)
    race = Contents(bag).document("/race/state")["race"]
    with Writer(tmp_path / "more", version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        reports, state = (writer.add_connection(t, STRING, typestore=TYPES) for t in ("/pid/pilot", "/race/state"))
        for connection, document in [
            (reports, {"parameters": {"a": 1, "b": 1}, "since": 0}),
            (reports, {"parameters": {"a": 1, "b": 2}, "since": 40, "fault": "exception: ValueError"}),
            (state, {"race": race, "phase": "running", "notes": {"pid": "exception"}}),
        ]:
            writer.write(connection, 0, TYPES.serialize_cdr(TYPES.types[STRING](json.dumps(document)), STRING))
    shutil.copy(next((tmp_path / "more").glob("*.mcap")), bag / "bag_9.mcap")
    (episode,) = Recording(bag).results()[0].episodes
    assert episode["faults"] == [{"tick": 99, "fault": "exception: ValueError"}]
    assert (episode["retuned"], episode["stopped_at"]) == ([{"tick": 40, "parameters": {"b": 2}}], 99)


def test_a_flight_has_true_times_and_invents_nothing(cli, tmp_path):
    lost = [*range(10), *range(30, 121)]
    bag = rewrite(tmp_path / "bag", without(lost))
    flight, whole = Recording(bag).flight("pid"), Recording(BAG).flight("pid")
    whole.states[lost] = whole.thrusts[np.array(lost[1:]) - 1] = np.nan
    assert np.array_equal(flight.states, whole.states, equal_nan=True)
    assert np.array_equal(flight.thrusts, whole.thrusts, equal_nan=True)
    status, output = cli("eval", "--controller", "pid", "--episodes", 1, "--bag", bag, "--report", tmp_path / "report")
    assert status == 0 and "lacks ticks" in output


@pytest.mark.parametrize("topic", ["odom", "joint_states", "status"])
def test_the_apprentice_learns_nothing_across_a_gap(tmp_path, topic):
    (whole,) = read_log(BAG, None).flights
    flights = read_log(rewrite(tmp_path / "bag", without(range(30, 121), topic)), None).flights
    assert [(sortie.start, len(sortie.states)) for sortie in flights] == [(0, 30), (121, 60)]
    assert np.array_equal(flights[1].states, whole.states[121:])
    assert np.array_equal(flights[1].commands, whole.commands[121:])


def reset_at_tick_120(topic, message):
    if topic.endswith("status") and message.header.stamp.sec >= 2:
        next(pair for pair in message.status[0].values if pair.key == "start_tick").value = "120"


@pytest.mark.parametrize(
    ("lost", "gaps", "ticks"),
    [
        (range(70, 120), [], 130),
        (range(59, 120), [Gap(0, 59, None)], 119),
        (range(60, 120), [], 120),
        (range(70, 130), [Gap(1, 0, 9)], 120),
    ],
)
def test_the_skip_of_a_reset_is_no_gap(tmp_path, lost, gaps, ticks):
    recording = Recording(rewrite(tmp_path / "bag", without(lost), edit=reset_at_tick_120))
    assert recording.gaps == gaps and recording.seconds == pytest.approx(ticks / 60)
    assert recording.frame(recording.seconds).time == 1


@pytest.mark.parametrize(
    ("topic", "opens"),
    [("/pid/ground_truth", False), ("/pid/status", False), ("/pid/joint_states", True)],
)
def test_a_topic_that_was_not_recorded_is_named(cli, tmp_path, topic, opens):
    status, output = cli("replay", rewrite(tmp_path / "bag", lambda name, _: name != topic), "--no-view")
    assert (status == 0) == opens and f"has no {topic}" in output


def test_a_trimmed_bag_of_the_first_release_opens_or_says_why_not(cli, tmp_path):
    end = Recording(rewrite(tmp_path / "end", lambda _, tick: tick >= 60))
    assert (end.settings, end.seconds, end.frame(0).time) == (Recording(BAG).settings, 2, 1)
    status, output = cli("replay", rewrite(tmp_path / "middle", lambda _, tick: 60 <= tick < 120))
    assert status == 1 and "has no /race/settings" in output and "trim" in output


def with_settings(change):
    def edit(topic, message):
        if topic == "/race/settings":
            change(announcement := json.loads(message.data))
            message.data = json.dumps(announcement)

    return edit


def test_a_racer_that_was_not_recorded_is_left_out(cli, tmp_path):
    edit = with_settings(lambda it: it["settings"]["racers"].insert(0, {"name": "sac", "source": "sac"}))
    status, output = cli("replay", rewrite(tmp_path / "bag", edit=edit), "--gif", tmp_path / "a.gif", "--speed", 30)
    assert status == 0 and "leaving out sac" in output


def test_settings_that_would_be_refused_as_input_open_in_a_bag(cli, tmp_path):
    def cannot_hover_or_move(announcement):
        announcement["settings"]["drone"]["mass"] = 100
        announcement["settings"]["courses"] = [{"name": "one", "layout": [[0, 13.625]]}]

    bag = rewrite(tmp_path / "bag", edit=with_settings(cannot_hover_or_move))
    assert cli("replay", bag, "--gif", tmp_path / "a.gif", "--speed", 30)[0] == 0


def test_of_two_races_the_last_opens(tmp_path, capsys):
    shutil.copy(REAL / "race_zstd_split" / "race_zstd_split_0.mcap.zstd", tmp_path / "both_0.mcap.zstd")
    shutil.copy(BAG / "bag_0.mcap", tmp_path / "both_1.mcap")
    recording = Recording(tmp_path)
    assert "2 races; using the last" in capsys.readouterr().err
    assert recording.results() == Recording(BAG).results() and recording.frame(0.5) == Recording(BAG).frame(0.5)


def test_other_topics_with_our_names_do_no_harm(tmp_path):
    words = TYPES.serialize_cdr(TYPES.types[STRING]("\0" * 3 + "this is no JSON"), STRING)
    stamped = bytes(words[:4]) + bytes(30)
    with Writer(tmp_path / "other", version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        for topic in ("/rover/pilot", "/rover/status", "/a/pid/status", "/status", "/pid/image", "/race/state"):
            connection = writer.add_connection(topic, STRING, typestore=TYPES)
            writer.write(connection, 0, words)
            writer.write(connection, 1, stamped)
    shutil.copy(BAG / "bag_0.mcap", tmp_path / "other" / "split_1.mcap")
    recording = Recording(tmp_path / "other")
    assert recording.results() == Recording(BAG).results() and recording.frame(1) == Recording(BAG).frame(1)


def test_a_race_in_a_namespace_opens_and_two_are_named(cli, tmp_path):
    recording = Recording(rewrite(tmp_path / "one", under=["/lab/sim1"]))
    assert recording.frame(2) == Recording(BAG).frame(2) and recording.results() == Recording(BAG).results()
    status, output = cli("replay", rewrite(tmp_path / "two", under=["/a", "/b"]), "--no-view")
    assert status == 1 and "the races of /a and /b" in output
