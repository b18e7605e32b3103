"""What the painter asks of a vehicle's view of the field, and what all such views share."""

from abc import ABC, abstractmethod

from drone_sim.scene import Frame, RacerFrame, racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.view import art
from drone_sim.view.art import ALERT, INK, pygame, rgb
from drone_sim.view.trails import Trail


class FieldView(ABC):
    rotor_labels: tuple[str, ...]  # beside the bars of thrust
    unbroken_trails = False  # whether a trail leads from a crash to the respawn
    help = ""  # its own controls, for the window's footer

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.rect = pygame.Rect(0, 0, 0, 0)  # the pixels that it fills
        self.unit = 1.0  # the window's size, as a share of the usual
        self.focus: str | None = None  # the racer whose scene is drawn alone
        self._names = [racer.name for racer in settings.racers]

    @abstractmethod
    def lay_out(self, backdrop: pygame.Surface, room: pygame.Rect, unit: float) -> None:
        """Set `unit`, take a `rect` within `room`, and draw on the backdrop whatever never changes."""

    @abstractmethod
    def paint(self, surface: pygame.Surface, frame: Frame, trails: list[Trail]) -> None:
        """Draw the racers and their scenes. There is a trail for each racer."""

    def choose(self, camera: str | None, follow: str | None) -> None:
        """Take up a camera and a racer by name. None leaves either as it is."""
        self.focus = follow or self.focus

    def press(self, key: str) -> None:
        """F goes through the racers, and then back to all of them."""
        if key == "f":
            order = [None, *self._names]
            self.focus = order[(order.index(self.focus) + 1) % len(order)]

    def drag(self, right: float, down: float) -> None:  # noqa: B027
        """The mouse has moved this many pixels with a button held."""

    def zoom(self, clicks: float) -> None:  # noqa: B027
        """The wheel has turned this far away from the hand."""

    def in_focus(self, frame: Frame) -> list[RacerFrame]:
        """The racers whose scenes are drawn."""
        return [racer for racer in frame.racers if racer.name == self.focus] or frame.racers

    def text(self, words: str, size: float, colour: art.Rgb = INK) -> pygame.Surface:
        return art.text(words, round(size * self.unit), colour)

    def thrust_shares(self, racer: RacerFrame) -> tuple[float, ...]:
        """Each rotor's thrust, as a share of the most that it gives."""
        if racer.respawn_in or not racer.thrust:
            return (0.0,) * len(self.rotor_labels)
        return tuple(thrust / self.settings.drone.thrust_max for thrust in racer.thrust)

    def label(
        self, surface: pygame.Surface, frame: Frame, number: int, above: tuple[float, float], taken: list[pygame.Rect]
    ) -> None:
        """Name a racer, or tell of its crash, over the pixel `above` and clear of the labels `taken` so far."""
        racer = frame.racers[number]
        if racer.respawn_in:
            label = self.text(f"{racer.name} crashed: back in {racer.respawn_in:.1f} s", 26, ALERT)
        elif len(frame.racers) > 1:
            label = self.text(racer.name, 20, rgb(racer_colour(number)))
        else:
            return
        rect = label.get_rect(midbottom=above).clamp(self.rect)
        while (other := rect.collidelist(taken)) >= 0:
            rect.bottom = taken[other].top
        taken.append(surface.blit(label, rect))
