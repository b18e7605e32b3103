# A vertical circle of 3 m radius about the spawn, at 4 m/s. The pitch is that of the thrust that it needs.
repetitions: 4
lead_in: 2.5
keyframes:
  - {time: 0, x: 0, z: -3, vx: 4, vz: 0, pitch_deg: 0, pitch_rate_deg: -26.9}
  - {time: 0.393, x: 1.5, z: -2.598, vx: 3.464, vz: 2, pitch_deg: -10.5, pitch_rate_deg: -26.2}
  - {time: 0.785, x: 2.598, z: -1.5, vx: 2, vz: 3.464, pitch_deg: -20.3, pitch_rate_deg: -23.6}
  - {time: 1.178, x: 3, z: 0, vx: 0, vz: 4, pitch_deg: -28.5, pitch_rate_deg: -17.4}
  - {time: 1.571, x: 2.598, z: 1.5, vx: -2, vz: 3.464, pitch_deg: -32.9, pitch_rate_deg: -2.4}
  - {time: 1.963, x: 1.5, z: 2.598, vx: -3.464, vz: 2, pitch_deg: -27.2, pitch_rate_deg: 37.8}
  - {time: 2.356, x: 0, z: 3, vx: -4, vz: 0, pitch_deg: 0, pitch_rate_deg: 91}
  - {time: 2.749, x: -1.5, z: 2.598, vx: -3.464, vz: -2, pitch_deg: 27.2, pitch_rate_deg: 37.8}
  - {time: 3.142, x: -2.598, z: 1.5, vx: -2, vz: -3.464, pitch_deg: 32.9, pitch_rate_deg: -2.4}
  - {time: 3.534, x: -3, z: 0, vx: 0, vz: -4, pitch_deg: 28.5, pitch_rate_deg: -17.4}
  - {time: 3.927, x: -2.598, z: -1.5, vx: 2, vz: -3.464, pitch_deg: 20.3, pitch_rate_deg: -23.6}
  - {time: 4.32, x: -1.5, z: -2.598, vx: 3.464, vz: -2, pitch_deg: 10.5, pitch_rate_deg: -26.2}
  - {time: 4.712, x: 0, z: -3, vx: 4, vz: 0, pitch_deg: 0, pitch_rate_deg: -26.9}
