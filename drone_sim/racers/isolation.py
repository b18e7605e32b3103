"""Gives each flight of a user's controller the fresh process that a live race gives it.

One child imports the controller, and then forks a copy of itself for each flight. So a slow import is paid once, and
every flight starts from the modules and seeded generators exactly as the import left them.
"""

import ctypes
import mmap
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

import numpy as np
import psutil

from drone_sim.controller import Controller
from drone_sim.racers.faults import LOADING, STARTING, allowance, watched
from drone_sim.racers.loading import is_shipped, load_class
from drone_sim.settings.schema import Options, Racer
from drone_sim.support.child import Child
from drone_sim.support.liveness import is_library

Part = TypeVar("Part")


class Stage(ctypes.Structure):
    """How far the flights have got. Forked processes share it, so keeping it up to date costs no message."""

    _fields_ = (
        ("tick", ctypes.c_int64),  # of the present flight, or LOADING or STARTING
        ("parts_left", ctypes.c_int64),  # flights that each still need a child that imports the controller anew
        ("forking", ctypes.c_bool),  # whether the first child flies in children of its own, and times them
    )


def run_flights(
    racer: Racer,
    options: Options,
    plan: Callable[[type[Controller]], Sequence[Part]],
    fly: Callable[[type[Controller], Part, Stage], Iterator[Any]],
) -> Iterator[Any]:
    """All that `fly(class, part, stage)` yields, for each part of `plan(class)`. It must set `stage.tick`."""
    stage = Stage.from_buffer(mmap.mmap(-1, ctypes.sizeof(Stage)))
    if is_shipped(racer.source):
        kind = load_class(racer, options)
        for part in plan(kind):
            yield from fly(kind, part, stage)
        return

    def fly_copy(kind: type[Controller], part: Part, imported: _Import) -> Iterator[Any]:
        imported.restore_generators()
        yield from fly(kind, part, stage)

    def load_and_fly(first: int) -> Iterator[Any]:
        imported = _Import()
        kind = load_class(racer, options)
        parts = plan(kind)[first:]
        stage.forking = len(parts) > 1 and imported.survives_a_fork()
        stage.parts_left = 0 if stage.forking else len(parts) - 1
        if not stage.forking:
            yield from fly(kind, parts[0], stage)
            return
        for part in parts:
            stage.tick = STARTING
            yield from _in_child(
                racer, options, partial(fly_copy, kind, part, imported), lambda: allowance(options, stage.tick)
            )

    def first_childs_allowance() -> tuple[int, float]:
        return (stage.tick, 0.0) if stage.forking else allowance(options, stage.tick)

    first, stage.parts_left = 0, 1
    while stage.parts_left:
        stage.tick = LOADING
        yield from _in_child(racer, options, partial(load_and_fly, first), first_childs_allowance)
        first += 1


def _in_child(
    racer: Racer, options: Options, produce: Callable[[], Iterator[Any]], stage: Callable[[], tuple[int, float]]
) -> Iterator[Any]:
    def work(parent: Connection) -> None:
        for message in produce():
            parent.send(message)
        parent.send(None)

    with Child.fork(work) as child:
        while (message := watched(child, racer.name, stage, options.memory)) is not None:
            yield message


class _Generators(NamedTuple):
    """The states of the two global generators of random numbers."""

    python: Any
    numpy: Any


class _Import:
    """Made just before a controller is imported, to see what the import leaves behind."""

    def __init__(self) -> None:
        np.random.seed()  # a new interpreter's generator is its own, but a fork's is its parent's
        self._modules, self._held, self._unseeded = set(sys.modules), self._holdings(), self._generators()

    @staticmethod
    def _holdings() -> tuple[int, int]:
        process = psutil.Process()
        return process.num_threads(), process.num_fds()

    @staticmethod
    def _generators() -> _Generators:
        return _Generators(random.getstate(), [np.asarray(entry).tobytes() for entry in np.random.get_state()])

    def survives_a_fork(self) -> bool:
        """Copies would lack its threads, share its open files, and repeat the draws of its own generators."""
        self._imported = self._generators()
        Child.fork(lambda parent: None).close()  # BLAS ends its threads at a fork, and starts them again later
        own = (
            vars(module).values()
            for name, module in list(sys.modules.items())
            if name not in self._modules and not is_library(getattr(module, "__file__", None) or "<built in>")
        )
        generators = np.random.Generator | np.random.RandomState | random.Random
        return self._holdings() == self._held and not any(isinstance(each, generators) for v in own for each in v)

    def restore_generators(self) -> None:
        """A global generator that the import seeded goes on from there. One that it left alone starts afresh."""
        if self._imported.python != self._unseeded.python:
            random.setstate(self._imported.python)  # Python reseeds it at every fork
        if self._imported.numpy == self._unseeded.numpy:
            np.random.seed()
