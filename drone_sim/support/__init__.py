"""Plumbing that knows nothing of drones."""
