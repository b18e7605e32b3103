"""`drone-sim train tracker`. PyTorch is imported only once the options have been checked."""

from collections.abc import Sequence

from drone_rl.tracker.settings import PERCEPTION, TrackerHyperparameters
from drone_rl.training.commands import open_run
from drone_sim.outputs.checks import Kind, Output, check_outputs

PRETRAINED = Kind("; name it with --perception to go on from it, or give another --out")


def tracker(words: Sequence[str]) -> None:
    with open_run("tracker", "train the camera tracker", TrackerHyperparameters, words, "track") as (options, hparams):
        assert isinstance(hparams, TrackerHyperparameters)
        if not options.resume and not hparams.perception:
            check_outputs([Output("out", options.out / PERCEPTION, PRETRAINED)], [options.config, options.conditions])
        if not options.steps and not options.minutes:
            options = options.model_copy(update={"steps": hparams.default_steps})
        # The test textures stay unseen, whatever a config file says.
        env = hparams.env | {"drive": hparams.drive, "privileged": True, "textures": "train"}
        from drone_rl.tracker.agent import TrackerAgent
        from drone_rl.training.run import train

        train(TrackerAgent, options, hparams.model_copy(update={"env": env}))
