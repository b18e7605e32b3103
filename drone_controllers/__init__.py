"""The shipped controllers. Each is found through the `drone_sim.controllers` entry points."""
