"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
CLI = [sys.executable, "-m", "drone_sim"]
LAUNCH = ["ros2", "launch", "drone_sim", "race.launch.py"]
IMAGES = ROOT / "docs" / "images"


def measure(command: list[Any], **keywords: Any) -> tuple[float, float]:
    """Wall seconds and peak megabytes of a command, which must succeed."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **keywords)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, usage.ru_maxrss / 1024
