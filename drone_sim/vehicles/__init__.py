"""The drones that can be flown."""
