track:
  top_speed: 3       # m/s
  acceleration: 3    # m/s²
  size_spread: 0.25  # ± this share of 1 m
  look_alikes: 0     # up to 2
  bridges: 0         # up to 2
  bridge_width: 4    # m
  textures: train    # or test: patterns that nothing was trained or tuned on

# The band ends a run far above the floor, and the wall guard would blur what a policy does unaided.
tracker:
  guard: false

# From benchmarks/track/tuning.py.
blob:
  guard: false
  redness: 0.315
  spread: 0.35
  chase: 0.189
  lead: 0.831
  response: 0.99
  climb: 1.69
