"""The simulator node and its parts."""
