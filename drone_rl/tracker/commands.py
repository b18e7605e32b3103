"""`drone-sim train tracker`. PyTorch is imported only once the options have been checked."""

from collections.abc import Sequence

from drone_rl.tracker.settings import PERCEPTION, TrackerHyperparameters
from drone_rl.training.commands import open_run
from drone_sim.outputs.checks import Kind, Output, check_outputs

PRETRAINED = Kind("; name it with --perception to go on from it, or give another --out")


def tracker(words: Sequence[str]) -> None:
    with open_run("tracker", "train the camera tracker", TrackerHyperparameters, words, "track") as (job, recipe):
        assert isinstance(recipe, TrackerHyperparameters)
        if not job.resume and not recipe.perception:
            check_outputs([Output("out", job.out / PERCEPTION, PRETRAINED)], [job.config, job.conditions])
        if not job.steps and not job.minutes:
            job = job.model_copy(update={"steps": recipe.default_steps})
        # The test textures stay unseen, whatever a config file says.
        env = recipe.env | {"drive": recipe.drive, "privileged": True, "textures": "train"}
        from drone_rl.tracker.agent import TrackerAgent
        from drone_rl.training.run import train

        train(TrackerAgent, job, recipe.model_copy(update={"env": env}))
