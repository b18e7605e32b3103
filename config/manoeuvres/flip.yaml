# One forward flip on the spot.
repetitions: 1
keyframes:
  - {time: 0}
  - {time: 0.6}
  - {time: 1.4, pitch_deg: 360}
  - {time: 2, pitch_deg: 360}
