waypoints:
  - [-4.0, 16.5]
  - [3, 9]
