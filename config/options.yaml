# Defaults of the launch arguments and command-line options.
# A file given as `config` may set any key of any file in this folder. Arguments win over it.
task: race
vehicle: planar      # see vehicles/ for what the others change
controller:          # unset: the task's own, which is sac for the race
seed: 0
episodes:            # unset: 1 in a race, and in eval 100, or 1 for each course
course:
preview: 5
duration:            # unset: the task's own, which is 100 s for the race
conditions:          # unset: the task's own, which is calm for the race
config:
json:
speed: 1
sync: true
timeout: 2
start_timeout: 15
memory: 2
view: true
record:
network: false
