"""The `drone-sim` command."""
