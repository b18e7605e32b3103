"""A resizable window that shows frames and reports keys."""

from collections.abc import Iterator

from drone_sim.scene import Frame
from drone_sim.settings.schema import Settings
from drone_sim.view.art import pygame
from drone_sim.view.keyboard import KEY_NAMES
from drone_sim.view.painter import SIZE, Painter


class Window:
    def __init__(self, settings: Settings, footer: str = "") -> None:
        pygame.display.init()
        width, height = pygame.display.get_desktop_sizes()[0]
        fit = min(1.0, 0.95 * width / SIZE[0], 0.9 * height / SIZE[1])
        pygame.display.set_caption("drone_sim")
        pygame.display.set_mode((round(SIZE[0] * fit), round(SIZE[1] * fit)), pygame.RESIZABLE)
        self._painter = Painter(settings, footer)

    def show(self, frame: Frame) -> None:
        self._painter.paint(pygame.display.get_surface(), frame)
        pygame.display.flip()

    def key_events(self) -> Iterator[tuple[str, bool]]:
        """Each key's name, and whether it went down. Closing the window is the key `quit`."""
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                yield "quit", True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                name = pygame.key.name(event.key)
                self._painter.focus += name == "f" and event.type == pygame.KEYDOWN
                yield KEY_NAMES.get(name, name), event.type == pygame.KEYDOWN

    def close(self) -> None:
        pygame.display.quit()
