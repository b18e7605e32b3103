"""The race in a terminal: a live scoreboard with a map, or a line now and then where there is no terminal."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from drone_sim.scene import Colour, Frame, Point, racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.view.display import has_terminal

LOG_EVERY = 10  # simulated seconds between lines
ARROWS = "↑↗→↘↓↙←↖"
PANEL = 40  # columns beside the map


def _style(colour: Colour, *, bold: bool = False) -> Style:
    red, green, blue, opacity = colour
    return Style(color=Color.from_rgb(255 * red, 255 * green, 255 * blue), dim=opacity < 0.5, bold=bold)


class Scoreboard:
    def __init__(self, settings: Settings, focus: str = "") -> None:
        """With a `focus`, the map has that racer's scene alone."""
        self._settings, self._focus, self._logged = settings, focus, 0
        self._terminal = Path("/dev/tty").open("w", encoding="utf-8") if has_terminal() else None  # noqa: SIM115
        self._console = Console(file=self._terminal, force_terminal=True, soft_wrap=True)

    def show(self, frame: Frame, notes: Sequence[str] = ()) -> None:
        """Draw over the last frame, with a line below it for each of `notes`."""
        if not self._terminal:
            if frame.time // LOG_EVERY != self._logged:
                self._logged = int(frame.time // LOG_EVERY)
                scores = "   ".join(f"{racer.name} {racer.score}" for _, racer in frame.ranking())
                print(f"{frame.time:5.0f} s   {scores}", flush=True)
            return
        columns, rows = os.get_terminal_size(self._terminal.fileno())
        columns, rows = columns or 80, rows or 24
        height = min(rows - len(notes) - 4, (columns - PANEL) // 2, 36)
        field = self._map(frame, height) if height >= 6 else []
        blank = Text(" " * len(field[0]) if field else "")
        pairs = zip_longest(field, self._standings(frame))
        lines = [Text(" ").join([left or blank, right or Text()]) for left, right in pairs]
        lines = [*lines[: max(1, rows - len(notes) - 1)], *map(Text, notes)]
        with self._console.capture() as drawing:
            for line in lines:
                line.truncate(columns - 1)
                self._console.print(line)
        # The cursor rests at the top, so what other nodes print pushes the board down and stays readable.
        self._write("\x1b[?25l\r" + drawing.get().replace("\n", "\x1b[K\n") + f"\x1b[J\x1b[{len(lines)}A")

    def _standings(self, frame: Frame) -> list[Text]:
        options = self._settings.options
        lines = [
            Text(f"{options.task}  {frame.time:.1f} of {options.duration:g} s", "bold"),
            Text(frame.banner, "bold yellow"),
        ]
        for place, (number, racer) in enumerate(frame.ranking(), 1):
            lines.append(
                Text(f"{place}. {racer.name[:20]:<20} {racer.score:4}", _style(racer_colour(number), bold=True))
            )
            if len(frame.racers) <= 6:
                lines.append(Text(f"   {racer.remarks()}", "red" if racer.respawn_in else "dim"))
            if racer.name == self._focus:
                (x, z, pitch), (left_thrust, right_thrust) = racer.pose, racer.thrust or (0.0, 0.0)
                tilt = math.degrees(math.remainder(pitch, math.tau))
                lines.append(Text(f"   x {x:+5.1f}  z {z:4.1f}  pitch {tilt:+4.0f}°"))
                lines.append(Text(f"   thrust {left_thrust:4.1f} {right_thrust:4.1f} N"))
        return lines

    def _map(self, frame: Frame, rows: int) -> list[Text]:
        arena, columns = self._settings.arena, 2 * rows
        cells: dict[tuple[int, int], tuple[str, Style]] = {}

        def put(point: Point, mark: str, style: Style) -> None:
            x, z = point
            column = int((x + arena.half_width) / (2 * arena.half_width) * columns)
            row = int((1 - z / arena.height) * rows)
            cells[min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)] = mark, style

        for racer in frame.racers:
            for shape in racer.shapes if self._focus in ("", racer.name) else ():
                style, (*_, opacity) = _style(shape.colour), shape.colour
                if shape.kind == "lines":
                    for (ax, *_, az), (bx, *_, bz) in zip(shape.points[::2], shape.points[1::2], strict=False):
                        for k in range(1, 9):
                            put((ax + (bx - ax) * k / 8, az + (bz - az) * k / 8), "·", style)
                for x, *_, z in shape.points if shape.kind in ("balloons", "dots") else ():
                    for k in range(16 if shape.size > 1.2 * arena.height / rows else 0):
                        put(
                            (
                                x + shape.size * math.cos(k * math.tau / 16),
                                z + shape.size * math.sin(k * math.tau / 16),
                            ),
                            "·",
                            style,
                        )
                    put((x, z), "O" if opacity >= 0.5 else "o", style)
        for number, racer in enumerate(frame.racers):
            x, z, pitch = racer.pose
            mark = "X" if racer.respawn_in else ARROWS[round(pitch / math.tau * 8) % 8]
            put((x, z), mark, _style(racer_colour(number), bold=True) + Style(reverse=True))
        inside = [Text.assemble("│", *(cells.get((row, c), " ") for c in range(columns)), "│") for row in range(rows)]
        return [Text(f"┌{'─' * columns}┐"), *inside, Text(f"└{'─' * columns}┘")]

    def _write(self, characters: str) -> None:
        assert self._terminal
        self._terminal.write(characters)
        self._terminal.flush()

    def close(self) -> None:
        if self._terminal and not self._terminal.closed:
            with suppress(OSError):  # it may have hung up
                self._write("\r\x1b[J\x1b[?25h")
                self._terminal.close()
