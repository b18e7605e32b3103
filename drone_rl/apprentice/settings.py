"""The options of the two trainers."""

from typing import Annotated

from pydantic import Field

from drone_rl.training.settings import POLICY
from drone_sim.settings.section import Name, OneOrMany, Section, UserPath, Whole

TASK = "aerobatics"
REFITS, ROUNDS = 3, 30
MODEL, PLOT = "model.json", "model.png"
Bags = Annotated[list[UserPath], OneOrMany]


class ModelOptions(Section):
    """Of `drone-sim train model`."""

    bag: Bags = Field(description="recorded flights of one drone, in any task")
    racer: str | None = Field(None, description="whose flight to read, in bags that hold several")
    out: UserPath = Field(description=f"directory for {MODEL} and {PLOT}")


class ApprenticeOptions(ModelOptions):
    """Of `drone-sim train apprentice`."""

    bag: Bags = Field([], description="more flights of the same drone, in any task, for the model alone")
    out: UserPath = Field(description=f"directory for {POLICY} and {PLOT}")
    demos: Bags = Field(description="recorded manoeuvres, for the model and the reward")
    task: Name = Field(TASK, description="what to train for")
    refits: Whole = Field(REFITS, ge=0, le=100, description="how many times to fly and fit the model again")
    rounds: Whole = Field(ROUNDS, ge=1, le=1000, description="the most rounds of inverse RL on one model")
    seed: Whole = Field(0, ge=0, le=2**31, description="the same seed and bags give the same policy")
