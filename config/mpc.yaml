mpc:
  legs: 4
  stride: 0.06
  iterations: 3
  fresh_iterations: 15
  rival_iterations: 18
  depth: 0.015
  uncertain_depth: 0.1
  barrier: 0.0002
  uncertain_barrier: 0.001
  caution: 1.25
  uncertain_caution: 1.7
  wall_clearance: 0.55
  speed_weight: 0.008
  home_weight: 0.04
