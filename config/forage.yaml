forage:
  balloons: 12     # of each colour
  radius: 1.0      # m
  spread: 12.0     # balloons lie within this many metres of the spawn on each axis
  clearance: 3.0   # m; a balloon appears farther than this from the drone
