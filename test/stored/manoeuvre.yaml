# Hop two metres to the right, flip backward, and come home.
repetitions: 2
lead_in: 0.5
keyframes:
  - {time: 0}
  - {time: 1.5, x: 2, z: 1}
  - {time: 2.1, x: 2, z: 1}
  - {time: 2.9, x: 2, z: 1, pitch_deg: -360}
  - {time: 3.5, x: 2, z: 1, pitch_deg: -360, check_pitch: true}
  - {time: 5, pitch_deg: -360}
  - {time: 5.5, pitch_deg: -360}
