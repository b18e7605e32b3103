"""What a forager senses and remembers."""
