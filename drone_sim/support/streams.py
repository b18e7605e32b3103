"""Every stream of random numbers, so that no two uses share one. A number must never change: seeds depend on it.

A task or controller of your own may take any number from 1000 up.
"""

AIRFRAME = 1  # the drone's build, and the steady wind
GUST = 2
NOISE = 3  # of the odometry
IMU_NOISE = 4
IMU_BIAS = 5

WAYPOINTS = 100
RACE_START = 101  # a training episode's preview, course and start
NEXT_SEED = 102  # of an environment's next episode
REPLAY = 110  # samples from the replay buffer

BALLOONS = 120  # where forage's balloons appear
HEADING = 121  # a forager's first
RANDOM_FORAGER = 122

TEXTURES = 130
ROAD = 131
TRAFFIC = 132  # the target; its look-alikes take 133 and 134
LOOK = 135  # an episode's texture and light
TRACK_VARIETY = 136  # a training episode's look-alikes and bridges

TREMOR = 300  # of the synthetic pilot
