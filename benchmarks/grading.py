"""Time and memory to grade a class of plain functions: python benchmarks/grading.py [STUDENTS...]"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import CLI

STUDENT = """
import math

def act(seen):
    x, z = seen.waypoints[0]
    ax = {pull} * (x - seen.x) - 2.5 * seen.vx
    az = max({pull} * (z - seen.z) - 2.5 * seen.vz + 9.81, 2)
    turn = 8 * (math.atan2(ax, az) - seen.pitch) - 1.2 * seen.pitch_rate
    lift = min(math.hypot(ax, az) / 2, 8)
    return lift + turn, lift - turn
"""


def grade(students):
    """Wall seconds, and the most megabytes that all the command's processes held together."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(students):
            Path(folder, f"student_{number}.py").write_text(STUDENT.format(pull=1 + 3 * number / students))
        began, peak = time.perf_counter(), 0
        command = psutil.Popen([*CLI, "eval", "--controller", folder, "--episodes", "20"], stdout=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in [command, *command.children(True)]))
            time.sleep(0.5)
        assert command.returncode == 0
        return time.perf_counter() - began, peak / 2**20


if __name__ == "__main__":
    for students in map(int, sys.argv[1:] or ["30", "300"]):
        print("{} controllers, 20 episodes each: {:.0f} s, {:.0f} MB".format(students, *grade(students)), flush=True)
