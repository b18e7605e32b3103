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
  position_p: 2.44
  arrival_speed: 0.34
  max_speed: 17.19
  velocity_p: 7.82
  cross_damping: 0.08
  max_acceleration: 57.89
  attitude_p: 20.43
  rate_p: 47.05
  alignment: 0.22
  corner_cut: 0.44
  corner_speed: 4.09
  wall_braking: 15.97
