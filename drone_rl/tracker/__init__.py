"""Training the camera tracker: supervised perception, then SAC, then both end to end."""
