"""Files that a release wrote. Every later release must open them, so add to these, and never replace them."""

import shutil

import pytest
from flights import STORED, fly

from drone_sim.bags.recording import Recording
from drone_sim.policy_file import read_policy

RUNS = sorted(path.name for path in (STORED / "runs").iterdir())


@pytest.mark.parametrize("run", RUNS)
def test_a_policy_flies(run):
    (episode,) = fly(STORED / "runs" / run / "policy.safetensors", task=run.partition("_")[2], duration=1).episodes
    assert episode["effort"] > 0


@pytest.mark.parametrize("run", [run for run in RUNS if (STORED / "runs" / run / "checkpoint.safetensors").exists()])
def test_a_checkpoint_resumes(cli, tmp_path, run):
    folder = shutil.copytree(STORED / "runs" / run, tmp_path / run)
    before = read_policy(folder / "policy.safetensors").training
    status, output = cli("train", run.partition("_")[0], "--resume", "--steps", before["steps"] + 20, "--out", folder)
    assert status == 0, output
    after = read_policy(folder / "policy.safetensors").training
    assert (after["steps"], after["updates"] > before["updates"]) == (before["steps"] + 20, True)


@pytest.mark.parametrize("task", ["aerobatics", "forage", "track"])
def test_a_bag_of_each_other_task_opens(task):
    recording = Recording(STORED / "bags" / task)
    (racer,), (result,) = recording.frame(0.1).racers, recording.results()
    assert (recording.settings.options.task, recording.ticks.tolist()) == (task, list(range(7)))
    assert racer.shapes and racer.score == result.mean and (racer.image is not None) == (task == "track")
