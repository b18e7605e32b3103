"""Flying a trained network, without torch."""
