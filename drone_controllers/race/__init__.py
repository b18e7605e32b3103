"""Controllers and features for the race."""
