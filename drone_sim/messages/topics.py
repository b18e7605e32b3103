"""The names of a race's topics and services, and of the things inside their messages."""

CLOCK = "/clock"
SETTINGS, STATE, RESULTS = "/race/settings", "/race/state", "/race/results"
MARKERS, KEYS, RECORDED = "/race/markers", "/race/keys", "/race/recorded"
TF, TF_STATIC = "/tf", "/tf_static"
ALIVE, EPISODE = "/race/alive", "/race/episode"
PAUSE, STEP, RESET, STOP = "/race/pause", "/race/step", "/race/reset", "/race/stop"
# In each racer's namespace, beside the task's sensors:
ODOM, GROUND_TRUTH, THRUST, JOINTS = "odom", "ground_truth", "thrust", "joint_states"
STATUS, SCORE, SCENE = "status", "score", "scene"
CMD_VEL, GOAL = "cmd_vel", "goal_pose"  # what the controller `offboard` flies
IMU, DESCRIPTION = "imu", "robot_description"
REPORT = "pilot"  # what a controller node says of itself
IMAGE = "image"  # a task's sensor of this name is inset in the viewer

# A joint of `thrust` and `joint_states`, beside the vehicle's rotors:
SENSOR = "sensor"

# The buttons of /race/keys. New ones go at the end, so that a user's own publisher keeps working.
WINDOW_KEYS = (
    "up",
    "down",
    "left",
    "right",
    "space",
    "tab",
    "other",
    "strafe_left",
    "strafe_right",
    "climb",
    "descend",
)
MARKER_TYPES = {"path": 4, "lines": 5, "balloons": 7, "dots": 8}  # as in visualization_msgs/Marker
SETTINGS_FORMAT = 2  # format 1 has no vehicle, which then is planar
