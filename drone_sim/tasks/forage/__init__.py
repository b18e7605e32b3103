"""Foraging by a few rays."""
