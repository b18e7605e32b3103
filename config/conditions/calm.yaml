# The exact rules. A conditions file of your own starts from these values.
wind: 0                  # N, the largest steady force
gust: 0                  # N, standard deviation on each axis
gust_time: 1             # s, correlation time
drag: 0                  # N·s/m
rotor_drag: 0            # N·s/m within the plane of a quadrotor's rotors
frame_drag: 0            # N·s²/m², on a quadrotor
mass_error: 0            # ± this share
gain_error: 0            # ± this share, for each rotor
airframe:                # a seed that fixes mass and gains; unset, each episode draws its own
motor_lag: 0             # s
observation_delay: 0     # ticks
command_delay: 0         # ticks
position_noise: 0        # m
velocity_noise: 0        # m/s
pitch_noise_deg: 0       # degrees
pitch_rate_noise_deg: 0  # degrees/s
gyro_noise_deg: 0        # degrees/s, of the IMU
gyro_bias_deg: 0         # degrees/s; each episode draws its own, with this standard deviation
accelerometer_noise: 0   # m/s²
accelerometer_bias: 0    # m/s²
