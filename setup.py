from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

HERE = Path(__file__).resolve().parent  # colcon may run this through a link
manifest = ElementTree.parse(HERE / "package.xml")

setup(
    name=manifest.findtext("name"),
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=["drone_sim*", "drone_controllers*", "drone_rl*"]),
    package_data={
        "drone_sim": ["config/*.yaml", "config/*/*.yaml", "ros/network/*.xml", "view/*.html"],
        "drone_controllers": ["policies/*.safetensors"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drone_sim"]),
        ("share/drone_sim", ["package.xml"]),
        ("share/drone_sim/launch", glob("launch/*.launch.py")),
        ("share/drone_sim/config", glob("config/*.*")),
        ("lib/drone_sim", glob("scripts/*")),
    ],
    install_requires=(HERE / "requirements.txt").read_text().splitlines(),
    extras_require={
        "ros": [
            "ros-rclpy[fastrtps]==9.1.2",
            "ros-common-interfaces==5.5.1",
            "ros-rosgraph-msgs==2.3.0",
            "ros-ament-index-python==1.11.0",
        ],
        "train": ["torch>=2.4", "gymnasium>=1.1", "tensorboard>=2.18"],
        "cluster": ["distributed"],
        "dev": [
            "distributed",
            "casadi",
            "hypothesis",
            "import-linter",
            "mypy",
            "pytest",
            "pytest-xdist",
            "rotorpy",
            "ruff",
            "stable-baselines3",
            "types-PyYAML",
        ],
        "test": ["pytest"],  # colcon runs pytest only when this extra names it
    },
    entry_points={
        "console_scripts": ["drone-sim = drone_sim.cli.main:main"],
        "drone_sim.tasks": [
            "aerobatics = drone_sim.tasks.aerobatics.rules:Aerobatics",
            "forage = drone_sim.tasks.forage.rules:Forage",
            "track = drone_sim.tasks.track.rules:Track",
            "race = drone_sim.tasks.race.rules:Race",
            "setpoint = drone_sim.tasks.setpoint.rules:Setpoint",
        ],
        "drone_sim.controllers": [
            "dqn = drone_controllers.learned.dqn:Dqn",
            "apprentice = drone_controllers.aerobatics.apprentice:Apprentice",
            "blob = drone_controllers.track.blob:Blob",
            "follower = drone_controllers.forage_baselines:Follower",
            "hover = drone_controllers.track.hover:Hover",
            "random = drone_controllers.forage_baselines:Random",
            "synthetic = drone_controllers.aerobatics.synthetic:SyntheticPilot",
            "tracker = drone_controllers.track.tracker:Tracker",
            "mpc = drone_controllers.race.mpc.controller:Mpc",
            "offboard = drone_controllers.offboard:Offboard",
            "pid = drone_controllers.race.pid:Pid",
            "sac = drone_controllers.learned.sac:Sac",
            "teleop = drone_controllers.teleop:Teleop",
        ],
        "drone_sim.trainers": [
            "dqn = drone_rl.training.commands:dqn",
            "apprentice = drone_rl.apprentice.commands:apprentice",
            "model = drone_rl.apprentice.commands:model",
            "tracker = drone_rl.tracker.commands:tracker",
            "pid = drone_rl.training.commands:pid",
            "sac = drone_rl.training.commands:sac",
        ],
    },
)
