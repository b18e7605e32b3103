"""Keys from the terminal, with their releases where it speaks the kitty keyboard protocol."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

KEY_NAMES = {
    "w": "up",
    "s": "down",
    "a": "left",
    "d": "right",
    "z": "strafe_left",
    "x": "strafe_right",
    **dict.fromkeys(("e", "page up", "pgup", "page_up"), "climb"),  # as pygame and terminals name it
    **dict.fromkeys(("v", "page down", "pgdown", "page_down"), "descend"),
    " ": "space",
    "q": "quit",
    "escape": "quit",
}
FLYING_HELP = {  # by the vehicle's name
    "planar": ("Arrows or WASD fly",),
    "quadrotor": ("Arrows or WASD fly and turn, Z X strafe", "E V or PgUp PgDn climb, descend, space hovers"),
}
MODIFIERS = re.compile(r"^(KEY_)?((CTRL|ALT|SHIFT|SUPER|HYPER|META)_)*")
QUERY_TIMEOUT = 0.5


class Keyboard:
    """A context in which the terminal gives single keys. Leaving it restores the terminal."""

    def __enter__(self) -> "Keyboard":
        from blessed import Terminal

        with ExitStack() as stack:
            # blessed works only on the standard streams, which launch has replaced with pipes.
            sys.stdout.flush()
            terminal = os.open("/dev/tty", os.O_RDWR)
            for stream in (0, 1):
                original = os.dup(stream)
                stack.callback(os.close, original)
                stack.callback(os.dup2, original, stream)
                os.dup2(terminal, stream)
            os.close(terminal)
            self._terminal = Terminal()
            stack.enter_context(self._terminal.cbreak())
            stack.callback(self._terminal.flushinp, 0.05)  # keys still on their way must not reach the shell
            self.releases_known = self._terminal.get_kitty_keyboard_state(timeout=QUERY_TIMEOUT) is not None
            if self.releases_known:
                wanted = {"report_events": True, "report_all_keys": True, "report_alternates": True}
                stack.enter_context(self._terminal.enable_kitty_keyboard(**wanted, timeout=QUERY_TIMEOUT))
                stack.enter_context(self._terminal.focus_events(timeout=QUERY_TIMEOUT))
            self._held: set[str] = set()
            self._restore = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        import termios

        with suppress(OSError, termios.error):  # a terminal that has hung up needs no restoring
            self._restore.close()

    def key_events(self) -> Iterator[tuple[str, bool]]:
        """Each waiting key's name, and whether it went down."""
        while key := self._terminal.inkey(timeout=0, esc_delay=0.05):
            if key.name == "FOCUS_OUT":  # the releases will go to another window
                yield from ((name, False) for name in sorted(self._held))
                self._held.clear()
            elif key.name != "FOCUS_IN" and not key.repeated:
                name = _name(key)
                (self._held.discard if key.released else self._held.add)(name)
                yield name, not key.released


def _name(key: Any) -> str:
    """Without its modifiers, which can change between a press and its release."""
    # A key with no Latin letter goes by its place on a US keyboard.
    lettered = key.key_value.isascii() and key.key_value.isalpha()
    name = (key.key_value if lettered else MODIFIERS.sub("", key.key_name or str(key))).lower()
    if name == "c" and "CTRL_" in (key.key_name or ""):  # the kitty protocol sends no signal for it
        return "quit"
    return KEY_NAMES.get(name, name)
