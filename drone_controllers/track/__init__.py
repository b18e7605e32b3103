"""Controllers that follow a car by camera."""
