# Swings between 50 degrees forward and 50 back, at one height. The reach is what that thrust gives.
repetitions: 10
lead_in: 1.5
keyframes:
  - {time: 0, x: -1.10, pitch_deg: 50}
  - {time: 0.5, vx: 3.34, pitch_rate_deg: -157}
  - {time: 1, x: 1.10, pitch_deg: -50, check_pitch: true}
  - {time: 1.5, vx: -3.34, pitch_rate_deg: 157}
  - {time: 2, x: -1.10, pitch_deg: 50}
