# Its gains follow from the drone, and are those with which `pid` holds a setpoint. Any of them may be set here too.
offboard:
  stamped: false        # whether cmd_vel is a TwistStamped
  lock_step: false      # wait on each tick for the command with that tick's stamp
  command_timeout: 0.5  # simulated s for which a velocity holds
