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
replay: 200000
warmup: 4000
n_step: 3
discount: 0.97
learning_rate: 5e-3
final_rate: 0.02
momentum: 0.75
weight_decay: 0
target_rate: 0.1
priority: 0
precision: auto
evaluations: 5
actor_every: 2
averaging: 0.1
huber: 0.1
first_spread: 0.9
temperature: 0.01
entropy: -1
final_entropy: -2
