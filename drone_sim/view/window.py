"""A resizable window that shows frames and reports keys."""

import os
from collections.abc import Iterator

from drone_sim.scene import Frame
from drone_sim.settings.schema import Settings
from drone_sim.view.art import pygame
from drone_sim.view.keyboard import KEY_NAMES
from drone_sim.view.painter import SIZE, Painter


class Window:
    def __init__(
        self, settings: Settings, footer: str = "", camera: str | None = None, follow: str | None = None
    ) -> None:
        self._painter = painter = Painter(settings, footer, camera, follow)
        painter.footer = f"{footer}\n{painter.view.help}".strip()
        pygame.display.init()
        if pygame.display.get_driver() == "x11":
            # SDL would pass each frame through OpenGL, which with no graphics card takes longer than painting it.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        width, height = pygame.display.get_desktop_sizes()[0]
        fit = min(1.0, 0.95 * width / SIZE[0], 0.9 * height / SIZE[1])
        pygame.display.set_caption("drone_sim")
        pygame.display.set_mode((round(SIZE[0] * fit), round(SIZE[1] * fit)), pygame.RESIZABLE)

    def show(self, frame: Frame) -> None:
        self._painter.paint(pygame.display.get_surface(), frame)
        pygame.display.flip()

    def key_events(self) -> Iterator[tuple[str, bool]]:
        """Each key's name, and whether it went down. Closing the window is the key `quit`.

        The keys and the mouse that steer the view take effect here.
        """
        view = self._painter.view
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                yield "quit", True
            elif event.type == pygame.MOUSEMOTION and any(event.buttons):
                view.drag(*event.rel)
            elif event.type == pygame.MOUSEWHEEL:
                view.zoom(event.y)
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                name = pygame.key.name(event.key)
                if event.type == pygame.KEYDOWN:
                    view.press(name)
                yield KEY_NAMES.get(name, name), event.type == pygame.KEYDOWN

    def close(self) -> None:
        pygame.display.quit()
