"""Keeps Cyclone DDS on loopback.

Its configuration cannot do that well. It always listens on every interface, and when told to send on loopback alone
it ignores the user's nodes, which announce a real address. So on Linux the kernel confines its sockets instead.
"""

import atexit
import ctypes
import os
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

import rclpy

# This follows the user's configuration, and so overrides it. ROS looks for 32 processes: too few for 32 racers.
# A node that looks for others by multicast learns of ours only at their next announcement.
OVERRIDES = """<CycloneDDS><Domain>
<General><Transport>udp</Transport><AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>64</MaxAutoParticipantIndex>
<SPDPInterval>3s</SPDPInterval></Discovery>
<Compatibility><ManySocketsMode>single</ManySocketsMode></Compatibility>
</Domain></CycloneDDS>"""
LOOPBACK_INTERFACE = """<CycloneDDS><Domain>
<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>
</Domain></CycloneDDS>"""

SO_ATTACH_FILTER = 26
# A classic BPF program. Each row is an opcode, the jumps if true and if false, and an operand.
FROM_LOOPBACK_ONLY = (
    (0x20, 0, 0, 0xFFFFF01C),  # load the type of the device that the packet came in by
    (0x15, 0, 1, 772),  # is it ARPHRD_LOOPBACK?
    (0x06, 0, 0, 0xFFFFFFFF),  # keep the packet
    (0x06, 0, 0, 0),  # drop it
)


def confine_cyclone() -> None:
    """Open the sockets that all nodes of this process will share, and tie them to loopback."""
    if sys.platform != "linux":
        os.environ["CYCLONEDDS_URI"] = f"{LOOPBACK_INTERFACE},{OVERRIDES}"
        return
    os.environ["CYCLONEDDS_URI"] = f"{os.environ.get('CYCLONEDDS_URI', '')},{OVERRIDES}"
    before = _open_sockets()
    _hold_domain_open()
    for descriptor, _ in _open_sockets() - before:
        with socket.socket(fileno=os.dup(descriptor)) as opened:
            if opened.family == socket.AF_INET:
                _tie_to_loopback(opened)


def _hold_domain_open() -> None:
    """Cyclone opens its sockets for the first node of a process, and closes them after the last."""
    context = rclpy.Context()
    context.init(args=[], initialize_logging=False)
    node = rclpy.create_node(
        f"_loopback_{os.getpid()}", context=context, enable_rosout=False, start_parameter_services=False
    )
    atexit.register(context.try_shutdown)
    atexit.register(node.destroy_node)


def _open_sockets() -> set[tuple[int, str]]:
    """Each one's descriptor and identity."""
    found = set()
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):  # the listing's own descriptor
            if (target := str(link.readlink())).startswith("socket:"):
                found.add((int(link.name), target))
    return found


def _tie_to_loopback(opened: socket.socket) -> None:
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in FROM_LOOPBACK_ONLY))
    reference = struct.pack("HP", len(FROM_LOOPBACK_ONLY), ctypes.addressof(program))
    opened.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, reference)
    # Only those that send have an address. A listener tied to the device would miss what is sent to our real address.
    if opened.getsockname()[0] != "0.0.0.0":
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
