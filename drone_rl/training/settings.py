"""The settings of a training run. The default values are in `config/train/`."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from drone_sim.errors import InputError
from drone_sim.settings.defaults import presets
from drone_sim.settings.schema import MAX_SEED
from drone_sim.settings.section import CommaList, Name, Section, UserPath, Whole, absolute
from drone_sim.settings.yaml_file import read_yaml

POLICY, CHECKPOINT = "policy.safetensors", "checkpoint.safetensors"


class RunOptions(Section):
    """What to train for, for how long, and where to put it."""

    out: UserPath = Field(description="directory for the policy, the checkpoint and the logs")
    minutes: float | None = Field(
        None,
        gt=0,
        description="train this long, not counting start-up or evaluation [1 for sac, dqn]",
    )
    steps: Whole | None = Field(None, gt=0, description="train for this many decisions, summed over drones")
    seed: Whole = Field(0, ge=0, le=MAX_SEED // 2**24, description="the same seed and steps give the same policy")
    resume: bool = Field(False, description="continue the run in the directory from its checkpoint")
    task: Name = Field("race", description="what to train for")
    vehicle: Name = Field(
        "planar", description="planar, quadrotor or crazyflie; the last two have defaults of their own"
    )
    preview: Whole | None = Field(None, description="the longest preview to train for; shorter ones are mixed in")
    conditions: str | None = Field(None, description="calm, rough or a YAML file")
    config: UserPath | None = Field(None, description="a YAML file; its `train` section sets the options below")
    device: Name = Field("cpu", description="cpu, cuda, or one of several GPUs, as in cuda:1")
    threads: Whole = Field(1, ge=1, le=256, description="CPU threads for PyTorch")

    @field_validator("conditions")
    @classmethod
    def _absolute_if_file(cls, name: str | None) -> str | None:
        """Make a file's path absolute, since a run may be resumed from another working directory."""
        is_file = name and name.strip().lower() not in presets("conditions") and absolute(name).is_file()
        return str(absolute(name)) if name and is_file else name

    @model_validator(mode="after")
    def _one_budget(self) -> "RunOptions":
        if self.minutes and self.steps:
            raise ValueError("give --minutes or --steps, not both")
        return self

    def world(self) -> dict[str, Any]:
        """The options that the environment and the evaluations share."""
        return self.model_dump(include={"vehicle", "preview", "conditions", "config"}, exclude_none=True)


class Hyperparameters(Section):
    """What SAC and DQN have in common."""

    env: dict[str, Any] = Field(description="the Gymnasium id, and keyword arguments for it")
    envs: Whole = Field(ge=1, le=65_536, description="drones flown at once")
    hidden: Annotated[list[Annotated[int, Field(ge=1, le=4096)]], CommaList] = Field(
        min_length=1, max_length=16, description="widths of the hidden layers, separated by commas"
    )
    batch: Whole = Field(ge=1, le=65_536, description="transitions in one update")
    updates: Whole = Field(ge=1, description="updates after each step of all the drones")
    replay: Whole = Field(ge=1, le=50_000_000, description="transitions kept")
    warmup: Whole = Field(ge=1, description="transitions to gather before the first update")
    n_step: Whole = Field(ge=1, le=100, description="steps of real reward in each target")
    discount: float = Field(gt=0, lt=1, description="for one decision")
    learning_rate: float = Field(gt=0, description="at the start")
    final_rate: float = Field(ge=0, le=1, description="share of the learning rate left at the end")
    momentum: float = Field(ge=0, lt=1, description="Adam's first beta")
    weight_decay: float = Field(ge=0, description="decoupled, as in AdamW")
    target_rate: float = Field(gt=0, le=1, description="share of the way that the target network moves each update")
    priority: float = Field(ge=0, le=1, description="exponent of prioritised replay; 0 samples uniformly")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        description="of the hidden layers; auto is bfloat16 where the processor has it"
    )
    evaluations: Whole = Field(ge=1, description="how many times to evaluate and save, at the least")

    def rate_at(self, progress: float) -> float:
        """The learning rate once the share `progress` of the budget is spent. It falls linearly."""
        return self.learning_rate * (1 - (1 - self.final_rate) * progress)


class SacHyperparameters(Hyperparameters):
    """What SAC adds: the actor, and the entropy bonus."""

    actor_hidden: Annotated[list[Annotated[int, Field(ge=1, le=4096)]], CommaList] = Field(
        max_length=16, description="the actor's hidden layers, if they differ from the critics'"
    )
    actor_every: Whole = Field(ge=1, description="critic updates for each update of the actor")
    averaging: float = Field(
        gt=0, le=1, description="share of the way that the saved policy moves toward the actor on each of its updates"
    )
    huber: float = Field(ge=0, description="a critic's error counts linearly beyond this; 0 always squares it")
    first_spread: float = Field(gt=0.01, lt=2, description="roughly the standard deviation of the first actions")
    temperature: float = Field(gt=0, description="the first weight of the entropy bonus")
    entropy: float = Field(description="target entropy for each action dimension, at the start")
    final_entropy: float = Field(description="the same, at the end")


class DqnHyperparameters(Hyperparameters):
    """What DQN adds: its variants, and ε-greedy exploration."""

    double: bool = Field(description="choose the next action with the online network, value it with the target")
    dueling: bool = Field(description="learn a state's value apart from its actions' advantages")
    dropout: float = Field(ge=0, lt=1, description="share of hidden units dropped in each update")
    epsilon: float = Field(ge=0, le=1, description="chance of a random action, once it has decayed")
    exploration: Whole = Field(ge=1, description="steps over which that chance decays from 1")


def default_hyperparameters(trainer: str, task: str, vehicle: str = "planar") -> dict[str, Any]:
    """The hyperparameters in `config/train/TRAINER_TASK.yaml`, or `TRAINER_TASK_VEHICLE.yaml`, not yet validated."""
    files = {(*name.split("_"), "planar")[:3]: path for name, path in presets("train").items()}
    tasks = dict.fromkeys(key[1] for key in files if key[0] == trainer)
    if task not in tasks:
        raise InputError(f"task: {trainer} trains for {', '.join(tasks)}, not for {task!r}")
    if (trainer, task, vehicle) in files:  # `--help` ends here, without the vehicles' kernels
        return read_yaml(files[trainer, task, vehicle])
    from drone_sim.vehicles.vehicle import options_for, vehicle_named

    kind = vehicle_named(vehicle).name
    if (trainer, task, kind) not in files:
        own = options_for([key[2] for key in files if key[:2] == (trainer, task)])
        others = ", ".join(f"{key[0]} for {key[1]}" for key in files if key[2] == kind)
        raise InputError(
            f"vehicle: {trainer} cannot train {vehicle} for {task}. Its vehicles are {own}, "
            f"and this one's trainers are {others}"
        )
    return read_yaml(files[trainer, task, kind])
