"""What every trainer shares: its settings, its command, its run and its checkpoint."""
