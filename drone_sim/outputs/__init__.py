"""Where a command may write: the checks that are made before it runs, and a training run's folder."""
