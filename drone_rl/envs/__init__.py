"""A task is wrapped once, as a `Batch`. The single and the vector environment are two faces of it."""
