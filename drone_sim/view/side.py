"""The planar drone's field, seen from the side."""

import math
from itertools import pairwise

from drone_sim.scene import Frame, Point, RacerFrame, Shape, racer_colour
from drone_sim.view import art
from drone_sim.view.art import ALERT, INK, SKY, SKY_BOTTOM, SKY_TOP, mix, pygame, rgb
from drone_sim.view.field import FieldView
from drone_sim.view.trails import Trail

DRONE_SPAN = 0.6  # m from centre to rotor as drawn: larger than life, to be seen from the back row


class SideView(FieldView):
    rotor_labels = ("L", "R")
    unbroken_trails = True

    def lay_out(self, backdrop: pygame.Surface, room: pygame.Rect, unit: float) -> None:
        arena, self.unit = self.settings.arena, unit
        self._scale = min(room.width / (2 * arena.half_width), room.height / arena.height)
        self.rect = field = pygame.Rect(0, 0, 2 * arena.half_width * self._scale, arena.height * self._scale)
        field.center = room.center
        for row in range(field.height):
            backdrop.fill(mix(SKY_TOP, SKY_BOTTOM, row / field.height), (field.left, field.top + row, field.width, 1))
        spacing = 5 * 10 ** max(0, math.ceil(math.log10(max(arena.half_width, arena.height) / 60)))
        for metres in range(0, int(arena.height) + 1, spacing):
            y = self._pixel((0, metres)).y
            pygame.draw.line(backdrop, mix(SKY, INK, 0.07), (field.left, y), (field.right - 1, y))
            label = self.text(f"{metres} m", 17, mix(SKY, INK, 0.35))
            backdrop.blit(label, label.get_rect(bottomleft=(field.left + 5, y - 2)))
        columns = int(arena.half_width // spacing)
        for column in range(-columns, columns + 1):
            x = self._pixel((column * spacing, 0)).x
            pygame.draw.line(backdrop, mix(SKY, INK, 0.07), (x, field.top), (x, field.bottom - 1))

    def paint(self, surface: pygame.Surface, frame: Frame, trails: list[Trail]) -> None:
        surface.set_clip(self.rect)
        for racer in self.in_focus(frame):
            for shape in racer.shapes:
                self._shape(surface, shape)
        for number, trail in enumerate(trails):
            for (start, _), (end, fresh) in pairwise(trail):
                colour = mix(SKY, rgb(racer_colour(number)), fresh)
                art.line(surface, colour, self._pixel(start), self._pixel(end), 4.5 * self.unit * fresh)
        surface.set_clip(None)
        labels: list[pygame.Rect] = []
        for number, racer in enumerate(frame.racers):
            above = self._drone(surface, racer, rgb(racer_colour(number)))
            self.label(surface, frame, number, above, labels)

    def _pixel(self, point: Point) -> pygame.Vector2:
        x, *_, z = point
        return pygame.Vector2(self.rect.centerx + x * self._scale, self.rect.bottom - z * self._scale)

    def _shape(self, surface: pygame.Surface, shape: Shape) -> None:
        points, size = [self._pixel(point) for point in shape.points], shape.size * self._scale
        if shape.kind in ("balloons", "dots"):
            radius = max(1, min(round(size), self.rect.width // 2))
            sprite = art.disc(radius, shape.colour, shape.kind == "balloons")
            surface.blits([(sprite, sprite.get_rect(center=point)) for point in points], False)
            return
        colour = mix(SKY, rgb(shape.colour), art.opacity_of(shape.colour))
        for start, end in pairwise(points) if shape.kind == "path" else zip(points[::2], points[1::2], strict=False):
            art.line(surface, colour, start, end, size)

    def _drone(self, surface: pygame.Surface, racer: RacerFrame, colour: art.Rgb) -> tuple[float, float]:
        """Returns the pixel above it, for its label."""
        (x, z, pitch), (left, right) = racer.pose, self.thrust_shares(racer)
        place, span = self._pixel((x, z)), min(max(DRONE_SPAN * self._scale, 6), 60)
        place.update(
            min(max(place.x, self.rect.left), self.rect.right), min(max(place.y, self.rect.top), self.rect.bottom)
        )
        sprite = art.drone(span, pitch, (left, right), ALERT if racer.respawn_in else colour)
        surface.blit(sprite, sprite.get_rect(center=place))
        return place.x, place.y - 1.7 * span
