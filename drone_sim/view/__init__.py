"""Everything that is shown: the window, the terminal display and the report."""
