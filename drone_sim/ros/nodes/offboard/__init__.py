"""The controller node that takes velocities and goals from other nodes."""
