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

from drone_sim.scene import Colour, Frame, RacerFrame, racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.view.charts import CHARTS, arrow
from drone_sim.view.display import has_terminal

LOG_EVERY = 10  # simulated seconds between lines
PANEL = 40  # columns beside the map
GAUGE = 4  # columns for the heights


def _style(colour: Colour, *, bold: bool = False) -> Style:
    red, green, blue, opacity = colour
    return Style(color=Color.from_rgb(255 * red, 255 * green, 255 * blue), dim=opacity < 0.5, bold=bold)


def _drone_style(number: int) -> Style:
    return _style(racer_colour(number), bold=True) + Style(reverse=True)


def _cell(share: float, count: int) -> int:
    """Which of `count` cells lies this far along them. What is outside shows at the edge."""
    return min(max(int(share * count), 0), count - 1)


class Scoreboard:
    def __init__(self, settings: Settings, focus: str = "") -> None:
        """With a `focus`, the map has that racer's scene alone."""
        self._settings, self._focus, self._logged = settings, focus, 0
        self._chart = CHARTS[type(settings.drone)]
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
        height = min(rows - len(notes) - 4, (columns - PANEL - GAUGE * self._chart.gauge) // 2, 36)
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
                lines += [Text(f"   {reading}") for reading in self._chart.readings(racer)]
        return lines

    def _map(self, frame: Frame, rows: int) -> list[Text]:
        arena, chart, columns = self._settings.arena, self._chart, 2 * rows
        cells: dict[tuple[int, int], tuple[str, Style]] = {}
        # Shares of the map for each metre, to the right and downwards.
        (left, top), (right, bottom) = chart.place((0, 0, 0), arena), chart.place((1, 1, 1), arena)
        wide, tall = abs(right - left), abs(bottom - top)

        def put(across: float, down: float, mark: str, style: Style) -> None:
            cells[_cell(down, rows), _cell(across, columns)] = mark, style

        shown = [racer for racer in frame.racers if self._focus in ("", racer.name)]
        for shape in (shape for racer in shown for shape in racer.shapes):
            style, (*_, opacity) = _style(shape.colour), shape.colour
            places = [chart.place(point, arena) for point in shape.points]
            if shape.kind == "lines":
                for (ax, ay), (bx, by) in zip(places[::2], places[1::2], strict=False):
                    for k in range(1, 9):
                        put(ax + (bx - ax) * k / 8, ay + (by - ay) * k / 8, "·", style)
            for x, y in places if shape.kind in ("balloons", "dots") else ():
                for k in range(16 if shape.size * tall * rows > 1.2 else 0):
                    angle = k * math.tau / 16
                    put(x + shape.size * wide * math.cos(angle), y + shape.size * tall * math.sin(angle), "·", style)
                put(x, y, "O" if opacity >= 0.5 else "o", style)
        for number, racer in enumerate(frame.racers):
            mark = "X" if racer.respawn_in else arrow(chart.angle(racer))
            put(*chart.place(racer.position, arena), mark, _drone_style(number))
        inside = [Text.assemble("│", *(cells.get((row, c), " ") for c in range(columns)), "│") for row in range(rows)]
        lines = [Text(f"┌{'─' * columns}┐"), *inside, Text(f"└{'─' * columns}┘")]
        if chart.gauge:
            return [line + beside for line, beside in zip(lines, self._gauge(frame, shown, rows), strict=True)]
        return lines

    def _gauge(self, frame: Frame, shown: list[RacerFrame], rows: int) -> list[Text]:
        """From the floor to the ceiling: the height of each racer `shown`, and of its next balloon."""
        height, drones, balloons = self._settings.arena.height, {}, {}
        for number, racer in enumerate(frame.racers):
            if any(racer is each for each in shown):
                drones[_cell(1 - racer.position[-1] / height, rows)] = "=", _drone_style(number)
                if racer.target:
                    balloons[_cell(1 - racer.target[0][-1] / height, rows)] = "O", _style(racer_colour(number))
        inside = [Text.assemble("│", drones.get(row, " "), balloons.get(row, " "), "│") for row in range(rows)]
        return [Text("┌z─┐"), *inside, Text("└──┘")]

    def _write(self, characters: str) -> None:
        assert self._terminal
        self._terminal.write(characters)
        self._terminal.flush()

    def close(self) -> None:
        if self._terminal and not self._terminal.closed:
            with suppress(OSError):  # it may have hung up
                self._write("\r\x1b[J\x1b[?25h")
                self._terminal.close()
