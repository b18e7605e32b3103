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

# For the drone above, from `drone-sim train pid --vehicle quadrotor`. Any other quadrotor's gains are scaled from these.
pid:
  position_p: 2
  arrival_speed: 2
  max_speed: 16
  velocity_p: 7
  cross_damping: 0.6
  max_acceleration: 45
  attitude_p: 18
  rate_p: 45
  alignment: 0.8
  corner_cut: 0.55
  corner_speed: 3
  wall_braking: 14
