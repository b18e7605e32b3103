"""The mark on a racer's next balloon: brackets round it, or an arrow at the picture's edge."""

import math

import numpy as np

from drone_sim.scene import RacerFrame
from drone_sim.view import art
from drone_sim.view.art import BACKDROP, INK, pygame
from drone_sim.view.lens import NEAR, Lens


def point_out(surface: pygame.Surface, lens: Lens, racer: RacerFrame, colour: art.Rgb, unit: float) -> None:
    """Mark the racer's next balloon, if it has one, with its distance and its height above the racer."""
    if not racer.target:
        return
    (centre, radius), picture = racer.target, surface.get_rect()
    local = lens.local(np.array(centre))
    (right, down, depth), place = local.tolist(), pygame.Vector2(lens.pixels(local).tolist())
    ahead, left, up = racer.offset_to(centre)
    words = f"{math.hypot(ahead, left, up):.1f} m" + f"  ·  {abs(up):.1f} {'up' if up > 0 else 'down'}" * (
        abs(up) > 0.05
    )
    if depth > NEAR and 0 <= place.x < picture.width and 0 <= place.y < picture.height:
        reach = min(lens.focal * radius / max(depth, radius) + 9 * unit, 0.3 * min(lens.size))
        for corner in map(pygame.Vector2, ((-1, -1), (-1, 1), (1, -1), (1, 1))):
            tip, stroke = place + corner * reach, corner * min(12 * unit, reach / 2)
            ends = [(tip.x - stroke.x, tip.y), (tip.x, tip.y), (tip.x, tip.y - stroke.y)]
            pygame.draw.lines(surface, INK, False, ends, max(1, round(2 * unit)))
        caption(surface, words, (place.x, place.y - reach - 14 * unit), unit)
        return
    # Behind the camera, the arrow swings to the side that is the shorter turn.
    way = pygame.Vector2(right + math.copysign(min(depth, 0), right), down)
    way = way.normalize() if way.length() > 1e-6 else pygame.Vector2(0, 1)
    room = [max(half - 26 * unit, 1) / max(abs(part), 1e-6) for half, part in zip(lens.centre, way, strict=True)]
    tip = picture.center + way * min(room)
    arrow = [
        tip + way * back * unit + way.rotate(90) * side * unit
        for back, side in ((12, 0), (-22, 17), (-13, 0), (-22, -17))
    ]
    pygame.draw.polygon(surface, colour, arrow)
    pygame.draw.aalines(surface, INK, True, arrow)
    words += "  ·  behind" * (depth < 0)
    caption(surface, words, (tip.x, tip.y + (-42 if way.y > 0 else 42) * unit), unit)


def caption(surface: pygame.Surface, words: str, centre: tuple[float, float], unit: float) -> None:
    """Words on a dark plate, kept within the picture."""
    label = art.text(words, round(21 * unit))
    plate = pygame.Surface((label.get_width() + 14 * unit, label.get_height() + 8 * unit), pygame.SRCALPHA)
    pygame.draw.rect(plate, (*BACKDROP, 170), plate.get_rect(), border_radius=round(6 * unit))
    plate.blit(label, label.get_rect(center=plate.get_rect().center))
    surface.blit(plate, plate.get_rect(center=centre).clamp(surface.get_rect().inflate(-8, -8)))
