setpoint:
  hold: 6               # s for each point
  capture_radius: 0.25  # m; the score counts the time spent this near the point
  settling_band: 0.05   # of the step's size
  steady_time: 1        # s at the end of a step, over which its steady error is the mean
