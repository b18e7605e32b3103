env:
  id: DroneRace-v0
  duration: 20
  random_start: true
  varied: 0.25
  folded: true
  estimator: true
  progress_reward: 0.4
  crash_penalty: 4
envs: 512
hidden: [128, 128]
actor_hidden:
batch: 256
updates: 1
replay: 1500000
warmup: 4000
n_step: 2
discount: 0.97
learning_rate: 3e-3
final_rate: 0.02
weight_decay: 0
target_rate: 0.05
priority: 0
precision: auto
evaluations: 5
actor_every: 2
temperature: 0.03
entropy: -1
final_entropy: -2
