"""Flying drones through the conditions, tick by tick."""
