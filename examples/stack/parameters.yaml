# One ROS parameters file for the whole stack. Give it to the race as `config`, and to your own nodes as usual.
/**/offboard/controller:
  ros__parameters:
    lock_step: true  # wait for the planner on every tick, so that each run gives the same result

/**/planner:
  ros__parameters:
    gain: 2.0
