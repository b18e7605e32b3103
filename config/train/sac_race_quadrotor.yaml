# For the vehicles quadrotor and crazyflie.
env:
  id: DroneRace-v0
  drive: rates
  duration: 20
  random_start: true
  varied: 0.3
  estimator: true
  progress_reward: 0.1
  crash_penalty: 4
envs: 512
hidden: [128, 128, 128]
actor_hidden:
batch: 512
updates: 1
replay: 400000
warmup: 4000
n_step: 2
discount: 0.965
learning_rate: 4e-3
final_rate: 0.02
momentum: 0.75
weight_decay: 0.02
target_rate: 0.1
priority: 0
precision: auto
evaluations: 5
actor_every: 2
averaging: 0.1
huber: 0.1
first_spread: 0.9
temperature: 0.003
entropy: -0.7
final_entropy: -1.3
