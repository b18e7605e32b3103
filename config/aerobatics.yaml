aerobatics:
  max_error: 1.0       # m from the ideal position, at any moment of a repetition
  rms_error: 0.35      # m, over a repetition
  pitch_error_deg: 10  # at the end of a repetition
  airframe: 5          # fixes the mass and the rotors' gains, since a learned model belongs to one drone

synthetic:
  style: tight         # or smooth
  tremor: 0.05         # N
