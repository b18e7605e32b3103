"""Files that a release wrote. Every later release must read them alike, so add to these, and never replace them.

`stored/expected/` holds what the functions `describe_*` gave under release 753c25f. The expected values of a new
file come from the release that wrote it. Tolerances allow for another machine's maths library, and no more.
"""

import hashlib
import json
import shutil
from dataclasses import asdict
from unittest import mock

import numpy as np
import pytest
from flights import STORED, flight
from safetensors.numpy import load_file

from drone_sim.bags.recording import Recording
from drone_sim.cli.main import main
from drone_sim.evaluation.results import racer_results
from drone_sim.evaluation.statistics import ranking_table
from drone_sim.policy_file import read_policy

RUNS = sorted(path.name for path in (STORED / "runs").iterdir())  # each is named trainer_task, or trainer_task_more
CHECKPOINTS = [run for run in RUNS if (STORED / "runs" / run / "checkpoint.safetensors").exists()]
BAGS = ["bag", *sorted(f"bags/{path.name}" for path in (STORED / "bags").iterdir())]  # test_rosbag2.py has the rest


def expected(kind, name):
    return json.loads((STORED / "expected" / kind / f"{name.replace('/', '_')}.json").read_text())


def assert_matches(found, wanted, tolerance, where=""):
    """Floats within `tolerance`, absolute or relative, and all else equal. A dict may have gained keys."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert key in found, f"{where}/{key} is missing"
            assert_matches(found[key], value, tolerance, f"{where}/{key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), where
        for index, value in enumerate(wanted):
            assert_matches(found[index], value, tolerance, f"{where}/{index}")
    elif isinstance(wanted, float):
        assert found == pytest.approx(wanted, rel=tolerance, abs=tolerance, nan_ok=True), where
    else:
        assert found == wanted, where


def describe_flight(flown, every):
    """One tick in `every`, and sums that cover the ticks between."""
    arrays = {name: array for name, array in asdict(flown).items() if isinstance(array, np.ndarray)}
    sums = {f"sum of {name}": np.nansum(array, axis=0) for name, array in arrays.items()}
    return {name: array[::every] for name, array in arrays.items()} | sums


def describe_policy(run):
    """Short flights, which end before a rounding error can grow."""
    path, task = STORED / "runs" / run / "policy.safetensors", run.split("_")[1]
    vehicle = read_policy(path).flight.get("vehicle", "planar")
    seconds = 10 if task == "forage" else 2  # a forager decides less often
    return {
        f"{conditions}, seed {seed}": describe_flight(
            flight(path, task=task, vehicle=vehicle, conditions=conditions, seed=seed, duration=seconds),
            every=8 * seconds,
        )
        for conditions in ("calm", "rough")
        for seed in (0, 1)
    }


def describe_resumed(run, scratch):
    """The policy after 20 more steps, and the experience of those steps, which shows the environment's state."""
    folder = shutil.copytree(STORED / "runs" / run, scratch / run)
    steps = read_policy(folder / "policy.safetensors").training["steps"] + 20
    with mock.patch("drone_rl.agent.get_host_cpu_features", dict):  # so that every processor computes in float32
        assert not main(["train", run.split("_")[0], "--resume", "--steps", str(steps), "--out", str(folder)])
    training = read_policy(folder / "policy.safetensors").training
    checkpoint = load_file(folder / "checkpoint.safetensors")
    return {
        "steps": training["steps"],
        "updates": training["updates"],
        "policy": load_file(folder / "policy.safetensors"),
        "next observations": checkpoint["observations"],
        "sum of observations": checkpoint["replay/observations"].sum(0, dtype=float),
        **{name: checkpoint[f"replay/{name}"] for name in ("actions", "rewards", "endings")},
    }


def describe_frame(frame):
    description = asdict(frame)
    for racer, whole in zip(description["racers"], frame.racers, strict=True):
        del racer["position"], racer["attitude"]
        racer["pose"] = whole.pose
        if (image := racer["image"]) is not None:
            racer["image"] = [*image.shape, hashlib.sha256(image.tobytes()).hexdigest()]
        for shape in racer["shapes"]:
            points = [(x, z) for x, _, z in shape.pop("points")]
            shape |= {"count": len(points), "first points": points[:5], "sum of points": np.sum(points, axis=0)}
    return description


def describe_bag(bag):
    recording = Recording(STORED / bag)
    every = len(recording.ticks) // 6
    return {
        "settings": recording.settings.model_dump(mode="json"),
        "ticks": [recording.ticks[0], recording.ticks[-1], len(recording.ticks)],
        "flights": {
            f"{racer.name}/{topic}": describe_flight(recording.flight(racer.name, topic), every)
            for racer in recording.settings.racers
            for topic in ("ground_truth", "odom")
        },
        "frames": [describe_frame(recording.frame(share * recording.seconds)) for share in (0, 0.5, 1)],
        "results": [asdict(result) for result in recording.results()],
    }


def describe_results(name):
    document = json.loads((STORED / f"{name}.json").read_text())
    results = racer_results(document)
    return {
        "results": [asdict(result) for result in results],
        "ranking": ranking_table(results, document["settings"]["options"]["duration"], "balloon"),
    }


@pytest.mark.parametrize("run", RUNS)
def test_a_policy_flies_as_it_did(run):
    assert_matches(describe_policy(run), expected("flights", run), 1e-4)


@pytest.mark.parametrize("run", CHECKPOINTS)
def test_a_checkpoint_resumes_as_it_did(run, tmp_path):
    assert_matches(describe_resumed(run, tmp_path), expected("resumed", run), 1e-4)


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_holds_what_it_did(bag):
    assert_matches(describe_bag(bag), expected("bags", bag), 1e-7)


@pytest.mark.parametrize("name", ["results", "results_of_three"])
def test_a_results_file_ranks_as_it_did(name):
    assert_matches(describe_results(name), expected("results", name), 1e-7)
