"""Who can see a race."""
