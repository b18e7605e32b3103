"""What this process can show things on."""

import os
import sys

NO_TERMINAL = (
    "teleop needs a terminal to read keys from, and there is none here; start the race with "
    "controller:=external:{name}, and run `drone-sim teleop` or `ros2 run drone_sim teleop` in a terminal"
)


def has_terminal() -> bool:
    """Launch gives its nodes no standard input, but they can still open the terminal."""
    try:
        os.close(os.open("/dev/tty", os.O_RDWR))
    except OSError:
        return False
    return True


def has_display() -> bool:
    """Whether a window can open."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False
    from drone_sim.view.art import pygame

    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() != "offscreen" or "SDL_VIDEODRIVER" in os.environ
