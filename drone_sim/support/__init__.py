"""Plumbing for the other packages: compiling, random numbers, processes and files. It imports no vehicle or task."""
