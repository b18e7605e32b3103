env:
  id: DroneForage-v0
  memory: true
  progress_reward: 0.2
envs: 8
hidden: [64, 64]
batch: 128
updates: 2
replay: 500000
warmup: 1000
n_step: 3
discount: 0.95
learning_rate: 1e-3
final_rate: 0.05
momentum: 0.9
weight_decay: 0.2
target_rate: 0.01
priority: 0
precision: auto
evaluations: 5
double: true
dueling: true
dropout: 0
epsilon: 0.01
exploration: 10000
