"""One racer's frames as TF messages. They are built as bytes, so that a bag gets them even without tf2_msgs."""

from functools import cache

from drone_sim.messages import cdr
from drone_sim.registry import TASKS
from drone_sim.ros import writers
from drone_sim.settings.schema import Settings
from drone_sim.vehicles.frames import BODY, SENSOR, Pose, fixed_frames, sensor_pose

TF_TYPE = "tf2_msgs/msg/TFMessage"


@cache
def tf_message_type() -> type | None:
    """rclpy's class, or None where tf2_msgs is not installed."""
    try:
        from tf2_msgs.msg import TFMessage
    except ImportError:
        return None
    return TFMessage


class Transforms:
    def __init__(self, racer: str, settings: Settings) -> None:
        task, self._racer = TASKS.load(settings.options.task), racer
        kinds = {sensor.kind for sensor in task.sensors.values()}
        self.fixed, self.swivel = fixed_frames(settings.drone, kinds), task.aimed or "scan" in kinds
        self.aimed = task.aimed  # without it, a sensor points along the world's x
        body = self.frame(BODY)
        links = [(writers.frame(writers.WORLD_FRAME), body), (body, self.frame(SENSOR))]
        self._moving = cdr.TransformWriter(links if self.swivel else links[:1])

    def frame(self, part: str) -> str:
        """The full name of one of this racer's frames, such as `base_link`."""
        return writers.frame(f"{self._racer}/{part}")

    def static(self) -> bytes:
        """For /tf_static."""
        writer = cdr.TransformWriter([(self.frame(BODY), self.frame(part)) for part in self.fixed])
        return writer.write(0, list(self.fixed.values()))

    def moving(self, tick: int, body: Pose, aim: float) -> bytes:
        """For /tf, from the body's true pose in the world and the sensor's aim in rad."""
        poses = [body, sensor_pose(body, aim if self.aimed else 0.0)] if self.swivel else [body]
        return self._moving.write(tick, poses)
