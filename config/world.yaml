drone:
  gravity: 9.81          # m/s²
  mass: 1.0              # kg
  arm: 0.25              # m
  inertia: 0.0195163749  # kg·m²
  thrust_min: -0.367875  # N, for one rotor
  thrust_max: 10.177875

arena:
  half_width: 13.625     # m
  height: 27.25
  respawn_wait: 3.0      # s
