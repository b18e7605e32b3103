env:
  id: DroneTrack-v0
  duration: 25
  look_alikes: 2
  bridges: 2
  varied: true
drive: pid
channels: [16, 32, 16]
head: softmax

frames: 600000
frame_batch: 64
pretraining_rate: 5e-3
perception:

default_steps: 400000
envs: 64
hidden: [128, 128]
actor_hidden: [64, 64]
batch: 256
updates: 3
replay: 400000
warmup: 2000
n_step: 5
discount: 0.98
learning_rate: 2e-3
final_rate: 0.05
momentum: 0.9
weight_decay: 0
target_rate: 0.02
priority: 0
precision: auto
evaluations: 8
actor_every: 2
averaging: 0.1
huber: 0
first_spread: 0.135
temperature: 0.03
entropy: -1
final_entropy: -2

fine_tune: 0.3
fine_tuning_rate: 1e-4
anchor: 0.3
