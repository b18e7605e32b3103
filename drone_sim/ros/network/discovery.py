"""Who can see a race, and which race holds a ROS domain. Importing this module imports no ROS."""

import errno
import os
import socket
import zlib
from ipaddress import IPv4Address
from pathlib import Path

from drone_sim.errors import InputError
from drone_sim.ros import namespace
from drone_sim.ros.version import KILTED, rclpy_version

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
# Each of these would send discovery to another host, or have a profile other than ours read.
OVERRIDES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
)


def confine_discovery(network: bool) -> None:
    """Keep this process on loopback, unless `network`. Call it before `rclpy.init`.

    Sourcing ROS can set SUBNET by itself, so only the `network` option counts as the user's wish.
    """
    from rclpy.utilities import get_rmw_implementation_identifier

    os.environ.pop("ROS_LOCALHOST_ONLY", None)  # on Jazzy it overrides the range
    if network:
        os.environ[RANGE] = "SUBNET"
        return
    for name in OVERRIDES:
        os.environ.pop(name, None)
    os.environ[RANGE] = "LOCALHOST"  # this limits whom a node looks for, but it still answers any host that calls
    middleware = get_rmw_implementation_identifier()
    if middleware.startswith("rmw_fastrtps"):
        _confine_fast_dds()
    elif middleware.startswith("rmw_cyclonedds"):
        from drone_sim.ros.network.cyclone import confine_cyclone

        confine_cyclone()


def _confine_fast_dds() -> None:
    # Strict, since without its profile Fast DDS would go on, open to the subnet.
    profile = str(Path(__file__).with_name("loopback_fastdds.xml").resolve(strict=True))
    os.environ[RANGE] = "SYSTEM_DEFAULT"  # LOCALHOST would add a transport that listens on every interface
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working directory
    os.environ["FASTDDS_DEFAULT_PROFILES_FILE"] = profile
    if (rclpy_version() or ()) < KILTED:  # Jazzy reads only this name, and Kilted warns of it
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = profile


def _domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not text.isdigit() or int(text) > 232:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not {text!r}")
    return int(text)


def second_race_error() -> InputError:
    place = f"ROS domain {_domain()}" + (f" in the namespace {namespace.current()}" if namespace.current() else "")
    return InputError(
        f"a race is already running on {place}; let it end, "
        f"or run this one with ROS_DOMAIN_ID={_domain() % 100 + 1}, or in another namespace"
    )


def claim_domain() -> socket.socket:
    """A lock on this ROS domain and namespace, held until the socket closes or the process dies.

    It is a loopback port, as discovery is: shared by all users of a machine, and separate in a container.
    Nothing listens on it. The port stands for the domain, and the address for the namespace.
    """
    claim = socket.socket()
    address = IPv4Address("127.0.0.1") + zlib.crc32(namespace.current().encode()) % (2**24 - 2)
    try:
        claim.bind((str(address), 7400 + _domain()))
    except OSError as error:
        if error.errno != errno.EADDRNOTAVAIL:  # macOS has one loopback address, so a namespace goes unlocked there
            claim.close()
            raise second_race_error() from None
    return claim
