"""Two hosts, which are private network namespaces joined by a virtual cable."""

import os
import shutil
import subprocess
import sys

import pytest
from flights import EXAMPLES, fly

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("nft")), reason="needs root, ip and nft"
)
LOSS = """table inet loss { chain in { type filter hook prerouting priority 0;
    iifname "cable" numgen random mod 100 < 5 counter drop; }; }"""

COUNT = """table inet count { chain in { type filter hook prerouting priority 0;
    iifname "cable" meta l4proto udp counter; }; }"""
ORDINARY = """
import rclpy
from std_msgs.msg import Empty
rclpy.init()
node = rclpy.create_node("ordinary")
publisher = node.create_publisher(Empty, "/ordinary", 1)
node.create_timer(0.05, lambda: publisher.publish(Empty()))
rclpy.spin(node)
"""
OUTSIDER = """
import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty
rclpy.init()
print(rclpy.utilities.get_rmw_implementation_identifier(), flush=True)
node = rclpy.create_node("outsider")
node.create_subscription(Empty, "/ordinary", lambda _: print("heard an ordinary node", flush=True), 1)
thrust = node.create_publisher(JointState, "/pid/thrust", 1)
def intrude():
    thrust.publish(JointState(name=["left_rotor", "right_rotor"], effort=[5.0, 5.0]))
    if node.count_publishers("/pid/odom") or thrust.get_subscription_count():
        print("heard the race", flush=True)
node.create_timer(0.05, intrude)
rclpy.spin(node)
"""
OPEN_PROFILE = """<profiles xmlns="http://www.eprosima.com"><participant profile_name="open" is_default_profile="true">
<rtps><builtin><initialPeersList><locator><udpv4><address>10.77.0.2</address></udpv4></locator></initialPeersList>
</builtin></rtps></participant></profiles>"""
OPEN_SHELL = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",  # as sourcing ROS sets it
    "ROS_LOCALHOST_ONLY": "1",
    "ROS_STATIC_PEERS": "10.77.0.2",
    "ROS_DISCOVERY_SERVER": "10.77.0.2:11811",
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
    "CYCLONEDDS_URI": '<Discovery><Peers><Peer address="10.77.0.2"/></Peers></Discovery>',
}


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


def test_by_default_another_host_can_neither_see_nor_command(hosts, ros, monkeypatch, write, tmp_path):
    """The outsider calls our host by its address, and our shell does all that it can to let it in."""
    monkeypatch.setenv("ROS_STATIC_PEERS", "10.77.0.1")
    outsider = ros.start(*hosts[1], sys.executable, "-c", OUTSIDER)
    ordinary = ros.start(*hosts[0], sys.executable, "-c", ORDINARY)
    outsider.says("heard an ordinary node")
    ordinary.kill()
    ordinary.wait()
    subprocess.run([*hosts[1], "nft", "-f", "-"], input=COUNT, text=True, check=True)

    monkeypatch.chdir(tmp_path)
    for name in ("FASTRTPS", "FASTDDS"):
        monkeypatch.setenv(f"{name}_DEFAULT_PROFILES_FILE", str(write(f"DEFAULT_{name}_PROFILES.xml", OPEN_PROFILE)))
    for name, value in OPEN_SHELL.items():
        monkeypatch.setenv(name, value)
    simulator = start_race(ros, hosts[0], sync=False, speed=1, start_timeout=2)
    assert simulator.finish() == 1
    assert "racer pid did not start" in simulator.output
    assert outsider.poll() is None and "heard the race" not in outsider.output
    if "fastrtps" in outsider.output:  # Cyclone may announce itself once, in the moment before it is confined
        assert "packets 0 " in subprocess.check_output([*hosts[1], "nft", "list", "ruleset"], text=True)


@pytest.mark.parametrize(
    ("discovery_range", "transports"), [("LOCALHOST", "DEFAULT"), ("SUBNET", "UDPv4"), (None, "DEFAULT")]
)
def test_a_users_node_on_the_same_host_connects(hosts, ros, monkeypatch, discovery_range, transports):
    monkeypatch.delenv("ROS_AUTOMATIC_DISCOVERY_RANGE")
    if discovery_range:
        monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", discovery_range)
    simulator = start_race(ros, hosts[0], controller="external:mine", duration=1)
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", transports)
    ros.start(*hosts[0], sys.executable, EXAMPLES / "my_node.py")
    assert simulator.finish() == 0
