"""Gymnasium's two render modes, on the viewer's own drawing."""

import numpy as np

from drone_rl.envs.batch import Batch
from drone_sim.scene import Frame
from drone_sim.units import TICK_RATE
from drone_sim.view.art import pygame
from drone_sim.view.painter import Painter, picture
from drone_sim.view.window import Window

PICTURE_SIZE = (640, 480)


class Screen:
    def __init__(self, batch: Batch, mode: str) -> None:
        self._window = Window(batch.settings) if mode == "human" else None
        self._painter, self._clock, self._rate = (
            Painter(batch.settings),
            pygame.time.Clock(),
            TICK_RATE / batch.period,
        )

    def show(self, frame: Frame) -> np.ndarray | None:
        if not self._window:
            return picture(self._painter, frame, PICTURE_SIZE)
        list(self._window.key_events())  # the window steers its own camera, and the other keys mean nothing here
        self._window.show(frame)
        self._clock.tick(self._rate)
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
