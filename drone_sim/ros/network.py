"""Who can see a race, and which race holds a ROS domain. This module imports no ROS."""

import os
import socket

from drone_sim.errors import InputError


def confine_discovery(network: bool) -> None:
    """Sourcing ROS can set SUBNET by itself, so only the `network` option counts as the user's wish."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET" if network else "LOCALHOST"
    if not network:
        os.environ.pop("ROS_STATIC_PEERS", None)
        os.environ.pop("ROS_DISCOVERY_SERVER", None)
    else:
        os.environ.pop("ROS_LOCALHOST_ONLY", None)


def _domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not text.isdigit() or int(text) > 232:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not {text!r}")
    return int(text)


def second_race_error() -> InputError:
    return InputError(
        f"a race is already running on ROS domain {_domain()}; let it end, "
        f"or run this one with ROS_DOMAIN_ID={_domain() % 100 + 1}"
    )


def claim_domain() -> socket.socket:
    """A lock on this ROS domain, held until the socket closes or the process dies.

    It is a loopback port, as discovery is: shared by all users of a machine, and separate in a container.
    Nothing listens on it.
    """
    claim = socket.socket()
    try:
        claim.bind(("127.0.0.1", 7400 + _domain()))
    except OSError:
        claim.close()
        raise second_race_error() from None
    return claim
