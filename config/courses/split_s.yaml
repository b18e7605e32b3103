# The Split-S track of Foehn, Romero and Scaramuzza (2021), for the quadrotor.
start: [-5, 4.5, 1.2]
capture_radius: 0.3
waypoints:
  - [-1.1, -1.6, 3.6]
  - [9.2, 6.6, 1.0]
  - [9.2, -4.0, 1.2]
  - [-4.5, -6.0, 3.5]
  - [-4.5, -6.0, 0.8]
  - [4.75, -0.9, 1.2]
  - [-2.8, 6.8, 1.2]
