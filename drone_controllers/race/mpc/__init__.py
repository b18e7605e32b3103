"""Minimum-time model predictive control."""
