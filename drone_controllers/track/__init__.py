"""Controllers that follow a vehicle by camera."""
