"""Finds the nodes that have died or hung while the clock waits for them."""

import json
from collections.abc import Sequence

from std_msgs.msg import String

from drone_sim.errors import DroneSimError
from drone_sim.ros.node import RaceNode
from drone_sim.ros.nodes.simulator.racer_link import RacerLink
from drone_sim.ros.peer import Peer
from drone_sim.settings.schema import Options

VERDICT_DUE = 0.25  # s into a tick, after which a racer that still has no verdict is waiting for the referee


class FaultMonitor:
    """A fault of the referee or the recorder ends the race. A racer's fault stops only its own rotors."""

    def __init__(self, node: RaceNode, links: Sequence[RacerLink], options: Options) -> None:
        self._node, self._links, self._options = node, links, options
        self.referee, self.recorder = Peer(node.launcher), Peer(node.launcher)
        self._peers = {"/referee": self.referee, "/recorder": self.recorder}
        self._peers |= {f"/{link.name}/controller": link.peer for link in links}

    def on_alive(self, message: String) -> None:
        """A node of ours says which process it is, or that it is busy."""
        sign = json.loads(message.data)
        if sign["launcher"] in (0, self._node.launcher) and sign["node"] in self._peers:
            self._peers[sign["node"]].identify(sign)

    def restart(self) -> None:
        """Count every node's silence from now."""
        for peer in self._peers.values():
            peer.heard()

    def check(self, waited: float, *, paused: bool, recorder_behind: bool) -> list[str]:
        """Act on any fault, and name those for whom the clock still waits. This tick has lasted `waited` seconds."""
        judged = all(link.judged for link in self._links)
        owing = {"the referee": not judged, "the recorder": recorder_behind}
        for (name, owes), peer in zip(owing.items(), (self.referee, self.recorder), strict=True):
            if paused or not owes:
                peer.heard()
            elif trouble := peer.trouble(self._node.patience):
                raise DroneSimError(f"{name} {trouble}")
        for link in self._links:
            # A racer that has answered, or is waiting on the referee, is not silent however long the tick lasts.
            answered = link.silent or link.status.phase == "finished" or (self._options.sync and link.answered)
            if paused or answered or (waited > VERDICT_DUE and not link.judged):
                link.peer.heard()
            elif trouble := link.peer.trouble(self._options.timeout):
                link.give_up(trouble)
            else:
                owing[f"racer {link.name}"] = self._options.sync
            link.check_publishers()
        return [name for name, owes in owing.items() if owes]
