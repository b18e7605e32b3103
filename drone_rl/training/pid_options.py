"""The options of `drone-sim train pid`."""

from pydantic import Field

from drone_sim.settings.section import Name, Section, UserPath, Whole

GAINS = "pid.yaml"


class PidTuningOptions(Section):
    """The search for the PID's gains."""

    out: UserPath = Field(description="directory for pid.yaml, which `--config` takes")
    steps: Whole = Field(40, ge=1, description="generations")
    episodes: Whole = Field(4, ge=1, le=1000, description="races for each candidate, at previews 1 and 5")
    seed: Whole = Field(0, ge=0, le=2**31, description="the same seed and steps give the same gains")
    vehicle: Name | None = Field(None, description="planar, quadrotor or crazyflie")
    conditions: str | None = Field(None, description="calm, rough or a YAML file")
    config: UserPath | None = Field(None, description="a YAML file that overrides any setting")
