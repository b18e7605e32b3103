"""The planar drone: two rotors on a bar, in the x-z plane."""
