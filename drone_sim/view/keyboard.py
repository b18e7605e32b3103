"""Keys from the terminal, with their releases where it speaks the kitty keyboard protocol."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

KEY_NAMES = {
    "w": "up",
    "s": "down",
    "a": "left",
    "d": "right",
    " ": "space",
    "q": "quit",
    "escape": "quit",
    "ctrl_c": "quit",  # under the kitty protocol it arrives as a key, not as a signal
}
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
                stack.enter_context(
                    self._terminal.enable_kitty_keyboard(
                        report_events=True, report_all_keys=True, timeout=QUERY_TIMEOUT
                    )
                )
            self._restore = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        import termios

        with suppress(OSError, termios.error):  # a terminal that has hung up needs no restoring
            self._restore.close()

    def key_events(self) -> Iterator[tuple[str, bool]]:
        """Each waiting key's name, and whether it went down."""
        while key := self._terminal.inkey(timeout=0, esc_delay=0.05):
            name = (key.key_name or str(key)).removeprefix("KEY_").lower().removeprefix("shift_")
            yield KEY_NAMES.get(name, name), not key.released
