"""An error-state Kalman filter on the IMU and the positions of odom, for either vehicle. It publishes `estimate`.

drone-sim race --controller external:pid --conditions rough
python3 estimator.py --ros-args -r __ns:=/pid
ros2 run drone_sim pid --ros-args -r odom:=estimate
"""

import contextlib

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Imu

GRAVITY = np.array([0, 0, -9.81])
POSITION, VELOCITY, ANGLE, GYRO_BIAS, FORCE_BIAS = (slice(i, i + 3) for i in range(0, 15, 3))  # of the filter's errors
AT_SPAWN = np.repeat([0.05, 0.01, 0.01, 0.01, 0.1], 3) ** 2  # their variances
DRIFT = np.repeat([0.01, 0.05, 0.005, 1e-5, 1e-4], 3) ** 2  # and what each second adds


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


class Filter:
    """It starts as a drone spawns: level and at rest."""

    def __init__(self, position):
        self.position, self.attitude, self.covariance = position, Rotation.identity(), np.diag(AT_SPAWN)
        self.velocity, self.rates, self.gyro_bias, self.force_bias = np.zeros((4, 3))

    def predict(self, gyro, accelerometer, dt):
        rates, force = gyro - self.gyro_bias, accelerometer - self.force_bias
        self.attitude *= Rotation.from_rotvec((self.rates + rates) / 2 * dt)
        to_world = self.attitude.as_matrix()
        velocity = self.velocity + (to_world @ force + GRAVITY) * dt
        self.position = self.position + (self.velocity + velocity) / 2 * dt
        self.velocity, self.rates = velocity, rates
        step = np.eye(15)  # how the errors grow; that of the angle is about the world's axes
        step[POSITION, VELOCITY] = np.eye(3) * dt
        step[VELOCITY, ANGLE] = np.cross(to_world @ force, np.eye(3)) * dt
        step[VELOCITY, FORCE_BIAS] = step[ANGLE, GYRO_BIAS] = -to_world * dt
        self.covariance = step @ self.covariance @ step.T + np.diag(DRIFT * dt)

    def correct(self, position, noise):
        spread = self.covariance[POSITION, POSITION] + noise + 1e-4 * np.eye(3)
        gain = self.covariance[:, POSITION] @ np.linalg.inv(spread)
        error = gain @ (position - self.position)
        covariance = self.covariance - gain @ self.covariance[POSITION]
        self.covariance = (covariance + covariance.T) / 2  # rounding errors that break its symmetry would grow
        self.position, self.velocity = self.position + error[POSITION], self.velocity + error[VELOCITY]
        self.attitude = Rotation.from_rotvec(error[ANGLE]) * self.attitude
        self.gyro_bias, self.force_bias = self.gyro_bias + error[GYRO_BIAS], self.force_bias + error[FORCE_BIAS]


class Estimator(Node):
    def __init__(self):
        super().__init__("estimator")
        self.heard = {}  # by time in ns, and then by topic
        self.time, self.flying_in, self.filter, self.estimate = -1, None, None, None
        self.publisher = self.create_publisher(Odometry, "estimate", 10)
        for kind, topic in ((Imu, "imu"), (Odometry, "odom"), (DiagnosticArray, "status")):
            self.create_subscription(kind, topic, lambda message, topic=topic: self.hear(topic, message), 60)

    def hear(self, topic, message):
        time = Time.from_msg(message.header.stamp).nanoseconds
        if time > self.time:
            tick = self.heard.setdefault(time, {})
            tick[topic] = message
            if len(tick) == 3:
                self.update((time - self.time) / 1e9, **tick)
                self.time, self.heard = time, {later: rest for later, rest in self.heard.items() if later > time}
                self.publisher.publish(self.estimate)
        elif time == self.time and topic == "odom":  # a tick is repeated until it is answered
            self.publisher.publish(self.estimate)

    def update(self, dt, imu, odom, status):
        verdict, position = status.status[0], xyz(odom.pose.pose.position)
        episode = next(pair.value for pair in verdict.values if pair.key == "episode")
        if episode == self.flying_in:
            self.filter.predict(xyz(imu.angular_velocity), xyz(imu.linear_acceleration), dt)
            self.filter.correct(position, odom.pose.covariance.reshape(6, 6)[:3, :3])
        else:  # a new episode, or the drone has crashed and will respawn
            self.filter = Filter(position)
        self.flying_in = episode if verdict.message == "flying" else None

        state = self.filter
        self.estimate = Odometry(header=odom.header, child_frame_id=odom.child_frame_id)
        pose, twist = self.estimate.pose.pose, self.estimate.twist.twist
        p, q, v, w = pose.position, pose.orientation, twist.linear, twist.angular
        p.x, p.y, p.z = state.position.tolist()
        q.x, q.y, q.z, q.w = state.attitude.as_quat().tolist()
        v.x, v.y, v.z = state.attitude.apply(state.velocity, inverse=True).tolist()  # a twist is in the body's frame
        w.x, w.y, w.z = state.rates.tolist()


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Estimator())
