env: {id: DroneRace-v0, duration: 20, random_start: true, varied: 0.25, folded: true, estimator: true}
envs: 128
hidden: [128, 128]
actor_hidden:
batch: 256
updates: 1
replay: 500000
warmup: 2000
n_step: 3
discount: 0.98
learning_rate: 3e-3
final_rate: 0.02
weight_decay: 0
target_rate: 0.02
priority: 0
precision: auto
evaluations: 5
actor_every: 2
temperature: 0.03
entropy: -1
final_entropy: -2
