"""Training the tracker: the layers that learn are the ones that fly, and each stage does its part."""

import gymnasium
import numpy as np
import pytest
import torch
from flights import fly

from drone_controllers.track.target_filter import FEATURES
from drone_controllers.track.tracker import Tracker
from drone_controllers.track.vision import Vision
from drone_rl.envs.track import IMAGE_SIZE
from drone_rl.learner import Learner
from drone_rl.tracker.agent import TrackerAgent
from drone_rl.tracker.perception import Perception, sightings
from drone_rl.tracker.pretraining import FrameSampler, perception_errors, pretrain
from drone_rl.tracker.settings import TrackerHyperparameters
from drone_rl.training.checkpoint import load_checkpoint, save_checkpoint
from drone_rl.training.settings import default_hyperparameters
from drone_sim.errors import InputError
from drone_sim.evaluation.run import evaluate
from drone_sim.policy_file import read_policy
from drone_sim.settings.resolve import resolve, resolve_world

TINY = {"envs": 4, "batch": 16, "replay": 400, "warmup": 40, "updates": 1, "evaluations": 1}


def hparams_with(**changes):
    values = default_hyperparameters("tracker", "track")
    return TrackerHyperparameters.model_validate(
        values | TINY | changes | {"env": values["env"] | {"privileged": True}}
    )


def perception_for(hparams):
    return Perception(hparams, torch.Generator().manual_seed(0), torch.float32)


@pytest.mark.parametrize("head", ["softmax", "dense"])
def test_the_layers_fly_as_they_train(head):
    perception = perception_for(hparams_with(head=head, channels=[8, 12, 4]))
    perception.weights.data += 0.03 * torch.randn(len(perception.weights), generator=torch.manual_seed(0))
    images, _ = FrameSampler(resolve_world("track"), "train", 6, 0).sample()
    wanted = sightings(perception(torch.from_numpy(images) / 255)).detach().numpy()
    assert Vision(perception.export())(images, np.ones(6, bool)) == pytest.approx(wanted, abs=1e-4)


def test_pretraining_learns_to_find_the_target():
    hparams, settings = hparams_with(frames=16_000, frame_batch=32), resolve_world("track")
    perception = perception_for(hparams)
    pretrain(perception, settings, hparams, 0, lambda *_: None)
    assert perception_errors(Vision(perception.export()), settings, "train", 1)["position_px"] < 3


def test_the_actors_loss_alone_reaches_the_first_convolution_and_only_in_fine_tuning():
    learner = Learner(TrackerAgent, hparams_with(anchor=0, fine_tune=0.5))
    before = learner.agent.export()["conv0"]
    for progress, moved in ((0.4, False), (0.6, True)):
        for _ in range(15):
            learner.advance(progress)
        assert np.array_equal(learner.agent.export()["conv0"], before) != moved


def test_the_truth_reaches_the_critics_but_not_the_action():
    learner = Learner(TrackerAgent, hparams_with())
    observations, actions = learner.env.batch.observations, []
    for lie in (0.0, 1.0):
        observations[:, -9:] += lie
        seen = learner.agent.perceive(observations, np.ones(4, bool), 0.0)
        assert np.array_equal(seen[:, FEATURES:], observations[:, -9:])
        learner.agent.generator.manual_seed(0)
        actions.append(learner.agent.explore(torch.from_numpy(seen), 0))
    assert np.array_equal(*actions)


def test_a_checkpoint_taken_in_fine_tuning_goes_on_as_the_run_does(tmp_path):
    whole, resumed = (Learner(TrackerAgent, hparams_with(fine_tune=1), conditions="rough") for _ in range(2))
    for _ in range(20):
        whole.advance(0.5)
    save_checkpoint(tmp_path / "checkpoint", whole, {})
    load_checkpoint(tmp_path / "checkpoint", resumed)
    for _ in range(20):
        whole.advance(0.5)
        resumed.advance(0.5)
    np.testing.assert_equal(resumed.agent.export(), whole.agent.export())


def test_the_command_trains_policies_that_fly_and_overwrites_nothing(cli, tmp_path):
    def train(folder, *words):
        tiny = [word for name, value in TINY.items() for word in (f"--{name}", value)]
        return cli("train", "tracker", "--task", "track", "--steps", 100, *tiny, *words, "--out", tmp_path / folder)

    pretrained = tmp_path / "a" / "perception.safetensors"
    assert train("a", "--frames", 128)[0] == 0
    assert train("b", "--perception", pretrained, "--fine-tune", 0, "--drive", "rotors")[0] == 0
    policy = read_policy(tmp_path / "b" / "policy.safetensors")
    assert policy.flight["drive"] == "rotors"
    assert np.array_equal(policy.tensors["conv0"], read_policy(pretrained).tensors["conv0"])
    assert fly(tmp_path / "b" / "policy.safetensors", task="track", duration=0.2).mean == 4

    assert "does not fit" in train("c", "--perception", pretrained, "--head", "dense")[1]
    for name in ("policy", "checkpoint"):
        (tmp_path / "a" / f"{name}.safetensors").unlink()
    assert "perception.safetensors exists" in train("a")[1]


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_the_environment_shows_and_flies_what_the_task_does(conditions):
    decisions = []

    class Recorded(Tracker):
        def choose(self, features, observation):
            actions = super().choose(features, observation).astype(np.float32)
            decisions.append((np.append(observation.image / 255, features), actions[0]))
            return actions

    settings = resolve(task="track", duration=2, conditions=conditions)
    result = evaluate(settings, settings.racers[0], [3], kind=Recorded)
    env = gymnasium.make("DroneTrack-v0", conditions=conditions)
    observation, _ = env.reset(seed=3)
    for seen, action in decisions:
        assert np.abs(observation - seen)[IMAGE_SIZE:].max() < 1e-5 and np.abs(observation - seen).mean() < 1e-4
        observation, *_, info = env.step(action)
    assert info["score"] == result.mean == 40


def test_the_environment_terminates_on_a_loss_and_refuses_bad_input():
    env = gymnasium.make("DroneTrack-v0", drive="rotors", disable_env_checker=True)
    env.reset(seed=0)
    steps = [env.step([0, -1])[1:4] for _ in range(18)]  # at half of gravity, 2 m take 0.9 s
    assert [step[1:] for step in steps] == [(False, False)] * 17 + [(True, False)]
    assert steps[-1][0] < -5 < 0 < steps[0][0]
    with pytest.raises(ValueError, match="an action must be finite"):
        env.step([np.nan, 0])
    with pytest.raises(InputError, match="look_alikes"):
        gymnasium.make("DroneTrack-v0", look_alikes=5)
