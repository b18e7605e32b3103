race:
  capture_radius: 1.703125  # m
  spread: 6.8125            # random waypoints lie within this many metres of the spawn on each axis
