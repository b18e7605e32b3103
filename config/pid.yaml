pid:
  position_p: 1.5
  arrival_speed: 2
  max_speed: 15
  velocity_p: 5
  velocity_i: 0.5
  integral_limit: 2
  cross_damping: 0.5
  max_acceleration: 30
  attitude_p: 14
  rate_p: 45
  alignment: 1
  corner_cut: 0.4
  corner_speed: 1
  wall_braking: 8
