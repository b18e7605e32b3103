"""A user's controller scores in `eval` what it scores in a race, whatever it keeps and wherever it keeps it."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from flights import CLASS, EXAMPLES, controller_file, flight, fly
from hypothesis import given
from hypothesis import strategies as st

from drone_sim.errors import ControllerError, InputError
from drone_sim.racers.commands import as_commands
from drone_sim.settings.resolve import resolve

CHASER = (EXAMPLES / "my_controller.py").read_text()


def student(name):
    return CLASS / name / f"{name}.py"


def chaser_with(setup, shake):
    """The example controller, with more code at the top, and `shake` newtons added to one rotor."""
    return f"import numpy as np\n{setup}\n" + CHASER.replace("return lift + turn,", f"return lift + turn + {shake},")


def scores(cli, tmp_path, *words):
    status, output = cli("eval", *words, "--json", tmp_path / "r.json")
    assert status == 0, output
    return {result["controller"]: result for result in json.loads((tmp_path / "r.json").read_text())["results"]}


def test_neighbouring_modules_and_scalar_code(cli, tmp_path):
    racers = ",".join(str(student(name)) for name in ("lee", "max", "kim"))
    results = scores(cli, tmp_path, "--controller", racers, "--episodes", 20, "--duration", 20)
    assert {name: round(result["mean"], 1) for name, result in results.items()} == {
        "lee": 13.2,
        "max": 3.1,
        "kim": 13.2,
    }
    assert "gains" not in sys.modules


KEEPERS = {
    "a_global": ("calls = []", "(calls.append(1) or len(calls) / 1e3)"),
    "a_class": ("class Kept:\n    calls = []", "(Kept.calls.append(1) or len(Kept.calls) / 1e3)"),
    "a_neighbour": ("import notes", "(notes.calls.append(1) or len(notes.calls) / 1e3)"),
    "a_late_import": ("", "(lambda calls: calls.append(1) or len(calls) / 1e3)(__import__('notes').calls)"),
    "a_library": ("np.calls = []", "(np.calls.append(1) or len(np.calls) / 1e3)"),
    "python_seed": ("import random\nrandom.seed(1)", "random.gauss(0, 2)"),
    "numpy_seed": ("np.random.seed(1)", "np.random.normal(0, 2)"),
    "a_generator": ("draw = np.random.default_rng(1)", "draw.normal(0, 2)"),
    "an_open_file": ("table = open(__file__, 'rb', buffering=0)", "ord(table.read(1) or b'a') / 100"),
    "a_thread": (
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()",
        "pool.submit(float, seen.tick / 1e3).result()",
    ),
}


def test_a_race_equals_eval_on_any_number_of_processes(ros, cli, tmp_path, write):
    write("notes.py", "calls = []")
    files = [write(f"{name}.py", chaser_with(*code)) for name, code in KEEPERS.items()]
    files += [student(name) for name in ("lee", "max", "ramp", "noisy")]
    words = ("--controller", ",".join(map(str, files)), "--duration", 4)
    race = ros.cli("race", *words, "--seed", 2, "--speed", 0, "--no-view", "--json", ros.results_file)
    serial, spread = (scores(cli, tmp_path, *words, "--episodes", 4, "--jobs", jobs) for jobs in (1, 2))
    assert race.finish() == 0
    assert ros.episodes() == {name: result["episodes"][2] for name, result in serial.items()}
    assert [each["episodes"] for each in serial.values()] == [each["episodes"] for each in spread.values()]
    assert len(serial) == len(files)


@pytest.mark.parametrize(
    "code",
    [("", "np.random.normal()"), ("import random", "random.random()"), ("g = np.random.default_rng()", "g.random()")],
)
def test_an_unseeded_generator_draws_anew_in_each_episode(write, code):
    episodes = fly(write("mine.py", chaser_with(*code)), [0, 0, 0], duration=1).episodes
    assert len({episode["effort"] for episode in episodes}) == 3


def test_only_a_class_that_says_so_is_batched_and_its_module_is_imported_once(write, tmp_path):
    source = (
        "from pathlib import Path\nfrom drone_controllers.race.pid import Pid\n"
        "def note(text):\n    with Path(__file__).with_suffix('.log').open('a') as log:\n        log.write(text)\n"
        "note('import ')\nclass Mine(Pid):\n    {}\n    def reset(self, which):\n"
        "        super().reset(which)\n        note(f'{{len(which)}} ')\n"
    )
    for name, line, wanted in (("plain", "", "1 1 1"), ("quick", "batched = True", "3")):
        result = fly(write(f"{name}.py", source.format(line)), range(3), duration=2)
        assert result.episodes == fly("pid", range(3), duration=2).episodes
        assert (
            tmp_path / f"{name}.log"
        ).read_text().strip() == f"import import {wanted}"  # the first reads its settings


def test_a_log_that_is_never_closed_is_saved(write, tmp_path):
    setup = f"self.log = open({str(tmp_path / 'log')!r}, 'a'); self.me = self"
    fly(write("mine.py", controller_file("print(seen.tick, file=self.log); return 5, 5", setup)), range(2), duration=1)
    assert (tmp_path / "log").read_text().split() == [str(tick) for tick in range(60)] * 2


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (student("ned"), r"racer ned failed on tick 100: it called exit\(\), at .*ned.py, line 7"),
        (student("nan"), "racer nan failed on tick 100: .*NaN"),
        (student("raises"), r"(?s)racer raises failed on tick 100:.*raises.py\", line 7.*ZeroDivisionError"),
        (student("loops"), "racer loops failed on tick 0: no answer for 0.5 s, at .*loops.py, line [67]"),
        (controller_file("seen.tick == 9 and time.sleep(1e6); return 5, 5"), "tick 9: no answer .*line 8"),
        (controller_file("return 10**10**10, 5"), "tick 0: no answer for 0.5 s"),
        (controller_file("os._exit(0)"), "tick 0: its process ended with status 0"),
        (controller_file("os.kill(os.getpid(), 9)"), "tick 0: its process was killed by SIGKILL"),
        (controller_file("raise KeyboardInterrupt"), "racer mine failed on tick 0"),
        ("while True: pass", "failed to load: no answer for 1 s, at .*mine.py, line 1"),
        ("import sys\nsys.exit()", r"failed to load: it called exit\(\), at .*line 2"),
        ("def act(seen)\n", "(?s)failed to load:.*line 1.*SyntaxError"),
        ("import no_such_library", "(?s)failed to load:.*line 1.*no_such_library"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_failure_is_named_with_its_tick_and_line(write, source, words):
    path = source if isinstance(source, Path) else write("mine.py", source)
    before = psutil.Process().children(recursive=True)
    with pytest.raises(ControllerError, match=words):
        fly(path, range(2), duration=3, timeout=0.5, start_timeout=1)
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_compiling_and_importing_are_not_hanging(write):
    """Each takes well over the timeout, on the first tick."""
    setup = "import numba\n@numba.njit\ndef push(x):\n    return np.sort(np.array([x, x]))[0]"
    source = chaser_with(setup, "0 * push(1.0) * len(__import__('scipy.stats').__name__)")
    wanted = fly(EXAMPLES / "my_controller.py", duration=1).episodes
    assert fly(write("mine.py", source), duration=1, timeout=0.5).episodes == wanted


def test_a_batch_that_is_slow_for_its_size_is_no_hang(write):
    source = controller_file("time.sleep(2 * (len(seen.x) > 1)); return 5, 5") + "    batched = True\n"
    assert len(fly(write("mine.py", source), range(3), duration=0.1, timeout=0.5).episodes) == 3


@pytest.mark.parametrize("name", ["pid.py", "mpc.py", "race.py", "track.py", "speed.py", "random.py", "UP.PY"])
def test_a_file_flies_whatever_it_is_called(write, name):
    config = write("c.yaml", "pid: {max_speed: 8}\nrace: {spread: 5}\nspeed: 2")
    wanted = fly(EXAMPLES / "my_controller.py", duration=2, config=config).episodes
    assert fly(write(name, CHASER), duration=2, config=config).episodes == wanted


def test_a_policy_flies_whatever_it_is_called(write):
    from drone_controllers.learned.policy import SHIPPED

    for name in ("forage", "pid"):
        policy = write(f"{name}.safetensors", (SHIPPED / "sac_race.safetensors").read_bytes())
        assert fly(policy, duration=2).episodes == fly("sac", duration=2).episodes


def test_which_section_sets_a_file_that_is_named_like_a_shipped_controller(write):
    source = (
        "from drone_sim.settings.section import Section\n"
        + CHASER
        + "    class Parameters(Section):\n        kp: float = 1"
    )
    mine = write("pid.py", source)

    def racers(controller, config):
        return {r.name: r.parameters for r in resolve(controller=controller, config=write("c.yaml", config)).racers}

    assert racers([mine], "pid: {kp: 2}") == racers([mine], "pid.py: {kp: 2}") == {"pid": {"kp": 2}}
    both = racers([mine, "pid"], "pid: {max_speed: 3}\npid_2: {kp: 4}")
    assert (both["pid"]["max_speed"], both["pid_2"]) == (3, {"kp": 4})
    assert racers(["pid"], "pid_2: {max_speed: 3}")["pid"]["max_speed"] != 3
    with pytest.raises(InputError, match=r"pid_2.*did you mean 'max_speed'"):
        racers(["pid"], "pid_2: {max_sped: 3}")


@pytest.mark.parametrize("name", ["model.pt", "ppo.zip", "mine.txt"])
def test_another_librarys_model_is_named_as_such(write, name):
    with pytest.raises(InputError, match=f"{name}: neither a Python file.*another library's model"):
        fly(write(name, b"PK\x03\x04" + bytes(100)))


def test_a_report_draws_the_flight_that_was_scored():
    assert flight(student("noisy"), duration=9).scores[-1] == fly(student("noisy"), duration=9).mean


@given(st.integers(1, 4), st.recursive(st.floats() | st.none() | st.text(max_size=1), st.lists, max_leaves=8))
def test_any_answer_is_a_row_for_each_drone_or_is_refused(count, answer):
    for form in (answer, tuple(answer) if isinstance(answer, list) else (answer, answer)):
        try:
            commands = as_commands(form, count)
        except ValueError:
            continue
        assert commands.shape in ((count, 2), (count, 3)) and commands.dtype == float and commands.flags.c_contiguous


def test_one_drones_thrust_does_not_stand_for_a_batch():
    with pytest.raises(ValueError, match=r"shape \(1,\)"):
        as_commands((np.ones(1), np.ones(1)), 3)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["eval", "train"])
def test_no_worker_outlives_its_command(ros, tmp_path, write, command, number):
    from processes import until

    from drone_sim.support.liveness import family, has_ended

    busy = write("busy.py", controller_file(f"open({str(tmp_path / 'began')!r}, 'w'); time.sleep(0.1); return 5, 5"))
    words, began = {
        "eval": (["--controller", busy], tmp_path / "began"),
        "train": (["dqn", "--runs", 2, "--minutes", 30, "--out", tmp_path / "runs"], tmp_path / "runs" / "seed_1"),
    }[command]
    run = ros.cli(command, *words, "--jobs", 2)
    until(lambda: began.exists() or run.poll() is not None)
    workers = family(run.pid)[1:]
    os.kill(run.pid, number)
    assert run.finish() in (128 + number, -number) and len(workers) >= 2
    until(lambda: all(has_ended(worker.pid) for worker in workers))
