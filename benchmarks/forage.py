"""Which parts of DQN help in foraging: python benchmarks/forage.py [--jobs N] [--seeds N]

Solved is +13 averaged over 100 consecutive training episodes, counting those of every drone.
Seconds are processor time on one thread, so runs may share a machine.
"""

import argparse
import time
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
from common import IMAGES
from matplotlib import rc_context
from matplotlib.figure import Figure

from drone_rl.dqn import DqnAgent
from drone_rl.learner import Learner
from drone_rl.training.settings import DqnHyperparameters, default_hyperparameters
from drone_sim.evaluation.statistics import Estimate
from drone_sim.support.parallel import Workers
from drone_sim.support.progress import progress_bar
from drone_sim.view.plots import STYLE, png
from drone_sim.view.table import print_table

EPISODES, WINDOW, SOLVED = 300, 100, 13
SCORE, SECONDS = range(2)  # columns of a run, which has a row for each episode
PLAIN = {
    "replay": 100_000,
    "batch": 64,
    "double": False,
    "dueling": False,
    "priority": 0,
    "n_step": 1,
    "weight_decay": 0,
}
TOGETHER = PLAIN | {"double": True, "dueling": True, "priority": 0.5, "n_step": 3}
PEER = "Stable-Baselines3"
VARIANTS: dict[str, dict[str, Any]] = {
    "plain": PLAIN,
    "plain + double": PLAIN | {"double": True},
    "plain + dueling": PLAIN | {"dueling": True},
    "plain + prioritised": PLAIN | {"priority": 0.5},
    "plain + 3-step": PLAIN | {"n_step": 3},
    "all four": TOGETHER,
    "all four + weight decay": TOGETHER | {"weight_decay": 0.2},
    "all four + dropout": TOGETHER | {"dropout": 0.1},
    "all four + step penalty": TOGETHER | {"env": {"step_penalty": 0.02}},
    "all four, small (32)": TOGETHER | {"hidden": [32]},
    "all four, deep (4 × 128)": TOGETHER | {"hidden": [128] * 4},
    "default": {},
    "default, no shaping": {"env": {"progress_reward": 0}},
    "default, no memory": {"env": {"memory": False, "progress_reward": 0}},
    PEER: {},
}


def train(variant: str, seed: int) -> list[tuple[int, float]]:
    """Each training episode's score, and the seconds at which it ended."""
    torch.set_num_threads(1)
    usual, changes = default_hyperparameters("dqn", "forage"), VARIANTS[variant]
    hparams = DqnHyperparameters.model_validate(usual | changes | {"env": usual["env"] | changes.get("env", {})})
    episodes: list[tuple[int, float]] = []
    began = 0.0

    def goes_on(scores: list[int], updates: int) -> bool:
        nonlocal began
        began = time.process_time() if updates <= hparams.updates else began  # compilation is over by then
        episodes.extend((score, time.process_time() - began) for score in scores)
        return len(episodes) < EPISODES

    if variant == PEER:
        from peers import OurVecEnv, shared_settings
        from stable_baselines3 import DQN

        env, steps = OurVecEnv(hparams.env, hparams.envs, seed), 10**6
        settings = shared_settings(hparams)
        settings["policy_kwargs"] |= {
            "optimizer_class": torch.optim.AdamW,
            "optimizer_kwargs": {"weight_decay": hparams.weight_decay},
        }
        # It moves its target once for each vector step, not once for each update.
        settings |= {"tau": 1 - (1 - hparams.target_rate) ** hparams.updates, "target_update_interval": hparams.envs}
        settings |= {
            "exploration_fraction": hparams.exploration / steps,
            "exploration_final_eps": hparams.epsilon,
        }
        peer = DQN("MlpPolicy", env, seed=seed, **settings)
        peer.learn(steps, lambda *_: goes_on(env.scores[len(episodes) :], peer._n_updates))
    else:
        learner = Learner(DqnAgent, hparams, seed)
        while goes_on(
            list(learner.scores)[::-1][: learner.counters.episodes - len(episodes)][::-1], learner.counters.updates
        ):
            learner.advance(0.0)
    return episodes[:EPISODES]


def summary(variant: str, runs: np.ndarray) -> dict[str, str]:
    """One row of the table, from (seeds, EPISODES, 2) `runs` as `train` gives them."""
    means = np.array([np.convolve(run[:, SCORE], np.ones(WINDOW), "valid") / WINDOW for run in runs])
    solved = [int(np.argmax(mean >= SOLVED)) + WINDOW if mean.max() >= SOLVED else None for mean in means]
    seconds = median(run[count - 1, SECONDS] if count else np.inf for run, count in zip(runs, solved, strict=True))
    return {
        "variant": variant,
        "last 100 episodes": f"{Estimate.of(means[:, -1].tolist())}",
        "solved at episode": " ".join(str(count or "–") for count in solved),
        "median seconds": f"{seconds:.1f}" if seconds < np.inf else "–",
    }


@rc_context(STYLE)
def plot(results: dict[str, np.ndarray]) -> None:
    figure, names = Figure(figsize=(12, 4)), list(results)
    for axes, group in zip(figure.subplots(1, 3, sharey=True), (names[:6], names[5:11], names[11:]), strict=True):
        for name in group:
            blocks = results[name][..., SCORE].reshape(len(results[name]), -1, 20).mean(2)
            estimates = [Estimate.of(block.tolist()) for block in blocks.T]
            mean, margin = np.array([(estimate.mean, estimate.margin or 0) for estimate in estimates]).T
            episode = np.arange(20, EPISODES + 1, 20)
            axes.plot(episode, mean, label=name)
            axes.fill_between(episode, mean - margin, mean + margin, alpha=0.12)
        axes.axhline(SOLVED, color="0.3", linestyle=":")
        axes.set(xlabel="training episodes")
        axes.legend(frameon=False, fontsize=8, loc="lower right")
    figure.axes[0].set_ylabel("score, with 95% intervals over seeds")
    (IMAGES / "forage_curves.png").write_bytes(png(figure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    calls = [partial(train, variant, seed) for variant in VARIANTS for seed in range(arguments.seeds)]
    runs = []
    with progress_bar("training", len(calls)) as update:
        for run in Workers(jobs=arguments.jobs).run(calls):
            runs.append(run)
            update(1)
    results = dict(zip(VARIANTS, np.reshape(runs, (len(VARIANTS), arguments.seeds, EPISODES, 2)), strict=True))
    print_table(f"{EPISODES} training episodes", [summary(variant, each) for variant, each in results.items()])
    plot(results)


if __name__ == "__main__":
    main()
