"""The loops, the estimator and the wall guard that controllers share."""
