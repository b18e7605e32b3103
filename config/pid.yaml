# All but the two integral settings come from `drone-sim train pid`.
pid:
  position_p: 1.74        # 1/s
  arrival_speed: 0.02     # m/s
  max_speed: 9.92         # m/s
  velocity_p: 4.58        # 1/s
  velocity_i: 0.5         # 1/s²
  integral_limit: 2       # m/s²
  cross_damping: 0.52
  max_acceleration: 32.44 # m/s²
  attitude_p: 10.88       # 1/s
  rate_p: 34.31           # 1/s
  alignment: 0.34
  corner_cut: 0.56
  corner_speed: 3.19      # m/s
  wall_braking: 6.36      # m/s²
