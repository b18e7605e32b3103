"""The built-in tasks. Each is found through the `drone_sim.tasks` entry points."""
