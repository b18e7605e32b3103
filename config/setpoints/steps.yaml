# The default course of the task setpoint, in metres from the centre of the field. It shrinks to fit a small field.
# No point is the start, so a drone that stays there scores nothing.
planar:     # up, across, down, and back up on a slant
  - [0, 3]
  - [4, 3]
  - [4, -1]
  - [0, 2]
quadrotor:  # up, along x, along y, and down on a slant
  - [0, 0, 3]
  - [4, 0, 3]
  - [4, 4, 3]
  - [0, 2, -1]
