"""Following a car by camera."""
