"""Teleop through a real pseudo-terminal, which plays a plain terminal or one with the kitty protocol."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time

import numpy as np
import pytest

from drone_sim.bags.recording import Recording

BOUNDLESS = "arena: {half_width: 1e4, height: 1e4}"  # however slowly the keys come, nothing crashes


class Terminal:
    def __init__(self, ros, *words, kitty=False):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 30, 110, 0, 0))
        self.before, self.kitty, self.screen, self.flags = termios.tcgetattr(self.slave), kitty, "", 0
        self.process = ros.cli(
            *words,
            stdin=self.slave,
            stdout=self.slave,
            env=os.environ | {"TERM": "xterm-256color"},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        )

    def pump(self):
        if not select.select([self.master], [], [], 0.02)[0]:
            return
        text = os.read(self.master, 1 << 16).decode(errors="replace")
        self.screen += text
        for query, flags in re.findall(r"\x1b\[(\?u|\?1004\$p|6n|0?c|=(\d+);1u)", text):
            if flags:
                self.flags = int(flags)
            elif query != "?u" or self.kitty:
                answers = {"?u": f"\x1b[?{self.flags}u", "?1004$p": "\x1b[?1004;2$y", "6n": "\x1b[1;1R"}
                self.type(answers.get(query, "\x1b[?62c"))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def shows(self, pattern):
        from processes import until

        self.screen = ""
        until(lambda: re.search(pattern, self.screen) or self.process.poll() is not None, self.pump)
        assert re.search(pattern, self.screen), self.screen[-2000:]

    def finish(self):
        from processes import until

        until(lambda: self.process.poll() is not None, self.pump)
        for _ in range(5):
            self.pump()
        assert termios.tcgetattr(self.slave) == self.before
        assert self.flags == 0 and self.screen.rfind("\x1b[?25h") > self.screen.rfind("\x1b[?25l")
        return self.process.returncode


def test_a_plain_terminal_flies_through_the_pid(ros, tmp_path):
    terminal = Terminal(
        ros, "race", "--controller", "teleop,pid", "--record", tmp_path / "bag", "--json", ros.results_file
    )
    terminal.shows(r"press any key to start(?s:.*)ASSISTED")
    time.sleep(0.5)
    terminal.shows(r"race  0\.0 of")  # the clock waits for the person
    terminal.type(" ")
    terminal.shows(r"race  0\.[1-9] of")
    terminal.type("d\x1b[A")
    terminal.shows(r"x +\+[4-9]\.")
    terminal.type("sssss")
    terminal.shows("1 crash")
    terminal.shows(r"x +\+0\.0  z 13\.6")
    terminal.type("q")
    assert terminal.finish() == 0
    episode = ros.episodes()["teleop"]
    assert episode["assisted"] and episode["crashes"] == 1 and "assisted" in terminal.screen
    assert np.abs(Recording(tmp_path / "bag").flight("teleop").states[:, 3:5] - 3).max(1).min() < 0.2


def test_a_kitty_terminal_flies_raw(ros, tmp_path, write):
    words = ("race", "--controller", "teleop", "--record", tmp_path / "bag", "--json", ros.results_file)
    terminal = Terminal(ros, *words, "--config", write("space.yaml", BOUNDLESS), kitty=True)
    terminal.shows(r"press any key to start(?s:.*)RAW flight: hold")
    terminal.type("\x1b[32u\x1b[32;1:3u")
    terminal.shows(r"race  0\.[1-9] of")
    terminal.type("\x1b[119u")
    terminal.shows(r"thrust  9\.8  9\.8")
    terminal.type("\x1b[D")
    terminal.shows(r"thrust  9\.4 10\.2")
    terminal.type("\x1b[119;1:3u\x1b[1;1:3D")
    terminal.shows(r"thrust  4\.9  4\.9")
    for press, release in (
        ("\x1b[D", "\x1b[1;3:3D"),  # let go with Alt down
        ("\x1b[97;129u", "\x1b[97;133:3u"),  # under Num Lock, and let go with Ctrl down
        ("\x1b[1092::97u", "\x1b[1092::97;1:3u"),  # a Cyrillic letter, where a US keyboard has A
        ("\x1b[97::113u", "\x1b[O"),  # a French A, which is no Q; then the terminal loses the focus
        ("\x1b[9;1:2u\x1b[D", "\x1b[1;1:3D"),  # a repeat of Tab does not switch the mode again
    ):
        terminal.type(press)
        terminal.shows(r"thrust  4\.5  5\.3")
        terminal.type(release)
        terminal.shows(r"thrust  4\.9  4\.9")
    terminal.type("\x1b[1089::99;5u")  # Ctrl-C, on that Cyrillic keyboard
    assert terminal.finish() == 0
    assert "assisted" not in ros.episodes()["teleop"]


def test_taps_from_a_second_terminal(ros):
    simulator = ros.race(controller="external:teleop")["simulator"]
    terminal = Terminal(ros, "teleop", "--mode", "taps")
    terminal.shows("RAW flight by taps")
    terminal.type("x")
    terminal.shows(r"race  0\.[1-9] of")
    terminal.type("w")
    terminal.shows(r"z 1[45]\.\d(?s:.*)thrust  4\.9  4\.9")
    terminal.type("q")
    assert terminal.finish() == simulator.finish() == 0
    assert "assisted" not in ros.episodes()["teleop"] and ros.episodes()["teleop"]["effort"] > 0


@pytest.mark.parametrize("ending", ["signal", "exception"])
def test_the_terminal_is_restored_however_the_race_ends(ros, write, ending):
    from flights import controller_file

    bad = write("bad.py", controller_file("return 1 / (5 - seen.tick), 5"))
    terminal = Terminal(ros, "race", "--controller", f"teleop,{bad}", kitty=True)
    terminal.shows("press any key")
    assert terminal.flags
    terminal.process.send_signal(signal.SIGTERM) if ending == "signal" else terminal.type("\x1b[32u")
    assert terminal.finish() == {"signal": 143, "exception": 1}[ending]


@pytest.mark.parametrize("words", [("race", "--controller", "teleop"), ("teleop",)])
def test_with_no_terminal_it_says_what_to_run(ros, words):
    process = ros.cli(*words)
    assert process.finish() == 1
    assert "external:teleop" in process.output and "drone-sim teleop" in process.output
