"""Every platform setting, with its meaning and its limits. The default values are in `config/`."""

import hashlib
import json
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, PrivateAttr, SerializeAsAny, field_validator, model_validator

from drone_sim.settings.section import CommaList, Name, OneOrMany, Section, UserPath, Whole
from drone_sim.units import TICK, ticks

MAX_RACERS = 32  # in a live race
MAX_CONTROLLERS = 1000  # in an evaluation
MAX_PREVIEW = 100
MAX_DURATION = 86_400.0
MAX_SEED = 2**62
IMU_ERRORS = ("gyro_noise_deg", "gyro_bias_deg", "accelerometer_noise", "accelerometer_bias")  # among the conditions
MAX_EPISODES = 1_000_000


class Options(Section):
    """The launch arguments, the simulator's parameters and the command-line options."""

    task: Name = Field(description="what to fly for")
    vehicle: Name = Field("planar", description="planar, quadrotor or crazyflie")
    controller: Annotated[list[str], CommaList] = Field(
        max_length=MAX_CONTROLLERS,
        description="who flies, with commas: names, policy files, Python files, folders of those, or external:NAME",
    )
    seed: Whole = Field(ge=0, le=MAX_SEED, description="draws the course and the conditions")
    episodes: Whole | None = Field(
        None, ge=1, le=MAX_EPISODES, description="how many seeds to fly, from seed upward; 1 if unset"
    )
    course: Annotated[list[str], OneOrMany] = Field(
        description="a YAML or CSV file, or a shipped course, in place of a random one"
    )
    preview: Whole = Field(ge=1, le=MAX_PREVIEW, description="how many waypoints a controller sees")
    duration: float | None = Field(
        ge=TICK / 2, le=MAX_DURATION, description="simulated seconds; the task's own length if unset"
    )
    conditions: str | None = Field(description="calm, rough or a YAML file; the task's own if unset")
    config: UserPath | None = Field(description="a YAML file that overrides any setting")
    json_file: UserPath | None = Field(alias="json", description="write the results to this file")
    speed: float = Field(ge=0, description="1 is real time, 0 is as fast as possible")
    sync: bool = Field(description="wait for every controller on every tick, so that results are exact")
    timeout: float = Field(ge=0, description="seconds of silence that count as a fault; 0 waits for ever")
    start_timeout: float = Field(gt=0, description="seconds to wait for a node that has not appeared")
    memory: float = Field(2.0, ge=0, description="GB that a controller of yours may take; 0 is no limit")
    view: bool = Field(description="show the race, in a window or else in the terminal")
    record: UserPath | None = Field(description="record a bag into this new directory")
    network: bool = Field(description="let other machines see and join the race")


class Drone(Section):
    """The planar drone's parameters."""

    rotors: ClassVar[int] = 2

    gravity: float = Field(ge=0, le=1e3, description="m/s²")
    mass: float = Field(ge=1e-3, le=1e4, description="kg")
    arm: float = Field(ge=1e-3, le=1e2, description="m from the centre to a rotor")
    inertia: float = Field(ge=1e-7, le=1e6, description="kg·m²")
    thrust_min: float = Field(ge=-1e6, description="N, for one rotor")
    thrust_max: float = Field(gt=0, le=1e6, description="N, for one rotor")

    @model_validator(mode="after")
    def _ordered(self) -> "Drone":
        if self.thrust_min >= self.thrust_max:
            raise ValueError("thrust_min must be below thrust_max")
        return self

    @property
    def hover_thrust(self) -> float:
        """N that each rotor gives to hold the drone still."""
        return self.mass * self.gravity / self.rotors

    def turning(self, thrust: float) -> tuple[float, ...]:
        """The angular acceleration about each axis, in rad/s², that `thrust` N from one rotor gives."""
        return (thrust * self.arm / self.inertia,)


def _three(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError("a quadrotor has three moments of inertia, about x, y and z, as in [0.001, 0.001, 0.0017]")
    return value


Moment = Annotated[float, Field(ge=1e-7, le=1e6)]


class QuadrotorDrone(Drone):
    """A quadrotor's parameters."""

    rotors: ClassVar[int] = 4

    inertia: Annotated[tuple[Moment, Moment, Moment], BeforeValidator(_three)] = Field(  # type: ignore[assignment]
        description="kg·m² about the body's x, y and z"
    )
    torque_ratio: float = Field(gt=0, le=10, description="m; a rotor's torque about z for each newton of its thrust")

    @model_validator(mode="after")
    def _rigid(self) -> "QuadrotorDrone":
        # A flat body has one moment equal to the sum of the others, and measured ones stray a little beyond that.
        if 2 * max(self.inertia) > 1.25 * sum(self.inertia):
            raise ValueError("no body has this inertia: one moment is far above the sum of the other two")
        return self

    def turning(self, thrust: float) -> tuple[float, ...]:
        levers = self.arm * 0.5**0.5, self.arm * 0.5**0.5, self.torque_ratio
        return tuple(thrust * lever / moment for lever, moment in zip(levers, self.inertia, strict=True))


class Arena(Section):
    half_width: float = Field(ge=1, le=1e4, description="m; x runs from -half_width to half_width, and so does y")
    height: float = Field(ge=2, le=1e4, description="m; z runs from 0 to height")
    respawn_wait: float = Field(ge=0, le=MAX_DURATION, description="seconds that a crashed drone sits out")

    @property
    def centre(self) -> tuple[float, float]:
        return 0.0, self.height / 2


class Conditions(Section):
    wind: float = Field(ge=0, le=1e3, description="N; the steady force is uniform up to this, in any direction")
    gust: float = Field(ge=0, le=1e3, description="N; standard deviation on each axis")
    gust_time: float = Field(gt=0, description="s; the gusts' correlation time")
    drag: float = Field(ge=0, le=10, description="N·s/m")
    rotor_drag: float = Field(0.0, ge=0, le=10, description="N·s/m within the plane of a quadrotor's rotors")
    frame_drag: float = Field(0.0, ge=0, le=10, description="N·s²/m², by the square of a quadrotor's speed")
    mass_error: float = Field(ge=0, lt=1, description="the mass is uniform within ± this share")
    gain_error: float = Field(ge=0, lt=1, description="each rotor's gain is uniform within ± this share")
    airframe: Whole | None = Field(
        ge=0, le=MAX_SEED, description="a seed that fixes the mass and gains; drawn for each episode if unset"
    )
    motor_lag: float = Field(ge=0, le=10, description="s; the rotors' time constant")
    observation_delay: Whole = Field(ge=0, le=120, description="ticks by which odom and imu are late")
    command_delay: Whole = Field(ge=0, le=120, description="ticks by which a command is late")
    position_noise: float = Field(ge=0, le=1e3, description="m; standard deviation")
    velocity_noise: float = Field(ge=0, le=1e3, description="m/s; standard deviation")
    pitch_noise_deg: float = Field(ge=0, le=1e3, description="degrees; standard deviation")
    pitch_rate_noise_deg: float = Field(ge=0, le=1e3, description="degrees/s; standard deviation")
    # The IMU's errors are unset in the settings of a flight that had no IMU.
    gyro_noise_deg: float | None = Field(None, ge=0, le=1e3, description="degrees/s; standard deviation")
    gyro_bias_deg: float | None = Field(None, ge=0, le=1e3, description="degrees/s; standard deviation over episodes")
    accelerometer_noise: float | None = Field(None, ge=0, le=1e3, description="m/s²; standard deviation")
    accelerometer_bias: float | None = Field(None, ge=0, le=1e3, description="m/s²; standard deviation over episodes")

    @property
    def calm(self) -> bool:
        """Whether the world follows the exact rules, and odometry reports it exactly."""
        return not any(self.model_dump(exclude={"gust_time", "airframe", *IMU_ERRORS}).values())


class Racer(Section):
    name: str = Field(description="its ROS namespace, and its name in results")
    source: str = Field(description="a registered name, the path of a file, or external:NAME")
    parameters: dict[str, Any] = Field(default_factory=dict, description="its controller's settings")
    _given: Any = PrivateAttr(None)  # the class or function itself, if a Python program handed one over
    _found: bool = PrivateAttr(False)  # whether it was found in a folder, so that nobody has vouched for it

    @property
    def external(self) -> bool:
        return self.source.startswith("external:")


class Course(Section):
    name: str
    layout: Any = Field(description="what the task read from the course's file")
    start: tuple[float, ...] | None = Field(None, description="m; where the drone spawns, if not the task's own place")
    rules: dict[str, Any] = Field(default_factory=dict, description="the task's settings that this course changes")

    @property
    def digest(self) -> str:
        """The same for the same layout, whatever the file's name, form or spelling of numbers."""
        content = [self.layout, self.start, self.rules] if self.start or self.rules else self.layout
        plain = json.loads(json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0)
        return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


class Settings(Section):
    """Everything that decides a run, resolved. Results and bags hold a copy."""

    options: Options
    drone: SerializeAsAny[Drone]
    arena: Arena
    conditions: Conditions
    rules: dict[str, Any] = Field(description="the task's own settings")
    courses: list[Course]
    racers: list[Racer]

    @field_validator("drone", mode="before")
    @classmethod
    def _own_kind(cls, drone: Any) -> Any:
        return QuadrotorDrone.model_validate(drone) if isinstance(drone, dict) and "torque_ratio" in drone else drone

    @property
    def seeds(self) -> range:
        """Those of a live race's episodes."""
        return range(self.options.seed, self.options.seed + (self.options.episodes or 1))

    @property
    def ticks(self) -> int:
        return max(1, ticks(self.options.duration or 0.0))
