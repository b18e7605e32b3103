"""The apprentice, and the synthetic pilot that it learns from."""
