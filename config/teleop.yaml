teleop:
  mode: auto      # auto, assisted or taps
  speed_step: 3   # m/s
  max_speed: 9    # m/s
  tap: 0.1        # s
