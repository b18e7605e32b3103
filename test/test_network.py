"""Two hosts, which are private network namespaces joined by a virtual cable."""

import os
import shutil
import subprocess

import pytest
from flights import fly

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("nft")), reason="needs root, ip and nft"
)
LOSS = """table inet loss { chain in { type filter hook prerouting priority 0;
    iifname "cable" numgen random mod 100 < 5 counter drop; }; }"""


@pytest.fixture
def hosts(tmp_path):
    """For each host, the words that run a command there."""
    names = [f"drone_sim_{os.getpid()}_{side}" for side in "ab"]

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True)

    for name in names:
        ip(f"netns add {name}")
    try:
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 10.77.0.{number}/24 dev cable")
            ip(f"-n {name} link set lo up")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} route add default dev cable")
        # Separate hosts share no memory either.
        private = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mkdir -p "$0" && mount --bind "$0" /dev/shm && exec "$@"',
        ]
        yield [["ip", "netns", "exec", name, *private, str(tmp_path / name)] for name in names]
    finally:
        for name in names:
            ip(f"netns delete {name}")


def start_race(ros, host, **options):
    ros.run("referee", prefix=host, network=options.get("network", False))
    options = {"controller": "external:pid", "speed": 0, "json": ros.results_file} | options
    return ros.run("simulator", prefix=host, **options)


def test_another_host_flies_the_same_race_under_packet_loss(hosts, ros):
    for host in hosts:
        subprocess.run([*host, "nft", "-f", "-"], input=LOSS, text=True, check=True)
    simulator = start_race(ros, hosts[0], network=True, duration=10)
    ros.run("pid", prefix=hosts[1], network=True)
    assert simulator.finish() == 0
    assert [ros.episodes()["pid"]] == fly("pid", duration=10).episodes
    assert "packets 0 " not in subprocess.check_output([*hosts[1], "nft", "list", "ruleset"], text=True)


def test_by_default_another_host_can_neither_see_nor_command(hosts, ros, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")  # as sourcing ROS sets it
    outsider = ros.run("pid", prefix=hosts[1], network=True)
    simulator = start_race(ros, hosts[0], start_timeout=2)
    assert simulator.finish() == 1
    assert "error: racer pid did not start" in simulator.output
    assert outsider.poll() is None  # had it seen the race, it would have ended with it
