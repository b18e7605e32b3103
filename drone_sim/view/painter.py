"""Draws frames: the field as its vehicle's view shows it, and a leaderboard beside it."""

import numpy as np

from drone_sim.scene import Frame, RacerFrame, racer_colour
from drone_sim.settings.schema import Drone, QuadrotorDrone, Settings
from drone_sim.view import art
from drone_sim.view.art import ALERT, BACKDROP, CARD, FAINT, INK, SKY, mix, pygame, rgb
from drone_sim.view.field import FieldView
from drone_sim.view.perspective import PerspectiveView
from drone_sim.view.side import SideView
from drone_sim.view.trails import Trails

SIZE = (1060, 780)
# By the kind of drone, and not through `vehicle_of`, whose import of the compiler a display can do without.
FIELD_VIEWS: dict[type[Drone], type[FieldView]] = {Drone: SideView, QuadrotorDrone: PerspectiveView}


class Painter:
    def __init__(
        self, settings: Settings, footer: str = "", camera: str | None = None, follow: str | None = None
    ) -> None:
        """`camera` and `follow` name the camera and the racer to begin with."""
        self._settings, self.footer = settings, footer
        self._backdrop = pygame.Surface((0, 0))
        self.view = FIELD_VIEWS[type(settings.drone)](settings)
        self.view.choose(camera, follow)
        self._trails = Trails(unbroken=self.view.unbroken_trails)

    def paint(self, surface: pygame.Surface, frame: Frame) -> None:
        if surface.get_size() != self._backdrop.get_size():
            self._lay_out(surface)
        surface.blit(self._backdrop, (0, 0))
        self.view.paint(surface, frame, [self._trails.extend(racer, frame.time) for racer in frame.racers])
        self._cameras(surface, frame)
        self._leaderboard(surface, frame)
        if frame.banner:
            self._banner(surface, frame)

    def _lay_out(self, surface: pygame.Surface) -> None:
        width, height = surface.get_size()
        self._unit = unit = max(0.2, min(width / SIZE[0], height / SIZE[1]))
        margin, panel = round(20 * unit), round(260 * unit)
        room = pygame.Rect(0, 0, max(width - panel - 3 * margin, 8), max(height - 2 * margin, 8))
        room.center = ((width - panel - margin) // 2, height // 2)
        self._backdrop = backdrop = pygame.Surface((width, height), 0, surface)
        backdrop.fill(BACKDROP)
        self.view.lay_out(backdrop, room, unit)
        self._field = field = self.view.rect
        self._panel = pygame.Rect(field.right + margin, margin, panel, height - 2 * margin)
        pygame.draw.rect(backdrop, mix(SKY, INK, 0.35), field.inflate(4, 4), 2, border_radius=3)
        options = self._settings.options
        where = self._settings.courses[0].name.rpartition("/")[2] if self._settings.courses else f"seed {options.seed}"
        about = f"{options.task}  ·  {where}  ·  {(options.conditions or '').rpartition('/')[2]}"
        backdrop.blit(self._text(about, 21, FAINT), self._panel.topleft)
        for row, line in enumerate(reversed(self.footer.splitlines()), 1):
            overflows = self._text(line, 18, FAINT).get_width() > panel + margin / 2
            backdrop.blit(
                self._text(line, 16 if overflows else 18, FAINT),
                (self._panel.left, self._panel.bottom - 18 * unit * row),
            )

    def _text(self, words: str, size: float, colour: art.Rgb = INK) -> pygame.Surface:
        return art.text(words, round(size * self._unit), colour)

    def _cameras(self, surface: pygame.Surface, frame: Frame) -> None:
        """Each racer's camera image, along the top of the field."""
        gap = 12 * self._unit
        side = min(192 * self._unit, (self._field.width - gap) / max(1, len(frame.racers)) - gap)
        for number, racer in enumerate(frame.racers):
            if racer.image is not None and side >= 1:
                inset = pygame.Rect(self._field.left + gap + number * (side + gap), self._field.top + gap, side, side)
                image = pygame.surfarray.make_surface(racer.image.swapaxes(0, 1))
                surface.fill(rgb(racer_colour(number)), inset.inflate(4, 4))
                surface.blit(pygame.transform.scale(image, inset.size), inset)

    def _leaderboard(self, surface: pygame.Surface, frame: Frame) -> None:
        panel, unit, duration = self._panel, self._unit, self._settings.options.duration or 1.0
        clock = self._text(f"{frame.time:.1f}", 64)
        surface.blit(clock, (panel.left, panel.top + 28 * unit))
        surface.blit(self._text(f"of {duration:g} s", 24, FAINT), (panel.left + 150 * unit, panel.top + 48 * unit))
        bar = pygame.Rect(panel.left, panel.top + 78 * unit, panel.width, max(2, 5 * unit))
        surface.fill(CARD, bar)
        surface.fill(FAINT, (*bar.topleft, bar.width * min(1, frame.time / duration), bar.height))
        top = panel.top + 98 * unit
        footer = max(60, 6 + 18 * len(self.footer.splitlines())) * unit
        pitch = min(88 * unit, (panel.bottom - footer - top) / max(1, len(frame.racers)))
        for place, (number, racer) in enumerate(frame.ranking()):
            card = pygame.Rect(panel.left, top + place * pitch, panel.width, pitch * 0.9)
            self._card(surface, card, racer, rgb(racer_colour(number)), roomy=pitch > 80 * unit)

    def _card(
        self, surface: pygame.Surface, card: pygame.Rect, racer: RacerFrame, colour: art.Rgb, *, roomy: bool
    ) -> None:
        unit = self._unit
        pygame.draw.rect(surface, CARD, card, border_radius=round(6 * unit))
        surface.fill(colour, (card.left, card.top + 3, max(2, 4 * unit), card.height - 6))
        left, size = card.left + 14 * unit, min(28, card.height / unit)
        name = self._text(racer.name, size, colour)
        score = self._text(str(racer.score), 52 if roomy else size)
        middle = card.top + 20 * unit if roomy else card.centery
        room = card.width - score.get_width() - 34 * unit
        surface.blit(name, name.get_rect(midleft=(left, middle)), (0, 0, room, name.get_height()))
        surface.blit(score, score.get_rect(midright=(card.right - 12 * unit, middle + (6 * unit if roomy else 0))))
        if not roomy:
            return
        alarmed = racer.respawn_in or racer.note == "silent"
        surface.blit(self._text(racer.remarks(), 19, ALERT if alarmed else FAINT), (left, card.top + 37 * unit))
        labels = self.view.rotor_labels
        each, indent = 240 / len(labels), 9 + 7 * len(labels[0])  # the room for one rotor, and for its label
        for rotor, (label, thrust) in enumerate(zip(labels, racer.thrust, strict=False)):
            bar = pygame.Rect(
                left + (indent + each * rotor) * unit,
                card.top + 61 * unit,
                (each - indent - 8) * unit,
                max(2, 7 * unit),
            )
            letter = self._text(label, 18, FAINT)
            surface.blit(letter, letter.get_rect(midleft=(bar.left - (indent - 1) * unit, bar.centery + 1)))
            surface.fill(BACKDROP, bar)
            share = min(max(thrust / self._settings.drone.thrust_max, 0), 1)
            surface.fill(colour, (*bar.topleft, bar.width * share, bar.height))

    def _banner(self, surface: pygame.Surface, frame: Frame) -> None:
        lines = [self._text(frame.banner, 140 if frame.banner.isdigit() else 44)]
        if frame.banner == "finished":
            for place, (number, racer) in enumerate(frame.ranking()[:8], 1):
                lines.append(self._text(f"{place}.  {racer.name}   {racer.score}", 38, rgb(racer_colour(number))))
        gap = round(14 * self._unit)
        size = (
            max(line.get_width() for line in lines) + 4 * gap,
            sum(line.get_height() + gap for line in lines) + gap,
        )
        plate = pygame.Surface(size, pygame.SRCALPHA)
        pygame.draw.rect(plate, (*BACKDROP, 215), plate.get_rect(), border_radius=gap)
        top = gap
        for line in lines:
            plate.blit(line, line.get_rect(midtop=(size[0] // 2, top)))
            top += line.get_height() + gap
        surface.blit(plate, plate.get_rect(midtop=(self._field.centerx, self._field.top + self._field.height // 7)))


def picture(painter: Painter, frame: Frame, size: tuple[int, int]) -> np.ndarray:
    """A frame as (height, width, 3) bytes, with no window."""
    surface = pygame.Surface(size, 0, 32)
    painter.paint(surface, frame)
    return np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8).reshape(size[1], size[0], 3).copy()
