"""The tracker's training settings. The default values are in `config/train/tracker_track.yaml`."""

from typing import Annotated, Literal

from pydantic import Field

from drone_rl.training.settings import SacHyperparameters
from drone_sim.settings.section import CommaList, UserPath, Whole

PERCEPTION = "perception.safetensors"


class TrackerHyperparameters(SacHyperparameters):
    default_steps: Whole = Field(gt=0, description="decisions to train for, without --steps or --minutes")
    drive: Literal["pid", "rotors"] = Field(description="pid: actions are set-points; rotors: they are thrusts")
    channels: Annotated[list[Annotated[int, Field(ge=4, le=256, multiple_of=4)]], CommaList] = Field(
        min_length=3, max_length=3, description="widths of the three convolutions, separated by commas"
    )
    head: Literal["softmax", "dense"] = Field(description="what follows the convolutions: softmax or dense")
    frames: Whole = Field(ge=0, description="labelled frames to pretrain on, before --steps or --minutes count")
    frame_batch: Whole = Field(ge=1, le=4096, description="frames in one update of pretraining")
    pretraining_rate: float = Field(gt=0, description="the highest learning rate of pretraining")
    perception: UserPath | None = Field(description=f"another run's {PERCEPTION}, in place of pretraining")
    fine_tune: float = Field(ge=0, le=1, description="the last share of the run, which trains end to end")
    fine_tuning_rate: float = Field(gt=0, description="the perception's learning rate in that share")
    anchor: float = Field(ge=0, description="weight of the supervised loss beside the actor's in that share")
