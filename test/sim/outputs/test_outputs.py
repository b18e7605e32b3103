"""No command replaces a file that is not its own earlier output, and one trainer at a time writes a run."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from flights import EXAMPLES, STORED
from PIL import Image

from drone_sim.cli import train
from drone_sim.errors import InputError
from drone_sim.outputs.checks import check_race_outputs
from drone_sim.settings.resolve import resolve

EVAL = "eval --controller pid --episodes 1 --duration 1"


@pytest.fixture
def home(tmp_path, monkeypatch, write):
    """A working directory with a user's files in it."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "bag", "bag")
    shutil.copy(EXAMPLES / "course.yaml", "c.yaml")
    shutil.copy(EXAMPLES / "my_controller.py", "mine.py")
    (tmp_path / "site").mkdir()
    write("site/index.html", "<!doctype html><title>drone_sim: my notes</title>")
    write("site/policy.safetensors", "mine"), write("site/pid.yaml", "mine"), write("site/model.png", "mine")
    write("other.json", '{"format": 1, "results": []}'), write("empty.yaml", ""), write("to.yaml", "json: mine.py")
    (tmp_path / "link").symlink_to("c.yaml"), (tmp_path / "dangling").symlink_to("x")
    (tmp_path / "loop").symlink_to("loop"), os.link("empty.yaml", "hard")
    Image.new("P", (636, 468)).save("cat.gif")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay bag --gif bag/bag_0.mcap", "part of the bag"),
        ("replay bag --gif bag/bag_1.mcap", "part of the bag"),
        ("replay bag/bag_0.mcap --gif bag/bag_0.mcap", "an input"),
        ("replay bag --gif cat.gif", "not a GIF that drone_sim wrote"),
        (f"{EVAL} --course c.yaml --json c.yaml", "an input"),
        (f"{EVAL} --course c.yaml --json link", "an input"),
        (f"{EVAL} --config empty.yaml --json hard", "an input"),
        (f"{EVAL} --json mine.py", "not a results file"),
        (f"{EVAL} --json other.json", "not a results file"),
        (f"{EVAL} --json loop", "loop"),
        (f"{EVAL} --json site", "not a file"),
        (f"{EVAL} --config to.yaml", "not a results file"),
        (f"{EVAL} --report site", "not a report"),
        (f"{EVAL} --report mine.py", "cannot write"),
        (f"{EVAL} --json x --report x", "needs it as a directory"),
        (f"{EVAL} --json dangling --report x/y", "needs it as a directory"),
        (f"{EVAL} --json x/index.html --report site/../x", "its own path"),
        ("race --json x --record x", "its own path"),
        ("race --json x --record x/bag", "needs it as a directory"),
        ("race --json x/metadata.yaml --record x", "part of the bag"),
        ("race --config to.yaml", "not a results file"),
        ("race --record site", "never overwritten"),
        ("train sac --out site", "policy.safetensors exists"),
        ("train sac --out site --resume", "not a policy"),
        ("train sac --out new/run --resume", "nothing to resume"),
        ("train dqn --out mine.py", "not a directory"),
        ("train tracker --out site", "policy.safetensors exists"),
        ("train pid --out site", "pid.yaml exists"),
        ("train model --bag bag --out site", "model.png exists"),
        ("train apprentice --demos bag --out site", "exists"),
    ],
)
def test_a_users_file_is_never_lost(cli, home, command, cause):
    before = contents(home)
    status, output = cli(*command.split())
    assert status == 1 and cause in output and len(output.splitlines()) == 1, output
    assert contents(home) == before


def test_our_own_outputs_and_empty_files_are_replaced(cli, home, write):
    shutil.copy(STORED / "results.json", "old.json")
    neighbour = write(".old.json.partial", "mine")
    for destination in ("old.json", "empty.yaml", "out/r.json", "out/r.json", "n" * 255):
        assert cli(*EVAL.split(), "--json", destination)[0] == 0
        assert json.loads((home / destination).read_text())["settings"]["options"]["duration"] == 1
    for _ in range(2):
        assert cli(*EVAL.split(), "--json", "out/r.json", "--report", "out")[0] == 0
        assert cli("replay", "bag", "--gif", "bag/a.gif", "--duration", 0.1)[0] == 0
    assert neighbour.read_text() == "mine"
    assert cli("replay", "bag", "--gif", "old.json")[0] == 1  # ours, but of another kind
    check_race_outputs(resolve(record="new", json="new/results.json"))


def test_results_go_through_a_pipe_and_onto_the_end_of_a_log(write):
    command = [sys.executable, "-m", "drone_sim", *EVAL.split(), "--json", "/dev/stdout"]
    assert json.loads(subprocess.check_output(command))["task"] == "race"
    log = write("log", "earlier\n")
    with log.open("ab") as file:
        subprocess.run(command, stdout=file, check=True)
    assert json.loads(log.read_text().split("earlier\n")[1])["task"] == "race"


HOLDER = """
import pathlib, sys
from drone_sim.outputs.run_folder import locked
with locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


def test_a_run_is_locked_until_its_trainer_dies(cli, tmp_path):
    folder = shutil.copytree(STORED / "runs" / "dqn_race", tmp_path / "seed_1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, folder], **pipes) as holder:
        holder.stdout.readline()
        for words in ("sac", "dqn --resume", "tracker", "pid", "model --bag b", "apprentice --demos b"):
            assert "is in use" in cli("train", *words.split(), "--out", folder)[1]
        assert "is in use" in cli("train", "dqn", "--runs", 2, "--resume", "--out", tmp_path)[1]
        holder.kill()
    assert cli("train", "dqn", "--resume", "--out", folder)[0] == 0


def test_a_trainer_holds_the_lock_while_it_works(cli, tmp_path, monkeypatch):
    second = []
    monkeypatch.setattr("drone_rl.training.run.train", lambda *_: second.append(cli("train", "pid", "--out", tmp_path)))
    assert cli("train", "sac", "--out", tmp_path)[0] == 0
    assert "is in use" in second[0][1]


def test_a_seeds_turn_deletes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("drone_rl.training.run.train", lambda *_: None)
    folder = shutil.copytree(STORED / "runs" / "dqn_race", tmp_path / "seed_0")
    policy = (folder / "policy.safetensors").read_bytes()
    with pytest.raises(InputError, match="exists"):  # another command got there first
        train._train("dqn", [], 0, folder, "token")
    (folder / f"{train.ATTEMPT}token").touch()  # as this command's worker leaves it by dying
    train._train("dqn", [], 0, folder, "token")
    assert [file.read_bytes() for file in tmp_path.glob("*/policy.safetensors")] == [policy]
