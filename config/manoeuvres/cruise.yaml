# A minute of ordinary upright flight, to record for fitting a model: dashes, climbs and descents.
repetitions: 4
lead_in: 2
keyframes:
  - {time: 0}
  - {time: 1}
  - {time: 3.5, x: 4}
  - {time: 5.5, x: 4, z: 3}
  - {time: 9, x: -4, z: -1}
  - {time: 11, x: -4, z: -4}
  - {time: 13.5}
  - {time: 14.5}
