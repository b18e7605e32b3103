"""Following a vehicle by camera."""
