"""The IMU, TF and URDF of real races, as another library reads them from a bag and as an estimator hears them."""

import shutil
import subprocess
import sys
from collections import defaultdict
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from flights import EXAMPLES, ROOT, fly
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def rotation(quaternion):
    return Rotation.from_quat([*xyz(quaternion), quaternion.w])


def read(bag):
    heard = defaultdict(list)
    with AnyReader([bag]) as reader:
        for connection, _, serialised in reader.messages():
            heard[connection.topic].append(reader.deserialize(serialised, connection.msgtype))
    return heard


def numbers(element, key):
    return [float(word) for word in element.get(key).split()]


@pytest.mark.parametrize(
    ("options", "racers", "parts"),
    [
        ("--vehicle quadrotor --conditions rough", ["pid", "pid_2"], None),
        ("--task forage", ["follower"], {"left_rotor", "right_rotor", "sensor"}),
        ("--task track", ["blob"], {"left_rotor", "right_rotor", "camera_optical"}),
    ],
)
def test_a_bag_has_tf_that_agrees_with_the_truth_a_urdf_that_agrees_with_tf_and_the_imu(
    ros, tmp_path, options, racers, parts
):
    flown = ",".join(racer.partition("_")[0] for racer in racers)
    words = f"race --controller {flown} --speed 0 --duration 1.5 {options}".split()
    assert ros.cli(*words, "--record", tmp_path / "bag").finish() == 0
    heard, frames = read(tmp_path / "bag"), defaultdict(list)
    for message in heard["/tf"] + heard["/tf_static"]:
        for each in message.transforms:
            frames[each.child_frame_id].append(each)
    for racer in racers:
        body, truths, readings = f"{racer}/base_link", heard[f"/{racer}/ground_truth"], heard[f"/{racer}/imu"]
        assert len(truths) == 91
        for truth, link, imu in zip(truths, frames[body], readings, strict=True):
            pose = truth.pose.pose
            assert link.header == truth.header and link.transform.rotation == pose.orientation
            assert np.array_equal(xyz(link.transform.translation), xyz(pose.position))
            assert (imu.header.stamp, imu.header.frame_id) == (truth.header.stamp, body)
            assert imu.orientation_covariance[0] == -1

        description = heard[f"/{racer}/robot_description"][0].data
        robot = ElementTree.fromstring(description)
        links = {link.get("name") for link in robot.iter("link")}
        assert links == {name for name in frames if name.startswith(f"{racer}/")}
        for joint in robot.findall("joint[@type='fixed']"):
            (link,), origin = frames[joint.find("child").get("link")], joint.find("origin")
            assert link.header.frame_id == joint.find("parent").get("link") == body
            assert numbers(origin, "xyz") == pytest.approx(xyz(link.transform.translation))
            turn = Rotation.from_euler("xyz", numbers(origin, "rpy"))
            assert (turn.inv() * rotation(link.transform.rotation)).magnitude() < 1e-9
        if shutil.which("check_urdf"):
            (tmp_path / "drone.urdf").write_text(description)
            assert not subprocess.run(["check_urdf", tmp_path / "drone.urdf"], capture_output=True, check=True).stderr

    def place(part):
        return xyz(frames[f"{racer}/{part}"][0].transform.translation)

    if parts is None:
        assert place("front_right_rotor") == pytest.approx(0.15 * 0.5**0.5 * np.array([1, -1, 0]))
        assert place("rear_right_rotor") == pytest.approx(0.15 * 0.5**0.5 * np.array([-1, -1, 0]))
        assert imu.linear_acceleration_covariance == pytest.approx(0.1**2 * np.eye(3).ravel())
        assert imu.angular_velocity_covariance == pytest.approx(np.radians(0.3) ** 2 * np.eye(3).ravel())
        errors = [
            xyz(i.angular_velocity) - xyz(t.twist.twist.angular) for t, i in zip(truths, readings[2:], strict=False)
        ]
        assert np.std(errors, 0) == pytest.approx([np.radians(0.3)] * 3, rel=0.3)
        return
    assert links == {body, *(f"{racer}/{part}" for part in parts)} and place("left_rotor")[0] < 0
    if "sensor" in parts:
        assert heard[f"/{racer}/scan"][0].header.frame_id in links
        for joints, link, sensor in zip(
            heard[f"/{racer}/joint_states"], frames[body], frames[f"{racer}/sensor"], strict=True
        ):
            x, _, z = (rotation(link.transform.rotation) * rotation(sensor.transform.rotation)).as_matrix().T
            aim = joints.position[-1]
            assert [*x, *z] == pytest.approx([np.cos(aim), 0, np.sin(aim), 0, -1, 0])
    else:
        (camera,) = frames[heard[f"/{racer}/image"][0].header.frame_id]
        assert np.allclose(rotation(camera.transform.rotation).as_matrix(), np.diag([1, -1, -1]))


def fly_on_the_estimate(ros, *parameters, **options):
    """The episode of pid on the example's estimate. `parameters` are for pid's node."""
    ros.start(sys.executable, EXAMPLES / "stack" / "estimator.py", "--ros-args", "-r", "__ns:=/pid")
    ros.start(sys.executable, ROOT / "scripts" / "pid", "--ros-args", "-r", "odom:=estimate", *parameters)
    words = [f"--{name}={value}" for name, value in options.items()]
    race = ros.cli("race", "--controller=external:pid", "--speed=0", "--timeout=30", *words, "--json", ros.results_file)
    assert race.finish() == 0 and "faults" not in ros.episodes()["pid"]
    return ros.episodes()["pid"]


def test_the_example_estimator_feeds_pid_by_a_remapping(ros):
    options = {"vehicle": "quadrotor", "conditions": "rough", "duration": 5}
    ours, (direct,) = fly_on_the_estimate(ros, **options), fly("pid", **options).episodes
    assert ours["score"] >= direct["score"] - 1 > 1 and not ours["crashes"]
    assert ours["effort"] != direct["effort"]  # it did not fly on odom


def test_the_example_estimator_starts_afresh_at_a_respawn(ros, write):
    course = write("dive.yaml", "start: [0, 8]\ncapture_radius: 0.001\nwaypoints: [[4, 0.1], [0, 20]]")
    reckless = ["-p", "guard:=false", "-p", "wall_braking:=1000", "-p", "position_p:=20", "-p", "velocity_i:=0"]
    config = write("config.yaml", "arena: {respawn_wait: 0.2}")
    first, second, *_ = fly_on_the_estimate(ros, *reckless, course=course, config=config, duration=4)["crash_log"]
    assert second["time"] == pytest.approx(2 * first["time"] + 0.2)
    assert (second["x"], second["speed"]) == pytest.approx((first["x"], first["speed"]), abs=1e-3)


def test_the_rviz_config_shows_a_model_a_scan_and_a_camera_and_can_follow():
    config = yaml.safe_load((ROOT / "config" / "race.rviz").read_text())["Visualization Manager"]
    displays = [each for display in config["Displays"] for each in display.get("Displays", [display])]
    shown = {(each.get("Topic") or each.get("Description Topic", {})).get("Value") for each in displays}
    assert shown >= {"/race/markers", "/sac/robot_description", "/dqn/scan", "/tracker/image"}
    assert "sac/base_link" in [view["Target Frame"] for view in config["Views"]["Saved"]]
