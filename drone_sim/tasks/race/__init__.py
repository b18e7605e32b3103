"""The race for balloons."""
