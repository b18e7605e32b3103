"""What a comparison takes besides a race's options. It is light, for the sake of `--help`."""

from typing import Annotated

from pydantic import Field

from drone_sim.settings.schema import MAX_EPISODES
from drone_sim.settings.section import OneOrMany, Section, UserPath, Whole


class ComparisonOptions(Section):
    episodes: Whole | None = Field(
        None, ge=1, le=MAX_EPISODES, description="how many seeds to fly, from --seed upward [100, or 1 for each course]"
    )
    bag: Annotated[list[UserPath], OneOrMany] = Field([], description="recorded races to compare as well")
    sweep: str | None = Field(None, description="vary one setting, as in wind=0,1,2 or pid.position_p=1,2,4")
