"""Step responses: fly to a point and hold it, then the next."""
