import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from flights import STORED, TINY, fly, policy_bytes
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from drone_rl.training.checkpoint import read_header
from drone_sim.policy_file import read_policy
from drone_sim.settings.resolve import resolve


@pytest.mark.parametrize("trainer", ["sac", "dqn"])
def test_it_learns_to_beat_the_original_games_sac(cli, tmp_path, trainer):
    small = (
        "--hidden",
        "64,64",
        "--envs",
        "128",
        "--batch",
        "256",
        "--replay",
        "200000",
        "--evaluations",
        "2",
    )
    status, output = cli("train", trainer, "--steps", "7e5", *small, "--out", tmp_path)
    assert status == 0, output
    assert fly(tmp_path / "policy.safetensors", range(20), preview=1).mean > 60.5
    log = EventAccumulator(str(tmp_path), {"tensors": 0}).Reload()
    assert len(log.Tensors("eval/score")) == 2 and log.Tensors("train/td_error")


@pytest.mark.parametrize("trainer", ["sac", "dqn"])
def test_the_same_seed_and_steps_give_the_same_policy(cli, tmp_path, trainer):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("train", trainer, "--steps", 3000, "--seed", seed, *TINY, "--out", tmp_path / folder)[0] == 0
    assert policy_bytes(tmp_path / "a") == policy_bytes(tmp_path / "b") != policy_bytes(tmp_path / "c")


@pytest.mark.parametrize(("trainer", "number"), [("sac", signal.SIGKILL), ("dqn", signal.SIGINT)])
def test_a_resumed_run_ends_as_an_unbroken_one(cli, tmp_path, trainer, number):
    words = [
        "train",
        trainer,
        "--steps",
        "48000",
        *TINY[:-1],
        "4",
        "--priority",
        "0.5",
        "--conditions",
        "rough",
    ]
    assert cli(*words, "--out", tmp_path / "whole")[0] == 0
    with subprocess.Popen([sys.executable, "-m", "drone_sim", *words, "--out", tmp_path / "broken"]) as run:
        while not (tmp_path / "broken" / "policy.safetensors").exists() and run.poll() is None:
            time.sleep(0.005)
        run.send_signal(number)
    assert read_header(tmp_path / "broken" / "checkpoint.safetensors")["tally"]["steps"] < 48000
    assert cli("train", trainer, "--resume", "--out", tmp_path / "broken")[0] == 0
    assert policy_bytes(tmp_path / "broken") == policy_bytes(tmp_path / "whole")


def test_a_run_is_neither_overwritten_nor_resumed_as_another(cli, tmp_path):
    shutil.copytree(STORED / "runs" / "sac_race", tmp_path / "run")
    for words, cause in (
        (["sac"], "add --resume"),
        (["sac", "--resume", "--seed", "9"], "trained with seed 0"),
        (["dqn", "--resume"], "checkpoint.safetensors"),
    ):
        status, output = cli("train", *words, "--out", tmp_path / "run")
        assert status == 1 and cause in output
    assert policy_bytes(tmp_path / "run") == policy_bytes(STORED / "runs" / "sac_race")


def test_a_run_resumes_from_any_directory_but_not_in_a_changed_world(cli, tmp_path, write, monkeypatch):
    write("air.yaml", "wind: 1")
    monkeypatch.chdir(tmp_path)
    assert cli("train", "dqn", "--steps", 200, *TINY, "--conditions", "air.yaml", "--out", "run")[0] == 0
    monkeypatch.chdir(tmp_path / "run")
    assert cli("train", "dqn", "--resume", "--steps", 300, "--out", ".")[0] == 0
    write("air.yaml", "wind: 2")
    status, output = cli("train", "dqn", "--resume", "--steps", 400, "--out", ".")
    assert status == 1 and "conditions.wind 1.0, but its settings now give 2.0" in output


@pytest.mark.parametrize("device", ["gpu", "cuda:x", "cuda:99"])
def test_a_device_that_is_not_there_is_named(cli, tmp_path, device):
    status, output = cli("train", "sac", "--device", device, "--out", tmp_path)
    assert status == 1 and f"finds no '{device}', only cpu" in output


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("trainer", ["sac", "dqn"])
def test_a_gpu_learns_repeatably_and_its_run_resumes_without_it(cli, tmp_path, trainer):
    for folder in "ab":
        words = ("--steps", "1e6", "--evaluations", 1, "--device", "cuda", "--out", tmp_path / folder)
        assert cli("train", trainer, *words)[0] == 0
    assert policy_bytes(tmp_path / "a") == policy_bytes(tmp_path / "b")
    assert cli("train", trainer, "--resume", "--steps", "1.1e6", "--device", "cpu", "--out", tmp_path / "a")[0] == 0
    assert fly(tmp_path / "a" / "policy.safetensors", range(20), preview=1).mean > 60.5


def test_a_config_file_sets_the_hyperparameters_and_the_world(cli, tmp_path, write):
    config = write("c.yaml", "drone: {mass: 1.2}\ntrain:\n  n_step: 5\n  env: {actions: keyboard}")
    assert cli("train", "dqn", "--steps", 300, *TINY, "--config", config, "--out", tmp_path)[0] == 0
    policy = read_policy(tmp_path / "policy.safetensors")
    assert (policy.training["recipe"]["n_step"], len(policy.flight["actions"])) == (5, 5)


def test_a_config_file_chooses_the_task_unless_an_argument_does(cli, tmp_path, write):
    words = ("train", "dqn", "--steps", 16, *TINY, "--config", write("c.yaml", "task: forage"))
    for task, more in (("forage", ()), ("race", ("--task", "race"))):
        assert cli(*words, *more, "--out", tmp_path / task)[0] == 0
        assert read_policy(tmp_path / task / "policy.safetensors").task == task


def test_tuning_the_pid_writes_gains_that_fly(cli, tmp_path):
    assert cli("train", "pid", "--steps", 1, "--episodes", 1, "--out", tmp_path)[0] == 0
    assert resolve(controller="pid", config=tmp_path / "pid.yaml").racers != resolve(controller="pid").racers
    assert fly("pid", range(5), config=tmp_path / "pid.yaml").mean > 80
