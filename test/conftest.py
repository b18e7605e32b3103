import itertools
import os
import platform
import sys
from importlib.util import find_spec

import pytest
from hypothesis import settings

os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_PYTHON_CHECK_FIELDS="1",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)
for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
    os.environ.pop(name, None)

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
os.environ["ROS_DOMAIN_ID"] = str(12 + _worker % 8)  # never that of a race that someone is watching
_domains = itertools.cycle(range(20 + 10 * (_worker % 8), 30 + 10 * (_worker % 8)))


@pytest.fixture
def ros(monkeypatch, tmp_path):
    """Starts processes on a ROS domain of the test's own, and ends them afterwards."""
    if not find_spec("rclpy"):
        assert (sys.platform, platform.machine()) != ("linux", "x86_64"), "rclpy must be installed here"
        pytest.skip("rclpy has no wheels for this platform")
    from processes import Processes

    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(_domains)))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    processes = Processes(tmp_path)
    yield processes
    processes.end_all()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Runs drone-sim in this process. Gives its exit status and all that it printed."""
    from drone_sim.cli.main import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit:
            status = exit.code
        return status, "".join(capsys.readouterr())

    return run
