# What `vehicle: quadrotor` changes in the other files here.
# The drone is that of Foehn, Romero and Scaramuzza (2021), "Time-optimal planning for quadrotor waypoint flight".
drone:
  gravity: 9.81                    # m/s²
  mass: 0.85                       # kg
  arm: 0.15                        # m from the centre to a rotor
  inertia: [0.001, 0.001, 0.0017]  # kg·m² about x, y and z
  thrust_min: 0                    # N, for one rotor
  thrust_max: 6.879
  torque_ratio: 0.05               # m

presets:
  rough: {rotor_drag: 0.25, frame_drag: 0.005}

# For the drone above; any other quadrotor's gains are scaled from these. They come from the search of
# `drone-sim train pid`, scoring the usual balloons and ones of 0.1 m together. The units are in pid.yaml.
pid:
  position_p: 2.35
  arrival_speed: 3.13
  max_speed: 17.38
  velocity_p: 8.69
  cross_damping: 0.48
  max_acceleration: 68.0
  attitude_p: 25.34
  rate_p: 42.34
  alignment: 0.62
  corner_cut: 0.65
  corner_speed: 1.05
  wall_braking: 22.97
