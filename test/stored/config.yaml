controller: pid
preview: 3
drone:
  mass: 1.1
arena:
  respawn_wait: 2
race:
  capture_radius: 1.5
pid:
  position_p: 1.25
