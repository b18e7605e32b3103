"""Draws frames: the field with its scene and drones, and a leaderboard beside it."""

import math
from collections import deque
from itertools import pairwise

import numpy as np

from drone_sim.scene import Frame, Point, RacerFrame, Shape, racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.view import art
from drone_sim.view.art import ALERT, BACKDROP, CARD, FAINT, INK, SKY_BOTTOM, SKY_TOP, mix, pygame, rgb

SIZE = (1060, 780)
TRAIL_SECONDS = 1.2
DRONE_SPAN = 0.6  # m from centre to rotor as drawn: larger than life, to be seen from the back row
SKY = mix(SKY_TOP, SKY_BOTTOM, 0.5)


class Painter:
    def __init__(self, settings: Settings, footer: str = "") -> None:
        self._settings, self._footer = settings, footer
        self._backdrop = pygame.Surface((0, 0))
        self.focus = 0  # counts through the racers whose scene is drawn alone; 0 draws all
        self._trails: dict[str, deque[tuple[float, Point]]] = {}

    def paint(self, surface: pygame.Surface, frame: Frame) -> None:
        if surface.get_size() != self._backdrop.get_size():
            self._lay_out(surface)
        surface.blit(self._backdrop, (0, 0))
        surface.set_clip(self._field)
        self._labels: list[pygame.Rect] = []
        focus = self.focus % (len(frame.racers) + 1)
        for racer in frame.racers[focus - 1 : focus] if focus else frame.racers:
            for shape in racer.shapes:
                self._shape(surface, shape)
        for number, racer in enumerate(frame.racers):
            self._trail(surface, racer, rgb(racer_colour(number)), frame.time)
        surface.set_clip(None)
        for number, racer in enumerate(frame.racers):
            self._drone(surface, racer, rgb(racer_colour(number)), named=len(frame.racers) > 1)
        self._cameras(surface, frame)
        self._leaderboard(surface, frame)
        if frame.banner:
            self._banner(surface, frame)

    def _lay_out(self, surface: pygame.Surface) -> None:
        (width, height), arena = surface.get_size(), self._settings.arena
        self._unit = unit = max(0.2, min(width / SIZE[0], height / SIZE[1]))
        margin, panel = round(20 * unit), round(260 * unit)
        room_across, room_up = max(width - panel - 3 * margin, 8), max(height - 2 * margin, 8)
        self._scale = min(room_across / (2 * arena.half_width), room_up / arena.height)
        self._field = field = pygame.Rect(0, 0, 2 * arena.half_width * self._scale, arena.height * self._scale)
        field.center = ((width - panel - margin) // 2, height // 2)
        self._panel = pygame.Rect(field.right + margin, margin, panel, height - 2 * margin)
        self._backdrop = backdrop = pygame.Surface((width, height), 0, surface)
        backdrop.fill(BACKDROP)
        for row in range(field.height):
            backdrop.fill(mix(SKY_TOP, SKY_BOTTOM, row / field.height), (field.left, field.top + row, field.width, 1))
        spacing = 5 * 10 ** max(0, math.ceil(math.log10(max(arena.half_width, arena.height) / 60)))
        for metres in range(0, int(arena.height) + 1, spacing):
            y = self._pixel((0, metres)).y
            pygame.draw.line(backdrop, mix(SKY, INK, 0.07), (field.left, y), (field.right - 1, y))
            label = self._text(f"{metres} m", 17, mix(SKY, INK, 0.35))
            backdrop.blit(label, label.get_rect(bottomleft=(field.left + 5, y - 2)))
        columns = int(arena.half_width // spacing)
        for column in range(-columns, columns + 1):
            x = self._pixel((column * spacing, 0)).x
            pygame.draw.line(backdrop, mix(SKY, INK, 0.07), (x, field.top), (x, field.bottom - 1))
        pygame.draw.rect(backdrop, mix(SKY, INK, 0.35), field.inflate(4, 4), 2, border_radius=3)
        options = self._settings.options
        where = self._settings.courses[0].name.rpartition("/")[2] if self._settings.courses else f"seed {options.seed}"
        about = f"{options.task}  ·  {where}  ·  {(options.conditions or '').rpartition('/')[2]}"
        backdrop.blit(self._text(about, 21, FAINT), self._panel.topleft)
        for row, line in enumerate(reversed(self._footer.splitlines()), 1):
            backdrop.blit(self._text(line, 18, FAINT), (self._panel.left, self._panel.bottom - 18 * unit * row))

    def _pixel(self, point: Point) -> pygame.Vector2:
        x, *_, z = point
        return pygame.Vector2(self._field.centerx + x * self._scale, self._field.bottom - z * self._scale)

    def _text(self, words: str, size: float, colour: art.Rgb = INK) -> pygame.Surface:
        return art.text(words, round(size * self._unit), colour)

    def _shape(self, surface: pygame.Surface, shape: Shape) -> None:
        points, size = [self._pixel(point) for point in shape.points], shape.size * self._scale
        if shape.kind in ("balloons", "dots"):
            radius = max(1, min(round(size), self._field.width // 2))
            sprite = art.disc(radius, shape.colour, shape.kind == "balloons")
            surface.blits([(sprite, sprite.get_rect(center=point)) for point in points], False)
            return
        colour = mix(SKY, rgb(shape.colour), art.opacity_of(shape.colour))
        for start, end in pairwise(points) if shape.kind == "path" else zip(points[::2], points[1::2], strict=False):
            _line(surface, colour, start, end, size)

    def _trail(self, surface: pygame.Surface, racer: RacerFrame, colour: art.Rgb, now: float) -> None:
        trail = self._trails.setdefault(racer.name, deque())
        if racer.respawn_in or (trail and not 0 <= now - trail[-1][0] < 0.3):
            trail.clear()
        if not trail or now > trail[-1][0]:
            trail.append((now, racer.pose[:2]))
        while trail[0][0] < now - TRAIL_SECONDS:
            trail.popleft()
        for (_, start), (then, end) in pairwise(trail):
            fresh = 1 - (now - then) / TRAIL_SECONDS
            _line(
                surface,
                mix(SKY, colour, fresh),
                self._pixel(start),
                self._pixel(end),
                4.5 * self._unit * fresh,
            )

    def _drone(self, surface: pygame.Surface, racer: RacerFrame, colour: art.Rgb, *, named: bool) -> None:
        (x, z, pitch), (left, right) = racer.pose, racer.thrust or (0.0, 0.0)
        place, span = self._pixel((x, z)), min(max(DRONE_SPAN * self._scale, 6), 60)
        place.update(
            min(max(place.x, self._field.left), self._field.right),
            min(max(place.y, self._field.top), self._field.bottom),
        )
        most = self._settings.drone.thrust_max
        thrusts = (0.0, 0.0) if racer.respawn_in else (left / most, right / most)
        sprite = art.drone(span, pitch, thrusts, ALERT if racer.respawn_in else colour)
        surface.blit(sprite, sprite.get_rect(center=place))
        if racer.respawn_in:
            label = self._text(f"{racer.name} crashed: back in {racer.respawn_in:.1f} s", 26, ALERT)
        elif named:
            label = self._text(racer.name, 20, colour)
        else:
            return
        rect = label.get_rect(midbottom=(place.x, place.y - 1.7 * span)).clamp(self._field)
        while (other := rect.collidelist(self._labels)) >= 0:
            rect.bottom = self._labels[other].top
        self._labels.append(surface.blit(label, rect))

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
        pitch = min(88 * unit, (panel.bottom - 60 * unit - top) / max(1, len(frame.racers)))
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
        for rotor, thrust in enumerate(racer.thrust):
            bar = pygame.Rect(left + (16 + 120 * rotor) * unit, card.top + 61 * unit, 96 * unit, max(2, 7 * unit))
            letter = self._text("LR"[rotor], 18, FAINT)
            surface.blit(letter, letter.get_rect(midleft=(bar.left - 15 * unit, bar.centery + 1)))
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


def _line(surface: pygame.Surface, colour: art.Rgb, start: pygame.Vector2, end: pygame.Vector2, width: float) -> None:
    if width < 1.6 or start == end:
        pygame.draw.aaline(surface, colour, start, end)
        return
    side = (end - start).normalize().rotate(90) * (width - 1) / 2
    for share in range(math.ceil(width) + 1):
        offset = side * (2 * share / math.ceil(width) - 1)
        pygame.draw.aaline(surface, colour, start + offset, end + offset)


def picture(painter: Painter, frame: Frame, size: tuple[int, int]) -> np.ndarray:
    """A frame as (height, width, 3) bytes, with no window."""
    surface = pygame.Surface(size, 0, 32)
    painter.paint(surface, frame)
    return np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8).reshape(size[1], size[0], 3).copy()
