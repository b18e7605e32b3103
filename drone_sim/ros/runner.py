"""Runs nodes in this process until they are done, fail or are interrupted."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from drone_sim.errors import InputError
from drone_sim.racers.loading import flown_by_person, flown_from_outside
from drone_sim.racers.names import name_racers
from drone_sim.ros.graph import NodeSpec
from drone_sim.ros.logs import log_arguments
from drone_sim.ros.network.discovery import confine_discovery
from drone_sim.ros.node import RaceNode

NODE_CLASSES = {  # each executable's module and class
    "simulator": ("simulator.node", "SimulatorNode"),
    "referee": ("referee", "RefereeNode"),
    "recorder": ("recorder", "RecorderNode"),
    "viewer": ("viewer", "ViewerNode"),
}
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LEAVE_LIMIT = 3.0  # seconds


def node_keywords(spec: NodeSpec) -> dict[str, Any]:
    return {
        "namespace": spec.namespace,
        "parameter_overrides": [Parameter(name, value=value) for name, value in spec.parameters.items()],
    }


def make_node(spec: NodeSpec) -> RaceNode:
    keywords = node_keywords(spec)
    if spec.executable != "controller":
        return _load(*NODE_CLASSES[spec.executable])(**keywords)
    if "controller" not in spec.parameters:
        raise InputError("say which controller to fly: --ros-args -p controller:=NAME_OR_FILE")
    (racer,) = name_racers([spec.parameters["controller"]])
    keywords["namespace"] = f"/{racer.name}" if spec.namespace == "/" else spec.namespace
    if flown_by_person(racer):
        return _load("teleop", "TeleopNode")(racer.source, **keywords)
    if flown_from_outside(racer):
        return _load("offboard.node", "OffboardNode")(racer.source, **keywords)
    return _load("controller", "ControllerNode")(racer.source, **keywords)


def _load(module: str, name: str) -> Callable[..., RaceNode]:
    """Each process imports only the nodes that it runs, which shortens the start."""
    return getattr(import_module(f"drone_sim.ros.nodes.{module}"), name)


def start_ros(network: bool, arguments: Sequence[str] = ()) -> None:
    confine_discovery(network)
    rclpy.init(args=[*log_arguments(), *arguments], signal_handler_options=SignalHandlerOptions.NO)


def run_nodes(specs: Sequence[NodeSpec], make: Callable[[NodeSpec], RaceNode] = make_node) -> int:
    """The first node's end is everyone's. Returns the signal that stopped them, or 0; raises what failed."""
    caught: list[int] = []
    failures: list[BaseException] = []

    def on_signal(number: int, frame: object) -> None:
        caught.append(number)
        if loading and len(caught) == 1:  # a controller's import may never end
            raise KeyboardInterrupt

    loading = False
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup means it
            signal.signal(number, on_signal)
    executors, nodes, stopping = [EventsExecutor()], [], threading.Event()  # a list, for another thread to empty

    def spin() -> None:
        try:
            # With no timeout, some builds of this executor spin on an empty queue while holding its lock.
            while not stopping.is_set():
                executors[0].spin_until_future_complete(Future(), timeout_sec=0.05)
        except BaseException as error:
            failures.append(error)

    # Callbacks get a thread of their own, so neither a slow window nor a hung controller blocks the other.
    thread = threading.Thread(target=spin, daemon=True)
    try:
        for spec in specs:
            loading = spec.executable == "controller"
            nodes.append(make(spec))
            loading = False
            nodes[-1].warn_of_unknown_parameters()
            executors[0].add_node(nodes[-1])
        thread.start()
        while not (caught or failures or nodes[0].done):
            for node in nodes:
                node.attend()
            time.sleep(min(node.attend_period for node in nodes))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        failures.append(error)

    stopping.set()
    if thread.is_alive():
        thread.join(1.0)
    for node in reversed(nodes):  # displays give the terminal back before the simulator prints
        node.failure, node.stopped_by = failures[0] if failures else None, caught[0] if caught else 0
        try:
            node.close()
        except Exception as error:
            failures.append(error)
    for number in SIGNALS:  # launch may send a second signal while Python winds down
        signal.signal(number, signal.SIG_IGN)
    sys.stdout.flush()
    if thread.is_alive() or not _leave_the_graph(executors, nodes):  # something hangs, and Python could not end
        if failures:
            print(f"error: {failures[0]}", file=sys.stderr, flush=True)
        os._exit(1 if failures else 128 + caught[0] if caught else 0)
    if failures:
        raise failures[0]
    return caught[0] if caught else 0


def _leave_the_graph(executors: list[Any], nodes: Sequence[RaceNode]) -> bool:
    """Whether ROS shut down in time. Now and then it deadlocks, when all our own work is already done."""

    def leave() -> None:
        executors.pop().shutdown()  # its destructor, which joins threads, runs here too
        for node in nodes:
            node.destroy_node()
        rclpy.shutdown()

    faulthandler.dump_traceback_later(10 * LEAVE_LIMIT, exit=True)  # for a deadlock that holds the interpreter too
    thread = threading.Thread(target=leave, daemon=True)
    thread.start()
    thread.join(LEAVE_LIMIT)
    faulthandler.cancel_dump_traceback_later()
    return not thread.is_alive()
