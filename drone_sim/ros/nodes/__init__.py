"""One module or package for each node of a race."""
