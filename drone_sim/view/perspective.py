"""The quadrotor's field, in perspective. Things are painted from the farthest to the nearest."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from drone_sim.scene import Colour, Frame, RacerFrame, Shape, racer_colour, xyz
from drone_sim.settings.schema import Settings
from drone_sim.view import art, solids
from drone_sim.view.art import ALERT, INK, SKY, mix, opacity_of, pygame, rgb
from drone_sim.view.cameras import Rig
from drone_sim.view.field import FieldView
from drone_sim.view.lens import NEAR, Lens
from drone_sim.view.pointer import caption, point_out
from drone_sim.view.scenery import FLOOR, Scenery
from drone_sim.view.trails import Trail

DRONE_SPAN = 0.25  # m from centre to rotor as drawn: larger than life, and the same for any quadrotor
LEAST_SPAN = 15  # pixels, so that a far drone still shows its attitude
TRAIL_PIECES = 200  # the most that are drawn, among all racers
POP_SECONDS = 0.35
WARNING_SPANS = 14  # how near to a wall a drone is when the wall shows it
SHADOW = mix(FLOOR, (0, 0, 0), 0.45)

Layer = tuple[float, Callable[[], object]]  # a depth in m, and what draws the thing there


class Pop(NamedTuple):
    """A balloon that has just burst."""

    time: float  # s
    centre: tuple[float, float, float]  # m
    radius: float  # m
    colour: art.Rgb


class PerspectiveView(FieldView):
    rotor_labels = ("FR", "RL", "FL", "RR")
    help = "C camera    Drag orbit    Wheel zoom"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._span = min(DRONE_SPAN, min(2 * settings.arena.half_width, settings.arena.height) / 30)
        self._scenery, self.rig = Scenery(settings.arena), Rig(settings, self._span)
        self._before = Frame(0.0)
        self._pops: list[Pop] = []
        if people := [racer.name for racer in settings.racers if racer.source == "teleop"]:
            self.choose("chase", people[0])

    def choose(self, camera: str | None, follow: str | None) -> None:
        super().choose(camera, follow)
        self.rig.camera = camera or self.rig.camera

    def press(self, key: str) -> None:
        if key == "c":
            self.rig.cycle()
        elif key == "f" and self.rig.camera == "chase" and self._names:  # it always follows someone
            self.focus = self._names[(self._names.index(self.focus or self._names[0]) + 1) % len(self._names)]
        else:
            super().press(key)

    def drag(self, right: float, down: float) -> None:
        self.rig.turn(0.006 * right / self.unit, 0.006 * down / self.unit)

    def zoom(self, clicks: float) -> None:
        self.rig.zoom(clicks)

    def lay_out(self, backdrop: pygame.Surface, room: pygame.Rect, unit: float) -> None:
        self.rect, self.unit = room, unit
        self._picture = pygame.Surface(room.size, 0, backdrop)  # pygame's smooth lines go wrong on a subsurface

    def paint(self, surface: pygame.Surface, frame: Frame, trails: list[Trail]) -> None:
        racers, picture, visible = self.in_focus(frame), self._picture, self.rect
        followed = racers[0] if racers and (self.rig.camera == "chase" or racers[0].name == self.focus) else None
        racers = [followed] if followed else racers
        lens = Lens(self.rig.viewpoint(followed, frame.time), visible.size)
        distinct: dict[tuple, Shape] = {}  # racers who are level have the same scene, and the first one's shows
        for shape in (shape for racer in racers for shape in racer.shapes if shape.points):
            distinct.setdefault((shape.kind, shape.size, *map(xyz, shape.points)), shape)
        shapes = list(distinct.values())
        self._scenery.paint(picture, lens)
        self._shadows(picture, lens, frame, shapes)
        if followed and not followed.respawn_in:
            self._wall_warnings(picture, lens, followed)
        tops: dict[int, tuple[float, float]] = {}  # the pixel above each drone that shows, by its number
        layers = [
            *self._spheres(picture, lens, shapes),
            *self._paths(picture, lens, shapes),
            *self._trails(picture, lens, trails),
            *self._bursts(picture, lens, frame),
            *self._drones(picture, lens, frame, tops),
        ]
        for _, draw in sorted(layers, key=lambda layer: -layer[0]):
            draw()
        words = f"{self.rig.camera}  ·  grid {self._scenery.spacing:g} m"
        if len(racers) == 1:
            number = next(k for k, racer in enumerate(frame.racers) if racer is racers[0])
            point_out(picture, lens, racers[0], rgb(racer_colour(number)), self.unit)
            words = f"{racers[0].name}  ·  height {racers[0].position[2]:.1f} m  ·  {words}"
        caption(picture, words, (0, visible.height), self.unit)
        surface.blit(picture, visible)
        labels: list[pygame.Rect] = []
        for number, (x, y) in tops.items():
            racer = frame.racers[number]
            if racer is not followed or racer.respawn_in or self.rig.camera != "chase":
                self.label(surface, frame, number, (visible.left + x, visible.top + y), labels)

    def _shadows(self, picture: pygame.Surface, lens: Lens, frame: Frame, shapes: list[Shape]) -> None:
        """Straight below each drone and balloon, with a drop line down to it."""
        casters = [
            (xyz(point), shape.size, rgb(shape.colour), opacity_of(shape.colour))
            for shape in reversed(shapes)
            for point in (shape.points if shape.kind == "balloons" else ())
        ]
        casters += [(xyz(r.position), 1.5 * self._span, rgb(racer_colour(k)), 1.0) for k, r in enumerate(frame.racers)]
        if not casters:
            return
        centres, radii, colours, weights = zip(*casters, strict=True)
        feet = np.array(centres) * (1, 1, 0)
        for k, corners in lens.polygons(feet[:, None] + np.array(radii)[:, None, None] * solids.RING):
            pygame.draw.polygon(picture, mix(FLOOR, SHADOW, 0.4 + 0.6 * weights[k]), corners)
            pygame.draw.aalines(picture, mix(FLOOR, colours[k], 0.6 * weights[k]), True, corners)
        shown, pixels, _ = lens.segments(np.stack([feet, centres], 1))
        for k, (foot, top) in zip(shown.tolist(), pixels.tolist(), strict=True):
            pygame.draw.aaline(picture, mix(FLOOR, colours[k], 0.1 + 0.5 * weights[k]), foot, top)

    def _wall_warnings(self, picture: pygame.Surface, lens: Lens, racer: RacerFrame) -> None:
        """Rings that grow on a wall or the ceiling as the racer nears it."""
        half, reach = self.settings.arena.half_width, WARNING_SPANS * self._span
        for axis, wall in ((0, -half), (0, half), (1, -half), (1, half), (2, self.settings.arena.height)):
            if (nearness := 1 - abs(wall - racer.position[axis]) / reach) > 0:
                centre = np.array(racer.position, float)
                centre[axis] = wall
                rings = (
                    centre
                    + np.roll(solids.RING, axis + 1, 1) * np.array([2, 4, 6])[:, None, None] * self._span * nearness
                )
                ends = np.stack([rings, np.roll(rings, 1, 1)], 2).reshape(-1, 2, 3)
                for start, end in lens.segments(ends)[1].tolist():
                    pygame.draw.aaline(picture, mix(SKY, ALERT, 0.3 + 0.7 * nearness), start, end)

    def _spheres(self, picture: pygame.Surface, lens: Lens, shapes: list[Shape]) -> Iterator[Layer]:
        balls: dict[tuple[tuple[float, ...], float], Colour] = {}  # by centre and radius, so that none is drawn twice
        for shape in shapes:
            for point in shape.points if shape.kind in ("balloons", "dots") and shape.size > 0 else ():
                balls.setdefault((xyz(point), shape.size), shape.colour)
        local = lens.local(np.array([centre for centre, _ in balls]).reshape(-1, 3))
        places = zip(balls.items(), local[:, 2].tolist(), lens.pixels(local).tolist(), strict=True)
        for ((_, size), colour), depth, place in places:
            # A balloon fades away before the camera enters it.
            if depth > NEAR and (fade := min((depth / size - 1.15) / 0.7, 1.0)) > 0:
                radius = max(lens.focal * size / math.sqrt(depth**2 - size**2), 3 * self.unit)
                if _touches(lens, place, radius):
                    yield depth, partial(solids.sphere, picture, place, radius, colour, fade)

    def _paths(self, picture: pygame.Surface, lens: Lens, shapes: list[Shape]) -> Iterator[Layer]:
        for shape in shapes:
            if shape.kind in ("path", "lines"):
                points = np.array([xyz(point) for point in shape.points])
                stride = 1 if shape.kind == "path" else 2
                _, pixels, depths = lens.segments(np.stack([points[:-1:stride], points[1::stride]], 1))
                colour = mix(FLOOR, rgb(shape.colour), opacity_of(shape.colour))
                for (start, end), depth in zip(pixels.tolist(), depths.tolist(), strict=True):
                    width = min(lens.focal * shape.size / depth, 6 * self.unit * opacity_of(shape.colour))
                    yield depth, partial(_stroke, picture, colour, start, end, width)

    def _trails(self, picture: pygame.Surface, lens: Lens, trails: list[Trail]) -> Iterator[Layer]:
        stride = 1 + sum(map(len, trails)) // TRAIL_PIECES
        for number, trail in enumerate(trails):
            positions, freshness = zip(*trail[::-stride], strict=True)
            points, colour = np.array(positions, float), rgb(racer_colour(number))
            shown, pixels, depths = lens.segments(np.stack([points[:-1], points[1:]], 1))
            for k, (start, end), depth in zip(shown.tolist(), pixels.tolist(), depths.tolist(), strict=True):
                fresh = freshness[k] * min(depth / (10 * self._span), 1)  # it thins as it passes the camera
                tint = mix(FLOOR, colour, 0.15 + 0.85 * fresh)
                yield depth + self._span, partial(_stroke, picture, tint, start, end, 4.5 * self.unit * fresh)

    def _bursts(self, picture: pygame.Surface, lens: Lens, frame: Frame) -> Iterator[Layer]:
        """Sparks that fly out from each balloon that has just been popped."""
        before, self._before = self._before, frame
        if 0 < frame.time - before.time < POP_SECONDS:
            for number, (was, now) in enumerate(zip(before.racers, frame.racers, strict=False)):
                if was.target and now.target and was.target != now.target and now.score >= was.score:
                    self._pops.append(Pop(frame.time, *was.target, rgb(racer_colour(number))))
        self._pops = [pop for pop in self._pops if 0 <= frame.time - pop.time < POP_SECONDS]
        for pop in {pop.centre: pop for pop in self._pops}.values():  # a balloon shows only its latest burst
            age = (frame.time - pop.time) / POP_SECONDS
            reaches = pop.radius * np.array([0.8 + 0.8 * age, 1.05 + 0.55 * age])
            _, pixels, depths = lens.segments(pop.centre + solids.SPARKS[:, None] * reaches[:, None])
            tint = mix(mix(pop.colour, INK, 0.5), SKY, age**2)
            for (start, end), depth in zip(pixels.tolist(), depths.tolist(), strict=True):
                yield depth, partial(_stroke, picture, tint, start, end, 3 * self.unit * (1 - age))

    def _drones(
        self, picture: pygame.Surface, lens: Lens, frame: Frame, tops: dict[int, tuple[float, float]]
    ) -> Iterator[Layer]:
        for number, racer in enumerate(frame.racers):
            local = lens.local(np.array(racer.position, float))
            depth, (x, y) = float(local[2]), lens.pixels(local).tolist()
            if depth < 4 * self._span:  # it would fill the picture, or is behind it
                continue
            span = max(lens.focal * self._span / depth, LEAST_SPAN * self.unit)
            if not _touches(lens, [x, y], 2 * span):
                continue
            # It is drawn as it looks along the ray to it, which is not the camera's own line of sight.
            ray = local / math.hypot(*local)
            right = np.array([ray[2], 0, -ray[0]]) / math.hypot(ray[0], ray[2])
            down = -ray[1] * ray + (0, 1, 0)
            turn = np.array([right, down / math.hypot(*down), ray]) @ lens.axes @ solids.rotation(racer.attitude)
            colour = ALERT if racer.respawn_in else rgb(racer_colour(number))
            sprite = solids.quadrotor(
                span, turn, self.thrust_shares(racer), colour, frame.time * (not racer.respawn_in)
            )
            tops[number] = x, y - 1.4 * span
            yield depth, partial(picture.blit, sprite, sprite.get_rect(center=(x, y)))


def _touches(lens: Lens, pixel: list[float], radius: float) -> bool:
    """Whether a square of this half width about the pixel reaches into the picture."""
    return all(-radius < part < side + radius for part, side in zip(pixel, lens.size, strict=True))


def _stroke(picture: pygame.Surface, colour: art.Rgb, start: list[float], end: list[float], width: float) -> None:
    art.line(picture, colour, pygame.Vector2(start), pygame.Vector2(end), width)
