# A figure of eight. It repeats when it runs out.
waypoints:
  - [-5, 19]
  - [-10, 13.5]
  - [-5, 8]
  - [5, 19]
  - [10, 13.5]
  - [5, 8]
