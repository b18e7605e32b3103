# What `vehicle: crazyflie` changes in the other files here. The drone's figures are RotorPy's, for Bitcraze's Crazyflie.
drone:
  gravity: 9.81                         # m/s²
  mass: 0.03                            # kg
  arm: 0.043                            # m from the centre to a rotor
  inertia: [1.43e-5, 1.43e-5, 2.89e-5]  # kg·m² about x, y and z
  thrust_min: 0                         # N, for one rotor
  thrust_max: 0.14375
  torque_ratio: 0.0339                  # m

presets:
  rough: {rotor_drag: 0.25, frame_drag: 0.005}
preset_mass: 0.85  # kg; a preset's forces and drags are for this mass, and shrink with the drone's
