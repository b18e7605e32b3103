"""Installations unlike the developer's: a home that cannot be written, and an old ROS."""

import os
import sys
from xml.etree import ElementTree

import pytest
from flights import ROOT

from drone_sim.errors import DroneSimError
from drone_sim.ros.version import OLDEST, check_rclpy

START_ROS = """
import rclpy
from drone_sim.ros.logs import log_arguments
rclpy.init(args=log_arguments())
rclpy.create_node("homeless").get_logger().info("started")
"""


def test_ros_starts_with_nowhere_to_log(ros, monkeypatch):
    monkeypatch.delenv("ROS_LOG_DIR")
    monkeypatch.setenv("ROS_HOME", os.devnull)  # not even root can make a folder there
    ros.start(sys.executable, "-c", START_ROS).says("[homeless]: started")


@pytest.mark.parametrize(
    ("version", "refused"), [("3.3.16", True), ("7.1.3", True), ("7.1.4", False), ("10.0.1", False)]
)
def test_an_old_rclpy_is_refused(version, refused, tmp_path, monkeypatch):
    (tmp_path / "rclpy.egg-info").mkdir()
    (tmp_path / "rclpy.egg-info" / "PKG-INFO").write_text(f"Name: rclpy\nVersion: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    if refused:
        with pytest.raises(DroneSimError, match=f"rclpy {version} is too old: a live race needs 7.1.4"):
            check_rclpy()
    else:
        check_rclpy()


def test_the_manifest_declares_the_same_bound():
    bound = ElementTree.parse(ROOT / "package.xml").find("exec_depend[.='rclpy']").get("version_gte")
    assert bound == ".".join(map(str, OLDEST))
