"""Flying a manoeuvre, again and again."""
