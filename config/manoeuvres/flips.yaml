# Ten chained flips on the spot. The rotors cannot push downward, so most of each is spent upright.
repetitions: 10
keyframes:
  - {time: 0}
  - {time: 0.6}
  - {time: 1.4, pitch_deg: 360}
  - {time: 2, pitch_deg: 360}
